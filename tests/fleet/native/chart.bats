# The Helm chart against a real API server on loopback. There is no node, so no pod runs.

bats_require_minimum_version 1.5.0

export KUBERNETES=${KUBERNETES:-${XDG_CACHE_HOME:-$HOME/.cache}/paddock/kubernetes}
CHART=packaging/helm/paddock

eventually() {
	local start=$SECONDS
	until "$@" &>/dev/null; do
		((SECONDS - start < 180)) || { "$@" || return; }
		sleep 0.2
	done
}

free_port() {
	local port=$((20000 + RANDOM % 10000))
	while [[ -n $(ss -Htan "sport = :$port") ]]; do ((++port)); done
	echo "$port"
}

start_servers() (
	local port
	cd "$BATS_FILE_TMPDIR" || exit
	port=$(free_port)
	openssl genrsa -out accounts.key 2048 2>/dev/null
	echo "$1,admin,1,system:masters" >tokens.csv
	etcd --listen-client-urls unix://store:0 --advertise-client-urls unix://store:0 \
		--listen-peer-urls unix://peers:0 &>etcd.log 3>&- &
	echo $! >pids
	kube-apiserver --etcd-servers unix://store:0 --bind-address 127.0.0.1 --secure-port "$port" \
		--advertise-address 127.0.0.1 --endpoint-reconciler-type none --cert-dir . \
		--token-auth-file tokens.csv --authorization-mode RBAC --allow-privileged \
		--service-account-issuer test --service-account-key-file accounts.key \
		--service-account-signing-key-file accounts.key --service-cluster-ip-range 10.0.0.0/24 \
		--disable-admission-plugins ServiceAccount &>server.log 3>&- &
	echo $! >>pids
	kubectl config set-cluster test --server "https://127.0.0.1:$port" \
		--certificate-authority "$PWD/apiserver.crt"
	kubectl config set-credentials admin --token "$1"
	kubectl config set-context test --cluster test --user admin
	kubectl config use-context test
)

setup_file() {
	if [[ ! -x $KUBERNETES/bin/kube-apiserver ]]; then
		command -v micromamba || return 0
		micromamba create --quiet --yes --prefix "$KUBERNETES" --override-channels --channel conda-forge \
			etcd kubernetes-client kubernetes-helm kubernetes-server
	fi
	export PATH=$KUBERNETES/bin:$PATH HOME=$BATS_FILE_TMPDIR KUBECONFIG=$BATS_FILE_TMPDIR/config
	start_servers "$(openssl rand -hex 16)"
	eventually kubectl get --raw /readyz
}

teardown_file() {
	[[ ! -e $BATS_FILE_TMPDIR/pids ]] || xargs kill -KILL <"$BATS_FILE_TMPDIR/pids"
}

setup() {
	[[ -x $KUBERNETES/bin/kube-apiserver ]] || skip "needs micromamba, to get kube-apiserver from conda-forge"
}

# Usage: admitted NAMESPACE [OPTION]...
admitted() {
	kubectl run pod --image tiny --dry-run=server --namespace "$@"
}

rejected() {
	[[ $(admitted "$@" 2>&1) == *"this pod must be confined"* ]]
}

@test "the chart installs, and its policies are ones that paddock accepts" {
	helm lint --strict --set image=paddock:test "$CHART"
	helm install paddock "$CHART" --namespace paddock --create-namespace --values - <<-'EOF'
		image: paddock:test
		policies:
		  strict: {permissions: {deny: ["Read(//data)"]}}
		bindings:
		  - {policy: default, namespaces: [agents]}
		  - {policy: strict, labels: {team: research}}
	EOF
	run -0 kubectl get daemonset paddock --namespace paddock --output jsonpath='{..items[*].path}'
	[[ $output == "policies/default.json policies/strict.json" ]]
	run -0 kubectl get configmap paddock-policies --namespace paddock --output jsonpath='{.data.default\.json}'
	run -1 "$BUILD/paddock" why --settings "$output" read /app/.env
}

@test "pods of a bound namespace or label must ask for their policy" {
	local confined=(--overrides '{"spec": {"runtimeClassName": "paddock"}}')
	kubectl create namespace agents
	eventually rejected agents
	eventually rejected default --labels team=research
	admitted default
	admitted agents "${confined[@]}"
	rejected agents "${confined[@]}" --annotations paddock.policy=strict
	rejected default --labels team=research "${confined[@]}"
	admitted default --labels team=research "${confined[@]}" --annotations paddock.policy=strict
}

@test "the chart refuses a binding to a policy that it lacks" {
	run -1 helm template "$CHART" --set image=x --set-json 'bindings=[{"policy": "typo", "namespaces": ["a"]}]'
	[[ $output == *"names the policy typo"* ]]
}
