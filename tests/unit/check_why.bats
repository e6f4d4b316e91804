# `paddock check` and `paddock why`, which need no privilege.

bats_require_minimum_version 1.5.0

setup() {
	[[ ! -e /etc/claude-code ]] || skip "this machine's managed settings would apply"
	examples=$PWD/policy-schema/examples
	HOME=$(realpath "$BATS_TEST_TMPDIR")
	unset CLAUDE_CONFIG_DIR https_proxy HTTPS_PROXY http_proxy HTTP_PROXY
	mkdir -p "$HOME/app/.claude" "$HOME/.claude"
	cd "$HOME/app" || exit
}

@test "check gives each rule its file, line and fate" {
	cp "$examples/laptop.json" ~/.claude/settings.json
	echo '{"sandbox": {"excludedCommands": ["gh *"], "network": {"strictAllowlist": true}}}' >.claude/settings.json
	run -0 paddock check
	[[ $output == *'/.claude/settings.json (user)'*' 4 enforced '*'Read(.env)  -> ./**/.env'* ]]
	[[ $output == *'10 recorded only '*'Bash(git push --force *)'* ]]
	[[ $output == *'1 not applicable '*'gh *'*'nothing is exempt'* ]]
	[[ $output == *'strictAllowlist: true'*'counts only in user'* ]]
}

@test "check --json serves scripts, and no example has a warning" {
	for example in laptop ci hardened; do
		paddock check --json --settings "$examples/$example.json" >out.json
		jq -en 'input | .notices == [] and all(.rules[]; .warning == null)' out.json
	done
	jq -en 'input.rules[] | select(.rule == "Read(./.env)") |
		.line == 9 and .fate == "enforced" and .paths == [env.PWD + "/.env"]' out.json
}

@test "unusable settings exit 2, with the place and the fix" {
	run -2 paddock check --settings $'{"permissions": {"deny": [\n"Read ~/.gnupg/**"]}}'
	[[ $output == *'--settings:2:'*'write "Read(~/.gnupg/**)"'* ]]
	run -2 paddock why --settings missing.json read a
	[[ $output == *'missing.json: No such file'* ]]
	run -2 paddock why frobnicate a
}

@test "settings may come through a pipe, and an idle pipe is an error" {
	run -1 paddock why --settings <(echo '{"permissions": {"deny": ["Read(a)"]}}') read a
	mkfifo idle
	run -2 paddock check --settings idle
}

@test "a rule's text cannot steer the terminal" {
	run -0 paddock check --settings '{"permissions": {"deny": ["Read(a\u001b[2J)"]}}'
	[[ $output == *'a\x1b[2J'* && $output != *$'\e'* ]]
}

@test "why names the rule, through links too" {
	cp "$examples/laptop.json" ~/.claude/settings.json
	ln -s .env innocent
	run -1 paddock why read innocent
	[[ $output == "denied: read $PWD/.env"*'Read(.env)'*'settings.json:4, permissions.deny'* ]]
	run -0 paddock why read .env.example
	run -1 paddock why exec sudo
	run -0 paddock why exec git push --force origin
	[[ $output == 'allowed and recorded'* ]]
	run -0 paddock why connect GitHub.com.:22
}

@test "the change that why proposes flips the verdict" {
	for question in "1 write /opt/new" "1 read $HOME/.aws/config" "1 connect a.test:80" "0 write a" "0 exec sleep"; do
		read -r before operation target <<<"$question"
		run "-$before" paddock why --json "$operation" "$target"
		jq '.change[0] | capture("^add (?<text>\".*\") to (?<key>\\S+)") | . as $step |
			{} | setpath($step.key | split("."); [$step.text | fromjson])' <<<"$output" >~/.claude/settings.json
		run "-$((!before))" paddock why "$operation" "$target"
		rm ~/.claude/settings.json
	done
}

@test "why lists every step, and knows when trust is enough" {
	run -1 paddock why --settings '{"permissions": {"deny": ["Edit(//opt/**)", "Edit(//opt/a)"]}}' write /opt/a
	[[ $output == *'remove "Edit(//opt/a)"'*'remove "Edit(//opt/**)"'*'add "/opt/a"'* ]]
	echo '{"sandbox": {"network": {"allowedDomains": ["a.test"]}}}' >.claude/settings.json
	run -1 paddock why connect a.test
	[[ $output == *'paddock trust'* ]]
}

@test "why connect knows that only a listing opens this host's services" {
	hosts='{"sandbox": {"network": {"allowedDomains": ["*", "localhost:5432"]}}}'
	for question in "0 localhost:5432" "0 127.0.0.1:5432" "0 [::1]:5432" "0 a.test:80" \
		"1 localhost:80" "1 127.0.0.1:80"; do
		run "-${question%% *}" paddock why --settings "$hosts" connect "${question#* }"
	done
}

@test "why connect knows the proxy" {
	HTTPS_PROXY=http://proxy.test:3128 run -0 paddock why connect proxy.test:3128
	[[ $output == *'only tunnels to allowed hosts'* ]]
	HTTPS_PROXY=http://proxy.test:3128 run -1 paddock why connect proxy.test:80
}

@test "why follows its own links in /proc, and knows that other processes are closed" {
	echo '{"permissions": {"deny": ["Read(.env)"]}}' >~/.claude/settings.json
	for path in /proc/self/cwd/.env "/proc/thread-self/root$PWD/.env" /proc/self/cwd/../app/.env; do
		run -1 paddock why read "$path"
		[[ $output == "denied: read $PWD/.env"* ]]
	done
	run -0 paddock why read /proc/self/environ
	run -0 paddock why read "/proc/$$/status"
	run -1 paddock why read "/proc/$$/environ"
	[[ $output == *'processes outside the sandbox'* ]]
}

@test "check finds an overridden rule at the end of a large policy" {
	jq -n '{sandbox: {filesystem: {denyWrite: ["/opt/closed"],
		allowWrite: ([range(5000) | "/opt/open\(.)"] + ["/opt/closed/a"])}}}' >~/.claude/settings.json
	[[ $(paddock check --json | jq -c '[.rules[] | select(.fate == "overridden") | .rule]') == '["/opt/closed/a"]' ]]
}

@test "report --no-probes needs no daemon, and confirms nothing" {
	paddock report --no-probes --json --settings "$examples/hardened.json" >out.json
	jq -en 'input | .probes.confirmed == 0 and any(.read[];
		.target == env.PWD + "/.env" and .verdict == "denied" and .probe == "not probed")' out.json
}

@test "why knows where a sandbox may make files, and change no others" {
	mkdir ~/.claude/shell-snapshots
	touch ~/.claude/shell-snapshots/old
	run -0 paddock why --profile claude-code write ~/.claude/shell-snapshots/new
	run -1 paddock why --profile claude-code write ~/.claude/shell-snapshots/old
	run -1 paddock why write ~/.claude/shell-snapshots/new
}
