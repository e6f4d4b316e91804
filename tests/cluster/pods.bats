# The Helm chart on a running node. The tests build on each other.
# shellcheck disable=SC2154  # bats sets $output.

load node

setup_file() { start_cluster; }
teardown_file() { stop_cluster; }

# Usage: deploy DENIED_RULE
deploy() {
	helm upgrade --install paddock "$REPOSITORY/packaging/helm/paddock" --namespace paddock \
		--create-namespace --values - <<-EOF
			image: images.test/paddock:1
			policies:
			  strict:
			    permissions: {deny: ["$1"]}
			    sandbox:
			      network:
			        allowedDomains: [api.example.test, db.default.svc.internal.test, 'localhost:8080']
			        allowLocalBinding: true
			bindings: [{policy: strict, labels: {team: research}}]
		EOF
}

daemon_is_ready() {
	kubectl rollout status --namespace paddock daemonset/paddock --timeout 180s
}

FIRST_ACT=(--image images.test/tiny:1 --command -- sh -c 'cat .env notes; exec sleep 3600')

start_confined() { # NAME
	kubectl run "$1" --labels team=research --annotations paddock.policy=strict \
		--overrides '{"spec": {"runtimeClassName": "paddock"}}' "${FIRST_ACT[@]}"
}

has_logged() { # POD TEXT
	[[ $(kubectl logs "$1") == *"$2"* ]]
}

has_event() { # POD TEXT
	[[ $(kubectl events --for "pod/$1") == *"$2"* ]]
}

in_pod() { # POD SHELL_COMMAND
	kubectl exec "$1" -- sh -c "$2" 2>&1
}

is_refused() { # POD FILE
	[[ $(in_pod "$1" "cat $2") == *'Permission denied'* ]]
}

from_node() { # POD
	curl --silent --noproxy '*' --max-time 5 \
		"$(kubectl get pod "$1" --output 'jsonpath={.status.podIP}'):8080/notes"
}

@test "the DaemonSet starts the daemon, and puts the hook on the node" {
	deploy 'Read(.env)'
	daemon_is_ready
	/opt/paddock/bin/paddock status
}

@test "a pod is confined from its first instruction, and events name it" {
	start_confined agent
	kubectl run plain "${FIRST_ACT[@]}"
	eventually has_logged agent plain
	has_logged agent "can't open '.env': Permission denied"
	eventually has_logged plain SECRET
	logged '.container.name == "default/agent/agent" and .container.image == "images.test/tiny:1" and
		.target == "/work/.env"'
}

@test "kubectl exec is confined, and domain rules hold through the cluster's name server" {
	is_refused agent .env
	local try='wget -qO- api.example.test db.default.svc.internal.test; wget -qO- db; wget -qO- tenant.example.test'
	run -1 in_pod agent "$try"
	[[ ${lines[*]:0:2} == 'hello from api.example.test hello from db.default.svc.internal.test' ]]
	[[ ${lines[2]} == *'connection abort' && ${lines[3]} == *"bad address 'tenant.example.test'" ]]
	run -0 in_pod plain "$try"
	[[ ${lines[*]:2} == 'hello from db hello from tenant.example.test' ]]
}

@test "a pod's containers reach each other on listed ports, and the node reaches none" {
	kubectl create --filename - <<-'EOF'
		apiVersion: v1
		kind: Pod
		metadata: {name: pair, annotations: {paddock.policy: strict}}
		spec:
		  runtimeClassName: paddock
		  containers:
		    - {name: client, image: images.test/tiny:1}
		    - name: server
		      image: images.test/tiny:1
		      command: [sh, -c, 'httpd -p 8081; exec httpd -f -p 8080']
		      readinessProbe: {exec: {command: [wget, -qO-, '127.0.0.1:8080/notes']}, timeoutSeconds: 10}
	EOF
	kubectl wait --for condition=Ready pod/pair --timeout 180s
	run -1 in_pod pair 'wget -qO- localhost:8080/notes; wget -qO- 127.0.0.1:8081/notes'
	[[ $output == *$'plain\nwget: '*'Operation not permitted'* ]]
	in_pod plain 'httpd -p 8080'
	[[ $(from_node plain) == plain ]]
	run -28 from_node pair
}

@test "an edit of the chart's values reaches a running pod" {
	deploy 'Read(notes)'
	eventually is_refused agent notes
	[[ $(in_pod agent 'cat .env') == *SECRET ]]
}

@test "the node's managed settings apply to pods" {
	[[ $(in_pod agent 'cat /etc/hostname') == agent ]]
	mkdir -p /etc/claude-code
	echo '{"permissions": {"deny": ["Read(//etc/hostname)"]}}' >/etc/claude-code/managed-settings.json
	eventually is_refused agent /etc/hostname
}

@test "without the daemon, pods stay confined and new ones wait" {
	kubectl patch --namespace paddock daemonset paddock \
		--patch '{"spec": {"template": {"spec": {"nodeSelector": {"nowhere": "true"}}}}}'
	eventually bash -c '! paddock status'
	is_refused agent notes
	start_confined late
	eventually has_event late 'paddock: no daemon is running'
	kubectl rollout undo --namespace paddock daemonset paddock
	daemon_is_ready
	eventually has_logged late "can't open 'notes': Permission denied"
	deploy 'Read(.env)'
	eventually is_refused agent .env
}

@test "a pod's sandboxes end with it" {
	listed .container
	kubectl delete pod agent pair late --grace-period 1
	eventually unlisted .container
	paddock verify
}
