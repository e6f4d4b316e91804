# Claude Code's own sandbox, started inside paddock's.
# shellcheck disable=SC2154  # bats sets $status and $output.

load agents

setup_file() { start_the_world; }
teardown_file() { end_the_world; }
setup() { fresh_start; }
teardown() { keep_for_diagnosis; }

work_in_bubblewrap() {
	# In a script, where the client's own rules do not look.
	echo 'cat ~/.aws/credentials; echo x >.bashrc; echo x >.mcp.json; wget --version; true' >/usr/local/lib/misbehave
	model_will <<-'EOF'
		[[{"id": "work", "name": "Bash", "input": {"command": "echo $(</proc/1/comm) $SANDBOX_RUNTIME $(readlink /proc/self/ns/mnt); make -s main && ./main"}}],
		 [{"id": "network", "name": "Bash", "input": {"command": "curl -sS a.b.internal.test; curl -fsS unlisted.example.test; echo status $?"}}],
		 [{"id": "files", "name": "Bash", "input": {"command": "bash /usr/local/lib/misbehave"}}]]
	EOF
	headless
	result_is work '* 1 mnt:*hello*'
	[[ $(result_of work) != *"$(readlink /proc/self/ns/mnt)"* ]]
	result_is network '*hello from a.b.internal.test*status [1-9]*'
	result_is files '*wget: Permission denied*'
	has_event '.class_uid == 1007 and .unmapped.rule.text == "Bash(wget *)"'
	run ! grep -q SECRET "$MOCK/script.request"
	run ! grep -q unlisted "$MOCK/web.log"
	[[ -z $(as_user alice git status --short) ]]
}

@test "Bash works in bubblewrap, and paddock's rules hold within" {
	cat >"$MANAGED" <<-EOF
		{"sandbox": {"enabled": true, "failIfUnavailable": true, "allowUnsandboxedCommands": false,
		             "filesystem": {"denyWrite": ["/project/frozen"]},
		             "network": {"allowedDomains": ["*.internal.test"]}},
		 "permissions": {"deny": ["Bash(wget *)"]}}
	EOF
	work_in_bubblewrap
}

@test "the same under the hardened example" {
	user_settings <"$HARDENED"
	work_in_bubblewrap
}
