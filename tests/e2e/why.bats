# `paddock why` beside the kernel, for connections and processes. For files, see policy.bats.
# shellcheck disable=SC2154  # bats and the helpers set variables.

load network-helpers

setup_file() { set_network_scene; }
teardown_file() { clear_network_scene; }
setup() { begin_network_test; }
teardown() { end_network_test; }

@test "why connect agrees with real connections" {
	local verdict host urls=() answers=()
	network_settings '"allowedDomains": ["*.example.test:80", "a.b.internal.test", "'"$MOCK_UNLISTED_V4"':8080"],
		"deniedDomains": ["tenant.example.test", "a.b.internal.test:8080"]'
	rows="allowed api.example.test:80
denied api.example.test:8080
denied tenant.example.test:80
allowed A.B.Internal.test.:80
denied a.b.internal.test:8080
allowed $MOCK_UNLISTED_V4:8080
denied $MOCK_UNLISTED_V4:80
denied [$MOCK_UNLISTED_V6]:8080"
	while read -r verdict host; do
		urls+=(-o /dev/null "http://$host/")
		answers+=("$([[ $verdict == allowed ]] && echo 200 || echo 000)")
		[[ $(as_user alice paddock why connect "$host") == "$verdict:"* ]]
	done <<<"$rows"
	run -0 curl -sgw '%{http_code} ' "${urls[@]}"
	[[ $output == "${answers[*]/000/200} " ]]
	run --separate-stderr confined -- curl -sgw '%{http_code} ' "${urls[@]}"
	[[ $output == "${answers[*]} " ]]
}

@test "why knows whose process an entry of /proc describes" {
	in_background alice sleep 100
	install /dev/stdin /project/client <<-'EOF'
		#!/bin/bash
		sleep 100 >/dev/null 2>&1 &
		rows="read /proc/$OTHER/environ
		read /proc/$OTHER/task/$OTHER/cwd/main.c
		read /proc/$OTHER/cmdline
		write /proc/$OTHER/oom_score_adj
		read /proc/$$/environ
		read /proc/$!/environ
		write /proc/$!/oom_score_adj
		read /proc/$!/cwd/main.c
		read /proc/self/root$HOME/.ssh/id_ed25519
		write $HOME/.claude/shell-snapshots/new"
		try-access <<<"$rows" | cut -d' ' -f1 | xargs
		while read -r operation path; do paddock why "$operation" "$path"; done <<<"$rows" |
			grep -o '^[a-z]\+' | xargs
		kill $!
	EOF
	OTHER=$pid run -0 --separate-stderr confined --profile claude-code -- /project/client
	[[ ${lines[0]} == 'denied denied allowed denied denied allowed allowed allowed denied allowed' ]]
	[[ ${lines[1]} == "${lines[0]}" ]]
	run -1 as_user alice paddock why read "/proc/$pid/environ"
	[[ $output == *'processes outside the sandbox'* ]]
}
