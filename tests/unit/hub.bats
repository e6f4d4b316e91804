#!/usr/bin/env bats
# paddock-hub over HTTP, on SQLite and on a PostgreSQL server of its own.

bats_require_minimum_version 1.5.0
load ../hub/helpers
load ../hub/story

setup() {
	WORK=$BATS_TEST_TMPDIR
	export PADDOCK_HUB_DATABASE=$WORK/hub.db
}

teardown() {
	stop_hubs
	remove_postgres
}

start_with_host() {
	start_hub hub
	TOKEN=$(paddock-hub add-host laptop)
}

one_request() {
	heartbeat a | fleet chain | otlp
}

has_stored() {
	(($(sql "SELECT last_event FROM progress") >= $1))
}

@test "one command starts a hub and says, once, how to log in" {
	unset PADDOCK_HUB_DATABASE XDG_STATE_HOME
	HOME=$WORK start_hub hub
	log_in
	[[ $(stat -c %a "$WORK/.local/state/paddock-hub/hub.db") == 600 ]]
	run -1 grep -r "$PASSWORD" "$WORK/.local"
	stop_hub hub
	HOME=$WORK start_hub hub
	run -1 grep password "$WORK/hub.out"
	[[ $(page /api/session .user) == admin ]]
}

@test "paddock itself links none of the hub's libraries" {
	ldd "$BUILD/paddock-hub" | grep -q libpq
	run -1 grep -E 'libpq|sqlite|microhttpd' <(ldd "$BUILD/paddock")
}

