# paddock-export against a mock collector, nginx, rsyslog and Prometheus, all on sockets made here.

PATH=$PATH:/usr/sbin

setup() {
	# As root the exporter becomes nobody, who has to reach sockets and certificates.
	world=$(mktemp -d /tmp/paddock-export-XXXXXX)
	chmod 755 "$world"
	cd "$world" || return
	sample-log .
	started=()
}

teardown() {
	kill "${started[@]}" 2>/dev/null || true
	wait "${started[@]}" 2>/dev/null || true
	tail -n 5 ./*.out || true
	rm -rf "$world"
}

start() {
	"$@" </dev/null &>>"$1.out" 3>&- &
	last=$!
	started+=("$last")
}

stop() {
	kill -s "${2:-TERM}" "$1"
	wait "$1" || true
}

eventually() {
	for _ in {1..400}; do
		! "$@" || return 0
		sleep 0.05
	done
	return 1
}

start_collector() {
	start mock-collector . "$@"
	eventually test -s port
	port=$(<port)
}

free_port() {
	start_collector
	stop "$last"
	rm port
}

# Usage: configure KEY VALUE...
configure() {
	printf '"%s": "%s"\n' "$@" | paste -sd , | sed 's/.*/{&}/' >config.json
}

EXPORT=(paddock-export --config config.json --log log --state . --counters counters)

lines_in() {
	zcat "$@" | jq -r '.resourceLogs[].scopeLogs[].logRecords[].body.stringValue'
}

logged() {
	paddock events --log log --json --all
}

is_sent() {
	[[ $(jq .sequence "$1.cursor") -eq $(logged | tail -n 1 | jq .unmapped.log.sequence) ]]
}

make_certificate() {
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj "/CN=$1" \
		-addext "subjectAltName=${2:-IP:127.0.0.1}" -keyout "$1.key" -out "$1.pem" 2>/dev/null
	chmod 644 "$1.pem"
}

