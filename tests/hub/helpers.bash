# Starts hubs and PostgreSQL servers, on loopback and a private socket. Keeps its files in $WORK.

HUB_TESTS=$(realpath "${BASH_SOURCE[0]%/*}")
export HUB_TESTS BUILD=${BUILD:-$HUB_TESTS/../../build}
export PATH=$BUILD:$BUILD/tests/hub:$BUILD/tests/tools:$PATH no_proxy='*'

eventually() { # COMMAND...
	local deadline=$((SECONDS + 60))
	until "$@"; do
		((SECONDS < deadline)) || ! echo "gave up on: $*" >&2 || return
		sleep 0.05
	done
}

has_ended() {
	! grep -qsE '^State:\s+[^Z[:space:]]' "/proc/$1/task"/*/status
}

hub_has_settled() {
	grep -qs 'dashboard is at' "$WORK/$1.out" || has_ended "$(<"$WORK/$1.pid")"
}

# Usage: start_hub NAME [OPTION]...
# Serves $PADDOCK_HUB_DATABASE on a free port. Sets URL and, on a first start, PASSWORD.
start_hub() {
	local name=$1
	rm -f "$WORK/$name.out"
	paddock-hub --listen 127.0.0.1:0 "${@:2}" </dev/null &>"$WORK/$name.out" 3>&- &
	echo $! >"$WORK/$name.pid"
	disown $!
	eventually hub_has_settled "$name"
	URL=$(sed -n 's/^The dashboard is at //p' "$WORK/$name.out")
	PASSWORD=$(sed -n 's/.* with the password //p' "$WORK/$name.out" | grep . || echo "${PASSWORD:-}")
	export URL PASSWORD
	[[ $URL ]] || ! cat "$WORK/$name.out" >&2
}

stop_hub() { # NAME [SIGNAL]
	local pid
	pid=$(<"$WORK/$1.pid")
	rm "$WORK/$1.pid"
	has_ended "$pid" || kill -s "${2:-TERM}" "$pid"
	eventually has_ended "$pid"
}

# PostgreSQL refuses to run as root.
postgres_tool() {
	local folders=(/usr/lib/postgresql/*/bin) as=()
	((EUID != 0)) || as=(setpriv --reuid nobody --regid nogroup --clear-groups)
	PATH=${folders[-1]}:$PATH env --chdir / "${as[@]}" "$@" 3>&-
}

# Makes a cluster unless $CLUSTER names one, starts it, and points the hub at it.
start_postgres() {
	if [[ ! ${CLUSTER:-} ]]; then
		CLUSTER=$(mktemp -d -p /var/tmp paddock-postgres.XXXXXX)
		((EUID != 0)) || chown nobody "$CLUSTER"
		postgres_tool initdb --no-sync --auth trust --username hub --encoding UTF8 \
			--locale C.UTF-8 "$CLUSTER/data" >/dev/null
	fi
	export CLUSTER PADDOCK_HUB_DATABASE="postgresql://hub@/postgres?host=$CLUSTER"
	postgres_tool pg_ctl start --silent --timeout 300 --pgdata "$CLUSTER/data" \
		--log "$CLUSTER/log" --options "-k $CLUSTER -c listen_addresses= ${POSTGRES_OPTIONS:-}"
}

# Ends the server and all its processes as a crash would.
kill_postgres() {
	local pid pids
	pid=$(head -n 1 "$CLUSTER/data/postmaster.pid")
	kill -STOP "$pid"
	mapfile -t pids < <(echo "$pid" && pgrep --parent "$pid")
	kill -KILL "${pids[@]}"
	for pid in "${pids[@]}"; do
		eventually has_ended "$pid"
	done
	# Its id stays taken until something reaps it, which would look like a running server.
	rm "$CLUSTER/data/postmaster.pid" "$CLUSTER"/.s.PGSQL.*.lock
}

stop_hubs() {
	local file
	for file in "$WORK"/*.pid; do
		[[ ! -e $file ]] || stop_hub "$(basename "$file" .pid)"
	done
}

remove_postgres() {
	[[ ${CLUSTER:-} ]] || return 0
	postgres_tool pg_ctl stop --silent --mode immediate --pgdata "$CLUSTER/data" || true
	rm -rf "$CLUSTER"
	CLUSTER=
}

sql() {
	if [[ $PADDOCK_HUB_DATABASE == postgresql:* ]]; then
		psql --no-psqlrc --quiet --tuples-only --no-align "$PADDOCK_HUB_DATABASE" --command "$1"
	else
		sqlite3 -cmd '.timeout 30000' -list -noheader "$PADDOCK_HUB_DATABASE" "$1"
	fi
}

# Prints the status. The body goes to $WORK/body and the headers to $WORK/headers.
http() { # PATH [CURL OPTION]...
	curl --disable --silent --max-time 60 --output "$WORK/body" --dump-header "$WORK/headers" \
		--write-out '%{http_code}' "${@:2}" "$URL$1"
}

try_login() { # USER PASSWORD [CURL OPTION]...
	http /api/login --header 'Content-Type: application/json' --cookie-jar "$WORK/cookies" \
		--data "{\"user\":\"$1\",\"password\":\"$2\"}" "${@:3}"
}

log_in() {
	[[ $(try_login admin "$PASSWORD") == 200 ]] &&
		echo "Paddock-Key: $(jq -r .key "$WORK/body")" >"$WORK/key"
}

as_reader() { # PATH [CURL OPTION]...
	http "$@" --cookie "$WORK/cookies" --header "@$WORK/key"
}

# Prints what the jq filter makes of a page, which must answer 200.
page() { # PATH FILTER
	[[ $(as_reader "$1") == 200 ]] && jq --raw-output --compact-output "$2" "$WORK/body"
}

post() { # TOKEN [CURL OPTION]...
	http /v1/logs --header "Authorization: Bearer $1" --header 'Content-Type: application/json' \
		--data-binary @- "${@:2}"
}

# Wraps the lines on stdin in an OTLP request.
otlp() {
	jq --raw-input --null-input --compact-output \
		'{resourceLogs: [{scopeLogs: [{logRecords: [inputs | {body: {stringValue: .}}]}]}]}'
}

# After `fleet send`: every event is there once, and the counts kept along the way agree.
holds_exactly() { # EVENTS
	local found
	found=$(sql "SELECT count(*), count(DISTINCT hash), (SELECT sum(sequence) FROM hosts),
		(SELECT sum(violations + 1) FROM sandboxes),
		(SELECT sum(count) FROM tallies WHERE span = 86400000 AND dimension = 5) +
		(SELECT count(*) FROM sandboxes) FROM events")
	echo "events|distinct|by chain heads|by sandboxes|by tallies: $found"
	[[ $found == "$1|$1|$1|$1|$1" ]]
}

# Ships a host's log to $URL with the real exporter.
export_log() { # LOG_FOLDER TOKEN STATE_FOLDER
	(umask 077 && echo "$2" >"$WORK/token")
	jq -n --arg url "$URL" --arg file "$WORK/token" '{otlpEndpoint: $url, otlpTokenFile: $file}' \
		>"$WORK/paddock.json"
	timeout 60 paddock-export otlp --config "$WORK/paddock.json" --log "$1" --state "$3" --once
}
