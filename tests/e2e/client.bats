# The first process's own rights, Bash(...) denies, and what a sandbox can learn about itself.
# bash stands in for the client here. tests/agents/ has the real one.
# shellcheck disable=SC2154,SC2016  # bats and the helpers set variables; scripts expand inside.

load run-helpers
load mock-network

setup_file() {
	set_the_scene
	start_mock_network --host-record="api.anthropic.com,$MOCK_INTERNAL_V4"
	share_daemon
	# It drops the option that paddock adds for the client.
	printf '#!/bin/bash\neval "${@: -1}"\n' >/usr/local/bin/claude
	chmod +x /usr/local/bin/claude
	as_user alice tee /home/alice/.claude{.json,/.credentials.json} <<<'{"made-up": "SECRET"}'
}

teardown_file() {
	rm /usr/local/bin/claude
	clear_the_scene
	stop_mock_network
}

setup() {
	begin_test
	rm -rf "$MANAGED" .claude
	echo '{}' >/home/alice/.claude/settings.json
}

# Runs the line in the client, and then in a child of it.
as_client_and_child() {
	run confined -- claude "{ $1; } && echo client may; ($1) || echo child may not"
}

only_the_client_may() {
	as_client_and_child "$1"
	[[ $output == *"client may"*"$2"*"child may not"* ]]
}

@test "the token, the state and the client's memory are the first process's alone" {
	only_the_client_may ': <~/.claude/.credentials.json' "Permission denied"
	only_the_client_may ': >>~/.claude.json' "Permission denied"
	only_the_client_may ': </proc/$$/environ' "Permission denied"
	run confined -- claude 'prlimit --pid $$ --core=1:1; true'
	[[ $output == *"Operation not permitted"*"the client is out of reach"* ]]
	run confined -- bash -c ': <~/.claude/.credentials.json'
	refused
}

@test "the API's hosts are the client's alone, even where all hosts are denied" {
	echo '{"sandbox": {"network": {"deniedDomains": ["*"]}}}' >"$MANAGED"
	only_the_client_may ': <>/dev/tcp/api.anthropic.com/443' "Operation not permitted"
	rm "$MANAGED"
	# The address is open for another name, so the first bytes decide.
	echo '{"sandbox": {"network": {"allowedDomains": ["api.example.test"]}}}' >/home/alice/.claude/settings.json
	ANTHROPIC_BASE_URL=http://tenant.example.test run confined -- claude \
		'curl -s tenant.example.test || echo child may not; exec curl -s tenant.example.test'
	[[ $output == "child may not"$'\n'"hello from tenant.example.test"* ]]
}

@test "ANTHROPIC_BASE_URL counts never from a repository, and under the lock only if managed" {
	local call=': <>/dev/tcp/tenant.example.test/80'
	local setting='"env": {"ANTHROPIC_BASE_URL": "http://tenant.example.test"}'
	local lock='"sandbox": {"network": {"allowManagedDomainsOnly": true}}'
	mkdir .claude && echo "{$setting}" >.claude/settings.json
	as_user alice paddock trust
	as_client_and_child "$call"
	[[ $output != *"client may"* ]]
	echo "{$setting}" >/home/alice/.claude/settings.json
	only_the_client_may "$call" "Operation not permitted"
	echo "{$lock}" >"$MANAGED"
	ANTHROPIC_BASE_URL=http://tenant.example.test as_client_and_child "$call"
	[[ $output != *"client may"* ]]
	echo "{$lock, $setting}" >"$MANAGED"
	only_the_client_may "$call" "Operation not permitted"
}

@test "moving the client's folder is no way past a managed deny" {
	as_user alice mkdir -p /home/alice/moved/projects
	export CLAUDE_CONFIG_DIR=/home/alice/moved
	only_the_client_may ': >~/moved/projects/a' "Permission denied"
	echo '{"permissions": {"deny": ["Edit(~/moved/**)"]}}' >"$MANAGED"
	run confined -- claude ': >~/moved/projects/b'
	refused
}

@test "a sandbox changes its own shell snapshots, and no other session's" {
	local folder=/home/alice/.claude/shell-snapshots
	as_user alice mkdir -p $folder
	as_user alice touch $folder/other
	confined -- claude "(echo a >$folder/own); echo b >>$folder/own; rm $folder/own"
	run confined -- claude "echo a >>$folder/other || rm -f $folder/other"
	refused
	[[ -e $folder/other && ! -s $folder/other && ! -e $folder/own ]]
}

@test "a placeholder at a protected name comes and goes, and never gets content" {
	local create='perl -MFcntl -e "sysopen(F, shift, O_WRONLY|O_CREAT, 0444) or die qq(\$!\n)"'
	run confined -- claude "$create .mcp.json"
	refused
	echo '{"sandbox": {"enabled": true}}' >/home/alice/.claude/settings.json
	run confined -- claude "$create .mcp.json"
	[[ $output == "File exists" && -e .mcp.json ]]
	for line in "chmod 644 .mcp.json" "mv -f README.md .mcp.json" "echo x >.bashrc"; do
		run confined -- claude "$line"
		refused
	done
	[[ ! -s .mcp.json && ! -e .bashrc ]]
	confined -- claude "rm -f .mcp.json"
	echo '{}' >.mcp.json && chmod 444 .mcp.json
	run confined -- claude "rm -f .mcp.json"
	refused
	rm .mcp.json
}

@test "Bash(...) denies act at exec, by any route" {
	echo '{"permissions": {"deny": ["Bash(wget *)", "Bash(nc *)"]}}' >/home/alice/.claude/settings.json
	printf 'all:\n\twget --version\n' >fetch.mk
	for line in "/usr/bin/wget --version" "sh -c wget" "make -f fetch.mk" "nc -h" "nc.openbsd -h"; do
		run confined -- bash -c "$line"
		refused
	done
	confined -- curl --version
	jq -se 'map(select(.class_uid == 1007 and .action_id == 2) | .unmapped.rule.text) |
		unique == ["Bash(nc *)", "Bash(wget *)"] and length >= 5' "$events"
}

@test "from inside, why, events and explain answer for this sandbox, and nothing can be changed" {
	start_shell --settings '{"sandbox": {"filesystem": {"denyRead": ["/", "/project/.env"], "allowRead": ["/project"]}}}'
	refused_inside .env
	inside 'paddock why read .env | grep -q "rule: */project/.env"'
	inside 'paddock why read README.md && paddock why write $TMPDIR/a'
	inside 'paddock events --json | grep -q "\"target\":\"/project/.env\""'
	inside 'paddock explain --hook PostToolUse | jq -en "input.hookSpecificOutput.additionalContext | test(\"read /project/.env\")"'
	inside '[[ $(paddock explain --hook PostToolUse) != *.env* ]]'
	inside '! paddock reload'
	inside 'echo $PADDOCK_SANDBOX >id'
	PADDOCK_SANDBOX=$(<id) run -1 as_user alice paddock explain
	run -1 confined -- env "PADDOCK_SANDBOX=$(<id)" paddock explain
	end_shell
}