@test "OTLP carries each line exactly, once, with the token" {
	start_collector
	(umask 077 && echo made-up-token >token)
	configure otlpEndpoint "http://127.0.0.1:$port" otlpTokenFile token
	"${EXPORT[@]}" otlp --once
	"${EXPORT[@]}" otlp --once
	LOG_BYTES=8000000 sample-log . 2500
	"${EXPORT[@]}" otlp --once
	lines_in ./*.gz | cmp - <(logged)
	for header in 'POST /v1/logs HTTP/1.1' 'Authorization: Bearer made-up-token' \
		'Content-Type: application/json' 'Content-Encoding: gzip'; do
		grep -qx "$header"$'\r' 001.head
	done
	zcat 001.gz | jq -en 'input.resourceLogs[0] | any(.resource.attributes[]; .key == "host.name") and
		all(.scopeLogs[0].logRecords[]; (.body.stringValue | fromjson) as $event |
			(.attributes | from_entries) as $has | .severityNumber > 0 and
			.timeUnixNano == "\($event.time)000000" and
			$has["paddock.log.hash"].stringValue == $event.unmapped.log.hash and
			$has["paddock.log.sequence"].intValue == "\($event.unmapped.log.sequence)")'
}

@test "OTLP is retried after a lost answer, 503 and 429, not before Retry-After" {
	start_collector drop '503||{}' '429|Retry-After: 3|{}'
	configure otlpEndpoint "http://127.0.0.1:$port"
	start "${EXPORT[@]}" otlp
	eventually test -e 004.gz
	eventually is_sent otlp
	for request in 001 002 003 004; do lines_in $request.gz | cmp - <(logged); done
	(($(stat -c %Y 004.gz) - $(stat -c %Y 003.gz) >= 3))
	sample-log . 5
	eventually is_sent otlp
	lines_in 00[4-9].gz | cmp - <(logged)
}

@test "OTLP is retried after 502 and 504" {
	start_collector '502||' '504||'
	configure otlpEndpoint "http://127.0.0.1:$port"
	start "${EXPORT[@]}" otlp
	eventually test -e 003.gz
	eventually is_sent otlp
	lines_in 003.gz | cmp - <(logged)
}

@test "after any other refusal OTLP halts, sends nothing more, and loses nothing" {
	refusals=(401 403 404 408 415 500 501 307)
	start_collector "${refusals[@]/%/|Retry-After: 1|{\"message\": \"not you\"\}}"
	configure otlpEndpoint "http://127.0.0.1:$port"
	requests=0
	for refusal in "${refusals[@]}"; do
		start "${EXPORT[@]}" otlp
		eventually grep -q "halted.*answered $refusal: not you" paddock-export.out
		# Longer than a retry would take, with a reason to send.
		[[ $refusal != 500 ]] || { sample-log . 5 && sleep 1.5; }
		kill -0 "$last"
		stop "$last"
		[[ $(jq -c '[.sequence, .rejected, .halted]' otlp.cursor) == '[0,0,1]' ]]
		[[ $(find . -name '*.head' | wc -l) -eq $((++requests)) ]]
	done
	"${EXPORT[@]}" otlp --once
	lines_in 009.gz | cmp - <(logged)
	[[ $(jq .halted otlp.cursor) -eq 0 ]]
}

@test "a receiver that calls every request bad does not use up the log" {
	start_collector '400||' '400||' '400||'
	configure otlpEndpoint "http://127.0.0.1:$port"
	sample-log . 4000
	run "${EXPORT[@]}" otlp --once
	dropped=$(lines_in 00[12].gz | wc -l)
	[[ $status -eq 1 && ! -e 004.head ]]
	[[ $(jq -c '[.sequence, .rejected, .halted]' otlp.cursor) == "[$dropped,$dropped,1]" ]]
}

@test "OTLP drops and counts only what the receiver rejects" {
	start_collector '413||{}' '400||{}' \
		'200||{"partialSuccess": {"rejectedLogRecords": "3", "errorMessage": "too old"}}'
	configure otlpEndpoint "http://127.0.0.1:$port/custom"
	run "${EXPORT[@]}" otlp --once
	[[ $status -eq 0 && $output == *'answered 400'*'3 of records'*'too old'* ]]
	lines_in 00[2-9].gz | cmp - <(logged)
	[[ $(jq .rejected otlp.cursor) -eq $(($(lines_in 002.gz | wc -l) + 3)) ]]
	grep -q '^POST /custom ' 001.head
}

@test "records that aged out are counted, and a rewritten log is sent again" {
	start_collector
	configure otlpEndpoint "http://127.0.0.1:$port"
	"${EXPORT[@]}" otlp --once
	rm ./*.gz counters
	sed -i '70,$d' log/*
	sample-log . 50
	"${EXPORT[@]}" otlp --once
	lines_in ./*.gz | cmp - <(logged)
	sent=$(jq .sequence otlp.cursor)
	LOG_BYTES=100000 sample-log . 1000
	"${EXPORT[@]}" otlp --once
	oldest=$(logged | jq -s '.[0].unmapped.log.sequence')
	((oldest > sent + 1 && $(jq .skipped otlp.cursor) == oldest - sent - 1))
}

@test "OTLP over TLS needs a certificate that is trusted and names the host" {
	free_port
	front=$port
	start_collector
	make_certificate good
	make_certificate misnamed DNS:other.test
	for name in misnamed good; do
		cat >nginx.conf <<-EOF
			daemon off; master_process off; pid nginx.pid; events {}
			http {
				access_log off;
				$(printf '%s_temp_path .; ' client_body proxy fastcgi uwsgi scgi)
				server {
					listen 127.0.0.1:$front ssl; ssl_protocols TLSv1.2 TLSv1.3;
					ssl_certificate $name.pem; ssl_certificate_key $name.key;
					location / { proxy_pass http://127.0.0.1:$port; }
				}
			}
		EOF
		start nginx -p "$world" -c nginx.conf -e stderr
		eventually test -s nginx.pid
		configure otlpEndpoint "https://127.0.0.1:$front"
		run "${EXPORT[@]}" otlp --once
		[[ $status -eq 1 && $output == *certificate* && ! -e 001.head ]]
		configure otlpEndpoint "https://127.0.0.1:$front" exportCaFile "$world/$name.pem"
		run "${EXPORT[@]}" otlp --once
		[[ $name == good || ($status -eq 1 && $output == *name* && ! -e 001.head) ]]
		stop "$last"
	done
	lines_in 001.gz | cmp - <(logged)
}

@test "a bad address or token is refused with its reason" {
	start_collector
	echo made-up >open-token
	chmod 644 open-token
	(umask 077 && printf 'made-up\nX-Header: 1\n' >two-lines)
	while IFS='|' read -r output_name options reason; do
		read -ra words <<<"$options"
		configure "${words[@]}"
		run "${EXPORT[@]}" "$output_name" --once
		[[ $status -eq 1 && $output == *"$reason"* && ! -e 001.head ]]
	done <<-EOF
		otlp|otlpEndpoint ftp://127.0.0.1:$port|must be an https:// URL
		otlp|otlpEndpoint http://127.0.0.1:$port otlpTokenFile open-token|chmod 600
		otlp|otlpEndpoint http://127.0.0.1:$port otlpTokenFile two-lines|the token alone
		syslog|syslogAddress udp://127.0.0.1:$port|must be tls://HOST:PORT
		journal|journalSocket socket|not the absolute path
		journal|otlpEndpoint http://127.0.0.1:$port|gives no address
		metrics|metricsAddress 127.0.0.1:$port|Address already in use
		metrics|metricsAddress $port|must be like
	EOF
}

# Usage: start_rsyslog INPUT
start_rsyslog() {
	cat >rsyslog.conf <<-EOF
		global(workDirectory="$world" processInternalMessages="on" defaultNetstreamDriverCAFile="$world/good.pem"
			defaultNetstreamDriverCertFile="$world/good.pem" defaultNetstreamDriverKeyFile="$world/good.key")
		$1
		template(name="fields" type="string" string="%protocol-version% %pri-text% %timereported:::date-unixtimestamp% %hostname% %msgid% %structured-data%\t%msg%\n")
		if \$app-name == "paddock" then action(type="omfile" file="$world/received" template="fields")
	EOF
	start rsyslogd -n -f rsyslog.conf -i "$world/rsyslog.pid"
	rsyslog=$last
	eventually test -s rsyslog.pid
}

rsyslog_has_all() {
	cut -f 2 received 2>/dev/null | cmp --silent - <(logged)
}

@test "rsyslog reads every header field, and gets all records across its restart" {
	free_port
	make_certificate good
	input='module(load="imtcp") input(type="imtcp" address="127.0.0.1" port="'$port'")'
	configure syslogAddress "tcp://127.0.0.1:$port"
	start_rsyslog "$input"
	start "${EXPORT[@]}" syslog
	eventually rsyslog_has_all
	stop "$rsyslog"
	sample-log . 1500
	eventually grep -q 'records wait in the log' paddock-export.out
	start_rsyslog "$input"
	eventually rsyslog_has_all
	cut -f 1 received | diff - <(logged | jq -r '"1 authpriv.\(
		[0, "info", "notice", "warning", "err"][.severity_id]) \(.time / 1000 | floor) \(
		.device.hostname // .device.name) \(.unmapped.operation) [meta sequenceId=\"\(
		.unmapped.log.sequence)\"]"')
}

@test "rsyslog gets records over TLS, and over a local socket" {
	free_port
	make_certificate good
	start_rsyslog 'module(load="imtcp" streamDriver.name="gtls" streamDriver.mode="1"
			streamDriver.authMode="anon") input(type="imtcp" address="127.0.0.1" port="'"$port"'")
		module(load="imuxsock" sysSock.use="off")
		input(type="imuxsock" socket="'"$world"'/socket" useSpecialParser="off" parseHostname="on")'
	configure syslogAddress "tls://127.0.0.1:$port"
	run "${EXPORT[@]}" syslog --once
	[[ $status -eq 1 && $output == *certificate* ]]
	configure syslogAddress "tls://127.0.0.1:$port" exportCaFile "$world/good.pem"
	"${EXPORT[@]}" syslog --once
	eventually rsyslog_has_all
	sample-log . 100
	configure syslogAddress "$world/socket"
	"${EXPORT[@]}" syslog --once
	eventually rsyslog_has_all
}

prometheus_says() {
	[[ $(curl -s --noproxy '*' "http://127.0.0.1:$port/api/v1/query" --data-urlencode "query=$1" |
		jq -r '.data.result[0].value[1]') == "$2" ]]
}

@test "Prometheus scrapes every metric that the alerts use" {
	rules=$BATS_TEST_DIRNAME/../../packaging/prometheus/paddock.rules.yml
	free_port
	metrics=127.0.0.1:$port
	free_port
	configure metricsAddress "$metrics" journalSocket "$world/none"
	start "${EXPORT[@]}" metrics
	cat >prometheus.yml <<-EOF
		rule_files: ['$rules']
		scrape_configs:
		  - {job_name: paddock, scrape_interval: 1s, static_configs: [{targets: ['$metrics']}]}
	EOF
	start prometheus --config.file prometheus.yml --storage.tsdb.path data \
		--web.listen-address "127.0.0.1:$port"
	eventually prometheus_says 'paddock_export_backlog_records{output="journal"}' "$(logged | wc -l)"
	prometheus_says 'sum(paddock_violations_total) + sum(paddock_violations_undescribed_total)' \
		"$(logged | jq -s 'map(.unmapped.violations // 0) | add')"
	prometheus_says paddock_events_lost_total 3
	while read -r name; do
		prometheus_says "count($name)" 1
	done < <(grep -o 'paddock_[a-z_]*' "$rules")
	curl -s --noproxy '*' "http://$metrics/metrics" | promtool check metrics
}

@test "the alerts pass promtool" {
	promtool check rules "$BATS_TEST_DIRNAME/../../packaging/prometheus/paddock.rules.yml"
	promtool test rules "$BATS_TEST_DIRNAME/../fixtures/alerts.yml"
}
