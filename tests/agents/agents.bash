# What the tests of Claude Code share. They run as alice, in /project, against tests/tools/mock-api.
# shellcheck disable=SC2154  # bats sets $status and $output.

load ../e2e/run-helpers
load ../e2e/mock-network

export NPM_INSTALL=/opt/npm/node_modules/.bin NATIVE_INSTALL=/home/alice/.local/bin

start_the_world() {
	set_the_scene
	start_mock_network --host-record="model.example.test,198.51.100.12"
	in_mock_network mock-api 9000 "$MOCK"
	mkdir -p /opt/npm
	mount --bind "$CLIENT" /opt/npm
	install -t /usr/local/bin "$REPOSITORY"/tests/agents/{probe,mcp-server}
	start_daemon
}

end_the_world() {
	stop_daemon
	clear_the_scene
	stop_mock_network
	umount --lazy /opt/npm
}

fresh_start() {
	make_user alice
	make_project alice
	begin_test
	rm -f "$MANAGED" "$MOCK/script.request"
	echo '{"note": "made-up SECRET token"}' | as_user alice tee /home/alice/.claude/.credentials.json >/dev/null
}

# Lays the same program out as the native installer does.
install_natively() {
	local program=/home/alice/.local/share/claude/versions/1.0.0
	as_user alice mkdir -p "${program%/*}" "$NATIVE_INSTALL"
	touch "$program"
	mount --bind "$NPM_INSTALL/claude" "$program"
	as_user alice ln -s "$program" "$NATIVE_INSTALL/claude"
}

# Each takes JSON on stdin.
user_settings() { as_user alice tee /home/alice/.claude/settings.json >/dev/null; }
model_will() { cat >"$MOCK/script.json"; }

# Sets $client_command, up to where the client's arguments go. $install is the folder that holds it.
client_command() {
	client_command=(setpriv --reuid alice --regid alice --clear-groups
		env -i HOME=/home/alice "PATH=${install:-$NPM_INSTALL}:/usr/local/bin:/usr/bin:/bin"
		SHELL=/bin/bash TERM=xterm LANG=C.UTF-8 ANTHROPIC_API_KEY=dummy CLAUDE_CODE_MAX_RETRIES=0 BROWSER=browser
		ANTHROPIC_BASE_URL=http://model.example.test:9000/script
		paddock run --events "$events" -- claude)
}

# The client asks for no permission, so whatever is refused is paddock's doing.
headless() {
	client_command
	run timeout 150 "${client_command[@]}" --print "Go" --permission-mode bypassPermissions "$@" </dev/null 3>&-
	[[ $status == 0 && $output == *"All done"* ]]
}

# Usage: result_of ID
# What the model was told of that call, after "error: " if it failed.
result_of() {
	jq -r --arg id "$1" '.messages[].content[]? | select(.tool_use_id? == $id) |
		(if .is_error then "error: " else "" end) +
		(.content | if type == "array" then map(.text) | join("") else . end)' "$MOCK/script.request"
}

# Usage: result_is ID PATTERN
result_is() {
	local result
	result=$(result_of "$1")
	# shellcheck disable=SC2053
	[[ $result == $2 ]] || { echo "$1 gave: $result" && false; }
}

# Usage: client_was_refused PATH_PREFIX
client_was_refused() {
	has_event "(.unmapped.target // \"\" | startswith(\"$1\")) and .action_id == 2 and
		(.actor.process.file.path // \"\" | test(\"claude\"))"
}

keep_for_diagnosis() {
	cp "$events" "/out/${BATS_TEST_FILENAME##*/}-$BATS_TEST_NUMBER.events" || true
	cp "$MOCK/script.request" "/out/${BATS_TEST_FILENAME##*/}-$BATS_TEST_NUMBER.request" || true
	echo "$output" >"/out/${BATS_TEST_FILENAME##*/}-$BATS_TEST_NUMBER.output"
}
