# A small fleet with one host in each state, for the tests of the pages.

MARKUP='<img src=x onerror=alert(1)>'
FORMULA='=HYPERLINK("x","y")'

# Usage: event AGE_MINUTES OPERATION UNMAPPED [REST]
# Both objects are jq expressions. Reads SANDBOX, OWNER and MODE.
event() {
	jq -nc --arg operation "$2" --arg markup "$MARKUP" --arg formula "$FORMULA" \
		--arg sandbox "${SANDBOX:-}" --arg user "${OWNER:-dev}" --arg mode "${MODE:-enforce}" "
		{time: ((now - 60 * $1) * 1000 | floor), severity_id: 1, message: \$operation,
		 metadata: {product: {version: \"0.1.0\"}}} +
		(if \$sandbox == \"\" then {} else {actor: {user: {name: \$user}}} end) * ${4:-{\}} +
		{unmapped: ({operation: \$operation} + $3 + if \$sandbox == \"\" then {} else
		 {sandbox: \$sandbox, mode: \$mode, policy_hash: \"5f2b9c41\"} end)}"
}

violation() { # AGE_MINUTES OPERATION TARGET RULE [COUNT] [CREDENTIAL]
	local action=2
	[[ ${MODE:-} != audit ]] || action=1
	event "$1" "$2" "{target: $3, credential: ${6:-false},
		rule: {text: $4, key: \"permissions.deny\", source: \"settings.json\", line: 4}}" \
		"{action_id: $action, count: ${5:-1}, actor: {process: {pid: 812, name: \"cat\",
		  parent_process: {pid: 811, name: \"bash\", parent_process: {pid: 790, name: \"claude\"}}}}}"
}

heartbeat() { # MANAGED_HASH [AUDITING] [OPERATION]
	event 0 "${3:-heartbeat}" "{host: {sandboxes: 1, auditing: ${2:-0}, managed_hash: \"$1\"}}"
}

# Sends the events on stdin as a new log of that host.
report_as() {
	[[ $(fleet chain | tee "$WORK/$1.log" | otlp | post "$(paddock-hub add-host "$1")") == 200 ]]
}

# shellcheck disable=SC2016 # The variables are jq's.
a_run() {
	event 300 policy '{policy: {part: 1, parts: 1, rules: [
		{text: "Read(.env)", key: "permissions.deny", source: "settings.json", scope: "project"},
		{text: $markup, key: "permissions.deny", source: "settings.json", scope: "project"},
		{text: "~/.ssh", key: "credentialStores", source: "base profile", scope: "profile"}]}}'
	event 300 sandbox-start '{command: "claude --resume", folder: "/srv/app"}'
	violation 290 read '"/srv/app/.env"' '"Read(.env)"' 40
	violation 200 read '"/home/dev/.ssh/id_ed25519"' '"~/.ssh"' 7 true
	violation 100 write '$markup' '$markup' 3
	violation 90 exec '$formula' '"Bash(sudo *)"'
	event 80 events-lost '{}' '{count: 5}'
	event 70 sandbox-end '{}'
}

tell_story() {
	report_as laptop < <(SANDBOX=3fa9c2d41b07 a_run && heartbeat a1b2c3d4)
	report_as trial < <(SANDBOX=77e0d5a9c3b1 OWNER=ci MODE=audit \
		violation 30 connect '"example.test:443"' '"unlisted domain"' 12 && heartbeat a1b2c3d4)
	report_as drifter < <(heartbeat 99ff00aa 1)
	report_as stopped < <(heartbeat a1b2c3d4 0 daemon-stop)
	report_as quiet < <(heartbeat a1b2c3d4)
	report_as wiped < <(heartbeat a1b2c3d4)
	report_as wiped < <(heartbeat a1b2c3d4)
	paddock-hub add-host unused >/dev/null
	sql "UPDATE hosts SET seen = seen - 3600000 WHERE name = 'quiet'"
}
