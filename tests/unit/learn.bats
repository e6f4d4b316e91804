# What `paddock learn` makes of a log.

bats_require_minimum_version 1.5.0

setup() {
	[[ ! -e /etc/claude-code ]] || skip "this machine's managed settings would apply"
	HOME=$(realpath "$BATS_TEST_TMPDIR")
	unset CLAUDE_CONFIG_DIR
	mkdir -p ~/{app,.claude,.ssh,data/{a,b}}
	touch ~/data/{a/1,a/2,b/1} ~/.ssh/{config,known_hosts,key} ~/{one,two}
	cd ~/app || exit
}

# Usage: learn_from "OPERATION TARGET"...
learn_from() {
	printf '%s\n' "$@" | jq -Rc 'split(" ") | {unmapped: {operation: .[0], target: (.[1] | sub("~"; env.HOME)), rule: {text: "a rule"}}}' >~/log
	run -0 --separate-stderr paddock learn --json --log ~/log
}

proposed() {
	[[ $(jq -c '[.. | strings] | sort' <<<"$output") == "$1" ]]
}

@test "names in one folder become the folder, but never the home folder" {
	learn_from "write ~/data/a/1" "write ~/data/a/2" "write ~/one" "write ~/two" "write ~/app/fine"
	proposed '["~/data/a","~/one","~/two"]'
	learn_from "write ~/data/b/1" "create ~/data/a/gone" "create /tmp/gone.a8Kq1"
	proposed '["/tmp/gone.*","~/data/a","~/data/b/1"]'
	learn_from "resolve a.test" "request a.test:443" "connect 192.0.2.1:22"
	proposed '["192.0.2.1:22","a.test"]'
}

@test "credential stores, protected names and the user's own denies are never proposed" {
	for broad in / '~'; do
		echo "{\"sandbox\": {\"filesystem\": {\"denyRead\": [\"$broad\"]}}, \"permissions\": {\"deny\": [\"Read(.env)\", \"WebFetch(domain:b.test)\"]}}" >~/.claude/settings.json
		learn_from "read ~/.ssh/"{config,known_hosts,key} "write ~/.bashrc" "write ~/app/.git/hooks/a" \
			"write ~/.claude/settings.json" "read ~/app/.env" "resolve b.test" "read ~" "read ~/one"
		proposed '["~/one"]'
		# shellcheck disable=SC2154
		[[ $stderr == *"a credential store"*"a protected name"*"Read(.env)"* ]]
	done
}

@test "the diff applies, with or without a settings file, and keeps the other bytes" {
	learn_from "write ~/one"
	paddock learn --log ~/log | patch ~/.claude/settings.json
	paddock why write ~/one
	printf '{\n  "model":   "x",\n  "sandbox": {\n    "enabled": true\n  }\n}\n' >~/.claude/settings.json
	paddock learn --log - <~/log | patch ~/.claude/settings.json
	paddock why write ~/one
	grep -q '"model":   "x",' ~/.claude/settings.json
	run -0 paddock learn --log ~/log
	[[ $output == *"nothing to propose" ]]
}

@test "what is no log is refused, with its line" {
	printf '{}\nplain text\n' >~/log
	run -2 paddock learn --log ~/log
	[[ $output == *"log:2: not an event"* ]]
	run -2 paddock learn
}