@test "bad arguments are explained" {
	run -2 paddock-hub --retention 0
	[[ $output == *'number of days'* ]]
	run -2 paddock-hub add-host
	run -2 paddock-hub add-host a b
	run -2 paddock-hub add-host a --databas3
	[[ $output == *'--databas3 is not an option; see '?'paddock-hub --help'? ]]
	paddock-hub add-host a --database "$WORK/other.db"
	[[ -s $WORK/other.db && $(paddock-hub --version) == 'paddock-hub '[0-9]* ]]
	run -1 paddock-hub add-host 'a"b'
	run -1 paddock-hub revoke-host nobody
	[[ $output == *'no host named "nobody"'* ]]
	run -1 paddock-hub --database mysql://user:SECRET@db add-host a
	[[ $output == *postgresql://* && $output != *SECRET* ]]
}

@test "every page needs the cookie and the key, and a host's token is neither" {
	start_with_host
	log_in
	grep -qi '^set-cookie:.*HttpOnly; SameSite=Strict' "$WORK/headers"
	for path in /api/{session,overview,events,event,export,sandboxes,sandbox,policy,hosts}; do
		[[ $(http "$path" --header "Authorization: Bearer $TOKEN") == 401 ]]
		[[ $(http "$path" --cookie "$WORK/cookies") == 401 ]]
		[[ $(http "$path" --header "@$WORK/key") == 401 ]]
		[[ $(as_reader "$path") == @(200|400|404) ]]
	done
	[[ $(as_reader /api/logout --header 'Content-Type: application/json' --data '{}') == 200 ]]
	[[ $(as_reader /api/hosts) == 401 ]]
}

@test "a removed user's session ends" {
	start_hub hub
	log_in
	paddock-hub remove-user admin
	[[ $(as_reader /api/hosts) == 401 ]]
}

@test "guessing passwords is limited, across hubs" {
	start_hub first
	for _ in {1..10}; do
		[[ $(try_login admin guess) == 401 ]]
	done
	start_hub second
	[[ $(try_login admin "$PASSWORD") == 429 ]]
	sql "UPDATE logins SET since = since - 60000"
	log_in
}

@test "a foreign name or a form cannot reach a hub on loopback" {
	start_hub hub
	[[ $(http / --header 'Host: rebound.test') == 421 ]]
	[[ $(http / --header 'Host: 127.0.0.1.rebound.test') == 421 ]]
	[[ $(http / --header 'Host: localhost:1') == 200 ]]
	grep -qi "^content-security-policy: default-src 'none'" "$WORK/headers"
	[[ $(http /api/login --data "{\"user\":\"admin\",\"password\":\"$PASSWORD\"}") == 415 ]]
}

@test "beyond loopback it needs TLS, and with TLS it serves" {
	run -1 timeout 20 paddock-hub --listen 0.0.0.0:0
	[[ $output == *'needs --tls-cert'* ]]
	openssl req -x509 -newkey ed25519 -nodes -subj /CN=hub -addext subjectAltName=IP:127.0.0.1 \
		-keyout "$WORK/tls.key" -out "$WORK/tls.crt" 2>/dev/null
	run -1 timeout 20 paddock-hub --listen 127.0.0.1:0 --tls-cert "$WORK/tls.crt" --tls-key "$WORK/tls.crt"
	start_hub hub --tls-cert "$WORK/tls.crt" --tls-key "$WORK/tls.key"
	[[ $(try_login admin "$PASSWORD" --cacert "$WORK/tls.crt" --header 'Host: hub.test') == 200 ]]
	grep -qi '^set-cookie: __Host-.*; Secure' "$WORK/headers"
	[[ $(one_request | post "$(paddock-hub add-host a)" --cacert "$WORK/tls.crt") == 200 ]]
	[[ $(URL=${URL/https/http} http /) == 000 ]]
}

@test "a token speaks only for its host, until it is replaced or revoked" {
	start_with_host
	paddock-hub add-host other
	[[ $(event 0 approval '{}' '{device: {hostname: "other"}}' | fleet chain | otlp | post "$TOKEN") == 200 ]]
	[[ $(sql "SELECT host FROM events") == laptop ]]
	run -1 grep "$TOKEN" "$WORK"/hub.db*
	next=$(paddock-hub add-host laptop)
	[[ $(one_request | post "$TOKEN") == 401 && $(one_request | post "$next") == 200 ]]
	paddock-hub revoke-host laptop
	[[ $(one_request | post "$next") == 401 && $(one_request | post '') == 401 ]]
}

@test "requests beyond a limit are refused, and those within it are taken" {
	start_with_host
	padded() { echo '{}' && head -c $(($1 - 3)) /dev/zero | tr '\0' ' '; }
	nested() { jq -nc "reduce range($1 - 1) as \$i ([]; [.]) | {a: .}"; }
	zipped=(--header 'Content-Encoding: gzip')
	[[ $(padded $((4 << 20)) | post "$TOKEN") == 200 ]]
	[[ $(padded $(((4 << 20) + 1)) | post "$TOKEN") == 413 ]]
	[[ $(padded $((16 << 20)) | gzip -1 | post "$TOKEN" "${zipped[@]}") == 200 ]]
	padded $((17 << 20)) | gzip >"$WORK/part"
	[[ $(for _ in {1..100}; do cat "$WORK/part"; done | post "$TOKEN" "${zipped[@]}") == 413 ]]
	[[ $(head -c 100 "$WORK/part" | post "$TOKEN" "${zipped[@]}") == 400 ]]
	[[ $(nested 63 | post "$TOKEN") == 200 && $(nested 64 | post "$TOKEN") == 400 ]]
	[[ $(jq -nc '{a: [range(500000) | 0]}' | post "$TOKEN") == 413 ]]
	[[ $(seq 10000 | otlp | post "$TOKEN") == 200 && $(seq 10001 | otlp | post "$TOKEN") == 413 ]]
	[[ $(echo '{} x' | post "$TOKEN") == 400 ]]
	[[ $(echo '{}' | post "$TOKEN" --header 'Transfer-Encoding: chunked') == 411 ]]
	(($(awk '/VmHWM/ { print $2 }' "/proc/$(<"$WORK/hub.pid")/status") < 400000))
}

@test "a host that holds too much of the hub's memory waits, and the others do not" {
	start_with_host
	for _ in {1..24}; do
		exec {stalled}<>"/dev/tcp/127.0.0.1/${URL##*:}"
		printf '%s\r\n' 'POST /v1/logs HTTP/1.1' 'Host: localhost' "Authorization: Bearer $TOKEN" \
			'Content-Type: application/json' 'Content-Length: 4194304' '' >&"$stalled"
	done
	answers() { [[ $(one_request | post "$2") == "$1" ]]; }
	eventually answers 503 "$TOKEN"
	answers 200 "$(paddock-hub add-host other)"
	exec {stalled}>&-
	eventually answers 200 "$TOKEN"
}

@test "what is no record is a partial success, and a later format is kept by its host" {
	start_with_host
	{ event 0 approval '{}' && event 0 BYTE '{}'; } | fleet chain >"$WORK/log"
	[[ $(cat "$WORK/log" <(echo junk) | otlp | sed 's/BYTE/\xff/g' | post "$TOKEN") == 200 ]]
	[[ $(jq -r .partialSuccess.rejectedLogRecords "$WORK/body") == 2 ]]
	[[ $(sql "SELECT operation FROM events") == approval ]]
	[[ $(sed 's/"format":1/"format":2/' "$WORK/log" | otlp | post "$TOKEN") == 503 ]]
}

@test "the real exporter delivers a real log, once" {
	start_with_host
	mkdir "$WORK"/{first,again}
	sample-log "$WORK/first"
	log_in
	for state in first again; do
		export_log "$WORK/first/log" "$TOKEN" "$WORK/$state"
		[[ $(page /api/hosts '.hosts[] | [.state, .fault, .lost]') == '["stopped","",3]' ]]
		page /api/sandboxes '[.sandboxes[] | .violations + .lost] | add' >>"$WORK/totals"
	done
	[[ $(as_reader '/api/export?format=json') == 200 ]]
	[[ $(uniq "$WORK/totals") == "$(jq -s 'map(.event.unmapped.violations) | add' "$WORK/body")" ]]
	[[ $(page '/api/events?credential=1' '.events[].target') == */.ssh/id_ed25519 ]]
	policy=$(page /api/sandboxes '.sandboxes[0].policy')
	page "/api/policy?host=laptop&hash=$policy" '.parts[].rules | fromjson[].text' | grep -q '\.ssh'
}

@test "the real exporter waits out a database's crash, and halts on a revoked token" {
	start_postgres
	start_with_host
	sample-log "$WORK"
	halted() { [[ $(jq .halted "$WORK/otlp.cursor") == "$1" ]]; }
	kill_postgres
	run -1 export_log "$WORK/log" "$TOKEN" "$WORK"
	[[ $output == *'answered 503'* ]]
	halted 0
	start_postgres
	paddock-hub revoke-host laptop
	run -1 export_log "$WORK/log" "$TOKEN" "$WORK"
	[[ $output == *'answered 401: no host has this token'* ]]
	halted 1
	export_log "$WORK/log" "$(paddock-hub add-host laptop)" "$WORK"
	[[ $(sql "SELECT (SELECT count(*) FROM events) + count(*) FROM receipts") == "$(cat "$WORK"/log/* | wc -l)" ]]
}

pages_tell_the_story() {
	start_hub hub
	log_in
	tell_story
	[[ $(page /api/hosts '[.hosts[] | .name + ":" + .state] | join(" ")') == \
		'drifter:auditing laptop:enforcing quiet:silent stopped:stopped trial:auditing unused:new wiped:enforcing' ]]
	[[ $(page /api/hosts '[.hosts[] | select(.drifted == 1 or .fault != "").name]') == '["drifter","wiped"]' ]]
	[[ $(page '/api/overview?range=7d' '[.credentials[0].count, .rules[0].value, .users[0].count]') == '[7,"Read(.env)",51]' ]]
	[[ $(page '/api/events?user=dev&q=ENV' '[.events[].count]') == '[40]' ]]
	[[ $(page '/api/events?q=%ff%27' .events) == '[]' ]]
	[[ $(page '/api/sandboxes?host=trial' '[.sandboxes[].mode]') == '["audit"]' ]]
	[[ $(page '/api/sandboxes?user=dev' '[.sandboxes[].command]') == '["claude --resume"]' ]]
	[[ $(page '/api/sandbox?host=laptop&id=3fa9c2d41b07' '.sandbox | [.violations, .lost]') == '[51,5]' ]]
	[[ $(page '/api/policy?host=laptop&hash=5f2b9c41' '.parts[0].rules | fromjson[1].text') == "$MARKUP" ]]
	[[ $(page '/api/event?id=1' .event.line) == "$(sed -n 2p "$WORK/laptop.log")" ]]
	[[ $(as_reader '/api/export?format=csv&operation=exec') == 200 ]]
	grep -F ',"'\''=HYPERLINK(""x"",""y"")",' "$WORK/body"
}

@test "SQLite: the pages tell the story" {
	pages_tell_the_story
}

@test "PostgreSQL: the pages tell the story, and the store passes its tests" {
	start_postgres
	pages_tell_the_story
	stop_hubs
	HUB_TEST_POSTGRES=$PADDOCK_HUB_DATABASE "$BUILD/tests/unit/hub_store_test"
}

@test "SQLite: killing the hub under load loses and doubles nothing" {
	start_hub hub
	fleet send "$PADDOCK_HUB_DATABASE" 20 40 50 "$URL" >"$WORK/sent" 3>&- &
	sender=$!
	eventually has_stored 2000
	stop_hub hub KILL
	start_hub hub --listen "${URL#*//}"
	wait "$sender"
	run -1 grep ' 0 retries' "$WORK/sent"
	holds_exactly 16000
	log_in
	[[ $(as_reader '/api/export?format=json') == 200 && $(sort "$WORK/body" | uniq --unique | wc -l) == 16000 ]]
}

@test "PostgreSQL: two hubs share a login, and killing one and the server loses and doubles nothing" {
	start_postgres
	start_hub first
	log_in
	first=$URL
	start_hub second
	[[ $(page /api/session .user) == admin ]]
	fleet send "$PADDOCK_HUB_DATABASE" 20 40 50 "$first" "$URL" 3>&- &
	sender=$!
	eventually has_stored 2000
	stop_hub first KILL
	eventually has_stored 4000
	kill_postgres
	[[ $(http /health) == 503 ]]
	grep -qi '^retry-after:' "$WORK/headers"
	start_postgres
	wait "$sender"
	holds_exactly 16000
	[[ $(http /health) == 200 ]]
}

@test "a database of schema 1 still opens, and one of a later release is refused" {
	sqlite3 "$PADDOCK_HUB_DATABASE" <"$HUB_TESTS/schema-1.sql"
	paddock-hub --database "$WORK/fresh.db" add-host a
	start_hub hub --retention 36500
	diff <(sql .schema | sort) <(sqlite3 "$WORK/fresh.db" .schema | sort)
	log_in
	[[ $(page '/api/events?credential=1' '.events[].count') == 7 ]]
	sql "INSERT INTO migrations VALUES (999)"
	run -1 paddock-hub add-host a
	[[ $output == *'schema 999'*'upgrade paddock-hub'* ]]
}

@test "--retention deletes what is older" {
	start_hub hub
	report_as laptop < <(event 3000 approval '{}' && event 1000 approval '{}')
	start_hub short --retention 1
	one_is_left() { [[ $(sql "SELECT id FROM events") == 2 ]]; }
	eventually one_is_left
}

@test "the dashboard works in a browser" {
	start_hub empty --database "$WORK/empty.db"
	export EMPTY_URL=$URL EMPTY_PASSWORD=$PASSWORD EMPTY_DATABASE=$WORK/empty.db
	start_hub hub
	tell_story
	event 0 approval '{}' '{message: "just now"}' | fleet chain "$(tail -n 1 "$WORK/laptop.log")" | otlp >"$WORK/next"
	MARKUP=$MARKUP NEXT_REQUEST=$WORK/next TOKEN=$(paddock-hub add-host laptop) node "$HUB_TESTS/browser.js"
}
