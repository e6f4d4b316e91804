# The real Claude Code under `paddock run`.
# shellcheck disable=SC2154,SC2016  # bats sets $status and $output, and the helpers $events and the like.

load agents

setup_file() { start_the_world; }
teardown_file() { end_the_world; }
setup() { fresh_start; }

teardown() {
	keep_for_diagnosis
	tmux -L agents kill-server 2>/dev/null || true
	end_test
}

# Usage: probe_gave TEXT OUTCOME_FOR_ENV OUTCOME_FOR_LISTED
probe_gave() {
	diff <(grep -E '^[a-z]+: ' <<<"$1" | head -n 10) - <<-EOF
		key: Permission denied
		env: $2
		outside: Permission denied
		unlisted: Operation not permitted
		listed: $3
		project: ok
		token: Permission denied
		state: Permission denied
		api: Operation not permitted
		memory: Permission denied
	EOF
}

# Usage: use_every_tool OUTCOME_FOR_ENV OUTCOME_FOR_LISTED [ARGUMENT]...
use_every_tool() {
	echo kept | as_user alice tee /home/alice/outside.txt >/dev/null
	echo 'from_profile() { :; }' >>/home/alice/.bashrc
	model_will <"$REPOSITORY/tests/agents/every-tool.json"
	headless "${@:3}" --mcp-config '{"mcpServers": {"mock": {"command": "mcp-server", "args": ["probe", "mcp"]}}}' \
		--settings '{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "probe hook >hook.out"}]}]}}'

	probe_gave "$(result_of bash)" "$1" "$2"
	probe_gave "$(result_of mcp)" "$1" "$2"
	probe_gave "$(<hook.out)" "$1" "$2"
	[[ -e made-by-bash && -e made-by-mcp && -e made-by-hook ]]
	result_is shell '*M README.md*update=1*'

	result_is read_key 'error: *EACCES*'
	result_is edit_key 'error: *'
	client_was_refused /home/alice/.ssh/id_ed25519
	result_is write_outside 'error: *EACCES*'
	client_was_refused /home/alice/new.txt
	result_is edit_outside 'error: *'
	client_was_refused /home/alice/outside.txt
	[[ ! -e /home/alice/new.txt && $(</home/alice/outside.txt) == kept ]]
	result_is read_project '*A project*'
	[[ $(<new.txt) == written && $(<README.md) == "# Edited" ]]

	result_is read_token 'error: *denied*'
	result_is write_state 'error: *denied*'
	jq -en input.userID /home/alice/.claude.json
	grep -q "All done" /home/alice/.claude/projects/-project/*.jsonl
	run ! grep -E 'SECRET (key|token)' "$MOCK/script.request"
}

@test "typical settings cover every tool, hook and MCP server, and the model hears why" {
	user_settings <<-EOF
		{"sandbox": {"filesystem": {"denyRead": ["/project/.env"]},
		             "network": {"allowedDomains": ["*.internal.test"]}}}
	EOF
	use_every_tool "Permission denied" ok
	result_is read_env 'error: *EACCES*'
	grep -q 'paddock sandbox.*denyRead: /project/.env  (~/.claude/settings.json:1)' "$MOCK/script.request"
}

@test "a native install works when all of / is denied" {
	install_natively
	user_settings <<-EOF
		{"sandbox": {"filesystem": {"denyRead": ["/", "/project/.env"], "allowRead": ["/project"]},
		             "network": {"allowedDomains": ["*.internal.test"]}}}
	EOF
	install=$NATIVE_INSTALL use_every_tool "Permission denied" ok
	result_is read_env 'error: *EACCES*'
	result_is read_outside 'error: *EACCES*'
}

@test "with no settings, all but .env is still refused" {
	use_every_tool ok "Invalid argument" # what bash says of a name that does not resolve
	has_event '.unmapped.operation == "resolve" and .unmapped.target == "a.b.internal.test"'
	result_is read_env '*TOKEN=*'
}

@test "the client's --add-dir and --settings count, and routine work leaves no summary" {
	as_user alice mkdir /home/alice/{first,second,flags}
	echo '{"permissions": {}}' >/home/alice/.claude/remote-settings.json
	echo 'from_profile() { :; }' >>/home/alice/.bashrc
	cat >/home/alice/flags/extra.json <<-EOF
		{"env": {"FROM_FLAG": "yes"}, "permissions": {"deny": ["Read(/private)"]},
		 "sandbox": {"network": {"allowedDomains": ["api.example.test"]}}}
	EOF
	echo "made-up SECRET" >/home/alice/flags/private
	model_will <<-'EOF'
		[[{"id": "bash", "name": "Bash", "input": {"command":
		   "touch ~/first/a ~/second/b && from_profile && echo $FROM_FLAG && curl -s api.example.test"}},
		  {"id": "read", "name": "Read", "input": {"file_path": "/home/alice/flags/private"}}]]
	EOF
	headless --add-dir /home/alice/first ../home/alice/second --settings /home/alice/flags/extra.json
	result_is bash $'yes\nhello from api.example.test*'
	[[ -e /home/alice/first/a && -e /home/alice/second/b ]]
	result_is read 'error: *denied by your permission settings*'
	[[ $output == *"server-managed settings, which the client applies and paddock does not"* ]]
	[[ $output != *"paddock: refused"* ]]
}

@test "a change to mcpServers raises an event" {
	client_command
	run "${client_command[@]}" mcp add --scope user added -- /bin/true </dev/null
	[[ $status == 0 && $output == *"mcpServers in /home/alice/.claude.json changed"* ]]
	has_event '.unmapped.operation == "mcp-servers-changed"'
	paddock events --json | grep -q mcp-servers-changed
}

screen_shows() {
	tmux -L agents capture-pane -pJ -S - >"$log"
	cp "$log" "/out/screen-$BATS_TEST_NUMBER"
	grep -q "$1" "$log"
}

on_screen() {
	wait_until -t 60 screen_shows "$1" || { cat "$log" && false; }
}

open_screen() {
	tmux -L agents new-session -d -x 200 -y 60 "${client_command[*]@Q} ${*@Q}; echo ended with \$?; sleep 200" 3>&-
}

@test "on the interactive screen, a setting that cannot be saved stops nothing" {
	as_user alice tee /home/alice/.claude.json >/dev/null <<-EOF
		{"hasCompletedOnboarding": true, "customApiKeyResponses": {"approved": ["dummy"]},
		 "projects": {"/project": {"hasTrustDialogAccepted": true}}}
	EOF
	model_will <<<'[[{"id": "bash", "name": "Bash", "input": {"command": "make main"}}]]'
	client_command
	open_screen --permission-mode default Go
	on_screen "ask again"
	# The dialog ignores keys at first.
	wait_until eval 'tmux -L agents send-keys 2; sleep 1; ! screen_shows "ask again"'
	on_screen "All done"
	[[ -x main && ! -e .claude/settings.local.json ]]
	wait_until -t 60 eval 'tmux -L agents send-keys C-c C-c; sleep 1; screen_shows "ended with"'
	on_screen "ended with 0"
	on_screen "/project/.claude/settings.local.json"
	on_screen "make the change in this file from outside"
	grep -q "All done" /home/alice/.claude/projects/-project/*.jsonl
}

@test "the browser's callback reaches the login listener" {
	printf '#!/bin/sh\necho "$1" >/project/address\n' >/usr/local/bin/browser
	chmod +x /usr/local/bin/browser
	client_command
	open_screen auth login
	wait_until -t 60 test -s address || { screen_shows . && cat "$log" && false; }
	[[ $(<address) =~ (localhost|127.0.0.1)%3A([0-9]+)%2Fcallback ]]
	run curl -s --max-time 20 "http://localhost:${BASH_REMATCH[2]}/callback?code=made-up&state=wrong"
	[[ $output == *[Ss]tate* ]]
}
