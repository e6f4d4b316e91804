# Edits to settings while sandboxes run.
# shellcheck disable=SC2016,SC2088,SC2154  # Scripts expand in the sandbox; the helpers set variables.

load run-helpers

setup_file() {
	set_the_scene
	share_daemon
}

teardown_file() { clear_the_scene; }

setup() {
	begin_test
	as_user alice mkdir -p .claude
	own=/scratch/notes/own-$BATS_TEST_NUMBER/settings.json
	as_user alice mkdir "${own%/*}"
}

teardown() {
	end_test
	rm -rf "$MANAGED" /etc/claude-code/managed-settings.d .claude
}

deny() { # FILE NAME...
	local rules
	printf -v rules '"Read(//project/%s)",' "${@:2}"
	echo "{\"permissions\": {\"deny\": [${rules%,}]}}" >"$1.new"
	chown alice "$1.new"
	[[ $1 != /etc/* ]] || chown root "$1.new"
	mv "$1.new" "$1"
}

policy_hash() {
	paddock status --json | jq -r '.sandboxes[0].policyHash'
}

policy_is_not() {
	[[ $(policy_hash) != "$1" ]]
}

# Makes an edit, and waits until the sandbox has another policy.
applied() {
	local before
	before=$(policy_hash)
	"$@"
	wait_until policy_is_not "$before"
}

@test "a managed edit reaches a running sandbox, in both directions" {
	start_shell
	inside 'cat README.md'
	applied deny "$MANAGED" README.md
	refused_inside README.md
	mkdir /etc/claude-code/managed-settings.d
	applied deny /etc/claude-code/managed-settings.d/more.json Makefile
	refused_inside Makefile
	applied rm "$MANAGED"
	inside 'cat README.md'
	end_shell
	has_event '.unmapped.rule.source == "/etc/claude-code/managed-settings.json"'
	has_event '.unmapped.operation == "policy-changed"'
}

@test "the old or the new policy holds at every instant" {
	deny "$MANAGED" main.c
	in_background alice paddock run -- nice -n 19 hammer -/project/main.c +/project/README.md
	wait_until grep -q started "$log"
	for name in a bb ccc dddd eeeee; do
		applied deny "$MANAGED" "$name" main.c
	done
	kill -TERM "$pid"
	await "$pid"
	grep -q 'wrong 0$' "$log"
}

@test "a broken managed edit keeps the last good policy, raises an event and stops new runs" {
	deny "$MANAGED" README.md
	start_shell
	echo '{"permissions": ' >"$MANAGED"
	wait_until has_event '.unmapped.operation == "policy-error" and (.message | test("managed-settings.json:"))'
	refused_inside README.md
	run -125 confined -- true
	applied deny "$MANAGED" Makefile
	inside 'cat README.md'
	end_shell
}

@test "an edit in another scope only tightens, until the user confirms it from outside" {
	deny "$own" README.md
	start_shell --settings "$own"
	applied deny "$own" Makefile
	refused_inside Makefile
	refused_inside README.md
	run ! inside 'paddock reload'
	refused_inside README.md
	as_user alice paddock reload
	inside 'cat README.md'
	refused_inside Makefile
	end_shell
}

@test "a new grant waits for confirmation too" {
	echo '{}' >"$own"
	start_shell --settings "$own"
	echo '{"sandbox": {"filesystem": {"allowRead": ["~/other-project"], "denyRead": ["/project/main.c"]}}}' >"$own"
	wait_until refused_inside main.c
	refused_inside '~/other-project/notes.txt'
	as_user alice paddock reload
	inside 'cat ~/other-project/notes.txt'
	end_shell
}

@test "deleting, emptying or breaking a settings file loosens nothing" {
	deny .claude/settings.json README.md
	deny "$own" Makefile
	start_shell --settings "$own"
	run ! inside 'rm -f .claude/settings.json'
	run ! inside 'true >.claude/settings.json'
	[[ -s .claude/settings.json ]]
	echo '{' >.claude/settings.json
	wait_until has_event '.unmapped.operation == "policy-error"'
	rm .claude/settings.json
	: >"$own"
	applied deny .claude/settings.local.json main.c
	applied deny "$MANAGED" other
	for name in README.md Makefile main.c; do
		refused_inside "$name"
	done
	inside 'cat .gitignore'
	end_shell
}
