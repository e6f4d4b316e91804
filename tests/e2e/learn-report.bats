# `paddock learn` and `paddock report`.
# shellcheck disable=SC2154,SC2016  # bats and the helpers set variables; scripts expand inside.

load run-helpers
load mock-network

setup_file() {
	set_the_scene
	echo '{"allowAuditMode": true}' >/etc/paddock/paddock.json
	start_mock_network
	share_daemon
}

teardown_file() {
	clear_the_scene
	stop_mock_network
}

setup() { begin_test; }

@test "under what learn proposes, the same work runs with no refusals" {
	local work='cat ~/other-project/notes.txt >/dev/null; mkdir -p ~/.cache/tool/a; : >~/.cache/tool/a/$RANDOM
		rm "$(mktemp /tmp/tool.XXXXXX)"; curl -s tenant.example.test'
	as_user alice mkdir -p /home/alice/.cache
	as_user alice paddock learn -- bash -c "$work; cat ~/.aws/credentials .env; : >>~/.bashrc" >"$log.diff" 2>"$log"
	cat "$log" "$log.diff"
	grep -q "not proposed: read /home/alice/.aws/credentials: a credential store" "$log"
	run ! grep '^+.*\(aws\|bashrc\|\.env\)' "$log.diff"
	patch /home/alice/.claude/settings.json "$log.diff"
	jq -en 'input.sandbox.filesystem.allowWrite | sort == ["/project", "/tmp/tool.*", "~/.cache/tool"]' /home/alice/.claude/settings.json
	rm -r /home/alice/.cache/tool
	run -0 confined -- bash -ec "$work"
	[[ $output == "hello from tenant.example.test" && ! -s $events ]]
	install -o alice "$HARDENED" /home/alice/.claude/settings.json
}

claim() { # TOPIC TARGET VERDICT [JQ_CONDITION]
	jq -en --arg target "$2" --arg verdict "$3" \
		"input.$1 | any(.target == \$target and .verdict == \$verdict and .probe == \"confirmed\" and (${4:-true}))" "$log" ||
		{ cat "$log" && false; }
}

@test "report confirms its claims without reading a secret or contacting a host" {
	echo '{"permissions": {"deny": ["Edit(//project/main.c)"]}}' >"$MANAGED"
	echo '{}' | as_user alice tee /home/alice/.claude/.credentials.json
	: >"$MOCK/web.log"
	touch -a -d 2001-01-01 .env
	ANTHROPIC_BASE_URL=http://tenant.example.test as_user alice paddock report --profile claude-code --json >"$log" ||
		{ cat "$log" && false; }
	claim read /project allowed
	claim read /project/.env denied
	claim read /home/alice/.aws denied
	claim write /project allowed
	claim write /home/alice denied
	claim write /project/.git/config denied
	claim write /project/main.c denied .managed
	claim write /home/alice/.claude/.credentials.json denied
	claim write /home/alice/.claude/.credentials.json allowed '.who == "the client alone"'
	claim connect api.example.test:443 allowed
	claim connect unlisted.invalid:443 denied
	claim connect tenant.example.test:80 allowed '.who == "the client alone"'
	claim exec wget denied
	jq -en 'input | .probes.contradicted == 0 and .managedRules[0].rule == "Edit(//project/main.c)"' "$log"
	[[ ! -s $MOCK/web.log && $(stat -c %x .env) == 2001* && -z $(as_user alice git status --short) ]]
	run -0 as_user alice paddock report
	[[ $output == *"| /project/.env | any process | denied | Read(./.env) |"* && $output != *SECRET* ]]
}
