# A real Kubernetes API server on loopback, and a $KUBECONFIG that administers it.

eventually() {
	local start=$SECONDS
	until "$@" &>/dev/null; do
		((SECONDS - start < 180)) || { "$@" || return; }
		sleep "${PAUSE:-0.2}"
	done
}

free_port() {
	local port=$((20000 + RANDOM % 10000))
	while [[ -n $(ss -Htan "sport = :$port") ]]; do ((++port)); done
	echo "$port"
}

# Usage: start_server PROGRAM [ARGUMENT]...
start_server() {
	env --chdir "$BATS_FILE_TMPDIR" "$@" </dev/null &>"$BATS_FILE_TMPDIR/$1.log" 3>&- 4>&- &
	echo $! >>"$BATS_FILE_TMPDIR/pids"
	disown $!
}

stop_servers() {
	[[ ! -e $BATS_FILE_TMPDIR/pids ]] || xargs kill -KILL <"$BATS_FILE_TMPDIR/pids"
}

start_api_server() {
	local port token
	export HOME=$BATS_FILE_TMPDIR KUBECONFIG=$BATS_FILE_TMPDIR/config
	port=$(free_port) token=$(openssl rand -hex 16)
	openssl genrsa -out "$HOME/accounts.key" 2048 2>/dev/null
	echo "$token,admin,1,system:masters" >"$HOME/tokens.csv"
	jq -n --arg server "https://127.0.0.1:$port" --arg token "$token" '{"current-context": "test",
		contexts: [{name: "test", context: {cluster: "test", user: "admin"}}],
		clusters: [{name: "test", cluster: {$server, "certificate-authority": "apiserver.crt"}}],
		users: [{name: "admin", user: {$token}}]}' >"$KUBECONFIG"
	start_server etcd --listen-client-urls unix://store:0 --advertise-client-urls unix://store:0 \
		--listen-peer-urls unix://peers:0
	start_server kube-apiserver --etcd-servers unix://store:0 --bind-address 127.0.0.1 \
		--secure-port "$port" --advertise-address 127.0.0.1 --endpoint-reconciler-type none \
		--cert-dir . --token-auth-file tokens.csv --authorization-mode RBAC --allow-privileged \
		--service-account-issuer test --service-account-key-file accounts.key \
		--service-account-signing-key-file accounts.key --service-cluster-ip-range 10.0.0.0/24 \
		--disable-admission-plugins ServiceAccount --kubelet-preferred-address-types InternalIP
	eventually kubectl get --raw /readyz
}
