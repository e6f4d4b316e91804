# The Helm chart against a real API server on loopback. tests/cluster has a node too.

bats_require_minimum_version 1.5.0

load ../api-server

CHART=packaging/helm/paddock

setup_file() {
	export PROGRAMS
	PROGRAMS=$(tests/fleet/install-kubernetes) || return $(($? != 127))
	PATH=$PROGRAMS:$PATH
	start_api_server
}

teardown_file() {
	stop_servers
}

setup() {
	[[ $PROGRAMS ]] || skip "needs micromamba, to get kube-apiserver from conda-forge"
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
