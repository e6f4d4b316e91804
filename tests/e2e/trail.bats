#!/usr/bin/env bats
# The audit trail, from real refusals. tests/unit/ has the formats and the ways to damage a log.

load helpers
load mock-network

LOG=/var/lib/paddock/audit/log
CONFIG=/etc/paddock/paddock.json
DENY='{"permissions": {"deny": ["Read(.env)", "Bash(git push *)", "Bash(cat --password *)"]}}'

setup_file() {
	make_user ann
	make_user bob
	make_project ann
	stop_daemon
	rm -rf /var/lib/paddock/audit /run/paddock/counters
	mkdir -p /etc/paddock "$LOG"
	chmod 700 "${LOG%/log}"
	mount -t tmpfs -o size=32m,mode=755 tmpfs "$LOG"
	echo '{"logMegabytesPerSandbox": 1}' >$CONFIG
	start_daemon
}

teardown_file() {
	stop_daemon
	umount --lazy "$LOG"
	rm -rf $CONFIG /var/lib/paddock/audit /run/paddock/counters
}

setup() {
	cd /project || return
	rm -f events id go went
}

# Runs a script as ann. It leaves its sandbox's id in ./id, and can wait for ./go with `await`.
confined() {
	as_user ann paddock run --settings "$DENY" --events events -- sh -c "
		await() { until [ -e go ]; do sleep 0.05; done; }
		echo \$PADDOCK_SANDBOX >id; $1" 3>&-
}

has_ended() {
	paddock events --json --sandbox "$1" | grep -q '"operation":"sandbox-end"'
}

# Sets `delivered` (violations that have a record), `lost` and `total` (as the kernel counted).
take_sums() {
	read -r delivered lost total < <(jq -rs '[(map(select(.unmapped.rule) | .count // 1) | add // 0),
		(map(select(.unmapped.operation == "events-lost").count) | add // 0),
		(map(.unmapped.violations // empty) | add // 0)] | join(" ")')
}

read_sums() {
	wait_until has_ended "$1"
	take_sums < <(paddock events --json --sandbox "$1")
}

@test "a run is logged from start to end, with its policy, ancestry and no secret" {
	confined 'sh -c "cat ~/.ssh/id_ed25519; :"; cat README.md; git status
		cat --password hunter2; API_TOKEN=hunter3 true'
	id=$(<id)
	read_sums "$id"
	[[ "$delivered $lost $total" == '2 0 2' ]]
	paddock events --json --all --sandbox "$id" >/scratch/records
	run jq -cs '[.[].unmapped.operation] | reduce .[] as $o ([]; . - [$o] + [$o])' /scratch/records
	[[ $output == '["policy","sandbox-start","read","exec","sandbox-end"]' ]]
	jq -es 'any(.[].unmapped.policy.rules[]?; .text == "Read(.env)" and .scope == "flag")' \
		/scratch/records
	run jq -r 'select(.unmapped.credential) | [.actor.process | recurse(.parent_process; .).name]
		| join(" ")' /scratch/records
	[[ $output == 'cat sh sh paddock' ]]
	grep -q '"cmd_line":"/usr/bin/cat --password \*\*\*"' events
	run grep -r hunter "$LOG" events
	[[ $status -eq 1 ]]
	paddock verify
}

@test "users see their own events and no others, and cannot read the files" {
	confined 'cat .env' || true
	(cd /home/bob/other-project && as_user bob paddock run -- cat ../.aws/credentials) || true
	run as_user ann paddock events
	[[ $status -eq 0 && $output == *'refused read /project/.env'*'Read(.env)'* ]]
	[[ $output != *bob* && $output != *daemon* ]]
	run as_user bob paddock events --json --all --sandbox "$(<id)"
	[[ $status -eq 0 && -z $output ]]
	run as_user bob paddock events --since 10m
	[[ $output == *'refused read /home/bob/.aws/credentials'* && $output != *ann* ]]
	run as_user bob paddock events --log "$LOG"
	[[ $status -eq 1 && $output == *'Permission denied'* ]]
	run paddock run -- sh -c "cat $LOG/*"
	[[ $status -ne 0 && $output != *'"time"'* ]]
}

@test "a refused look-up counts like any refusal, and has its ancestry" {
	mkdir -p "$MOCK"
	make_mock_link
	start_mock_dns --cache-size=0
	confined 'getent hosts unlisted.example.test; cat .env' || true
	stop_mock_network
	read_sums "$(<id)"
	((delivered >= 2 && delivered == total && lost == 0))
	jq -es 'any(.query.hostname == "unlisted.example.test" and
		.actor.process.parent_process.name == "sh")' events
}

@test "an approval is logged under its sandbox and user" {
	confined await &
	wait_until test -s id
	as_user ann paddock approve --sandbox "$(<id)" Granted.Example.test
	touch go
	wait $!
	paddock events --json --sandbox "$(<id)" | jq -es 'map(select(.unmapped.operation == "approval")
		| [.unmapped.target, .actor.user.name]) == [["granted.example.test", "ann"]]'
}

@test "repeats are folded, and the summary counts them all" {
	run confined 'flood /home/ann 3000 1'
	[[ $output == 3000$'\n''paddock: refused 3000 operations'* ]]
	read_sums "$(<id)"
	[[ "$delivered $lost $total" == '3000 0 3000' && $(wc -l <events) -lt 100 ]]
}

@test "a flood is counted exactly, and costs another sandbox no event" {
	confined 'await; flood /home/ann 12000 >went' &
	wait_until test -s id
	noisy=$(<id)
	as_user ann paddock run --settings "$DENY" -- sh -c 'printenv PADDOCK_SANDBOX >quiet
		until [ -s went ]; do sleep 0.2; done; flood /home/ann 50 >quiet-went' 3>&- &
	wait_until test -s quiet
	kill -STOP "$(<"$DAEMON_PID_FILE")"
	touch go
	wait_until test -s quiet-went || true
	kill -CONT "$(<"$DAEMON_PID_FILE")"
	wait
	[[ $(<went) -eq 12000 && $(<quiet-went) -eq 50 ]]
	read_sums "$noisy"
	((delivered > 0 && delivered < 1000 && delivered + lost == 12000 && total == 12000))
	take_sums <events
	((delivered > 1000 && lost > 0 && delivered + lost == 12000))
	read_sums "$(<quiet)"
	[[ "$delivered $lost $total" == '50 0 50' ]]
}

@test "a reader that follows gets new events, and one that stalls holds nothing up" {
	mkfifo /scratch/stalled
	exec {stalled}<>/scratch/stalled
	as_user ann timeout 60 paddock events --json >/scratch/stalled 3>&- {stalled}>&- &
	setpriv --reuid ann --regid ann --clear-groups paddock events --follow --since 1s \
		>/scratch/followed 3>&- {stalled}>&- &
	follower=$!
	confined 'touch /home/ann/followed' || true
	wait_until grep -q 'refused create /home/ann/followed' /scratch/followed
	kill "$follower"
	exec {stalled}>&-
	wait || true
}

@test "a user reads in eight places at most, which costs others nothing" {
	confined true
	readers=()
	for reader in {1..8}; do
		setpriv --reuid ann --regid ann --clear-groups paddock events --follow --since 1d \
			--sandbox "$(<id)" >"/scratch/reader-$reader" 3>&- &
		readers+=($!)
	done
	for reader in {1..8}; do
		wait_until test -s "/scratch/reader-$reader"
	done
	run as_user ann paddock events --since 1s
	[[ $status -eq 1 && $output == *'in 8 places, which is the limit'* ]]
	as_user bob paddock events --since 1s
	kill "${readers[@]}"
	wait_until as_user ann paddock events --since 1s
}

@test "a killed daemon leaves a log that is repaired, and counts that add up" {
	confined 'flood /home/ann 500 1 >went; await; flood /home/ann 7' &
	wait_until test -s went
	signal_daemon KILL
	printf '{"time":17' >>"$LOG/000000000000001.jsonl"
	start_daemon
	touch go
	wait $!
	read_sums "$(<id)"
	((delivered + lost == 507 && total == 507))
	paddock events --since 1m | grep -q 'cut off 10 bytes'
	paddock verify
}

@test "with a full disk, enforcement goes on and the loss is recorded later" {
	run dd if=/dev/zero of="$LOG/ballast" bs=1M
	run confined 'flood /home/ann 20; sleep 0.3; flood /home/ann 30'
	[[ $output == $'20\n30\n'* ]]
	grep -q 'cannot write the log.*No space left' "$DAEMON_LOG"
	rm "$LOG/ballast"
	read_sums "$(<id)"
	((lost >= 30 && delivered + lost == 50 && total == 50))
	paddock verify
}

skip_the_floods() { # OUTPUT
	tail -n 1 "$LOG/000000000000001.jsonl" | jq -c '.unmapped.log | {sequence, hash}' \
		>"/var/lib/paddock/audit/$1.cursor"
}

@test "an output that a collector refused goes on when the configuration is touched" {
	mkdir /scratch/collector
	mock-collector /scratch/collector '500||' </dev/null &>/dev/null 3>&- &
	echo $! >/scratch/server.pid
	wait_until test -s /scratch/collector/port
	skip_the_floods otlp
	echo "{\"otlpEndpoint\": \"http://127.0.0.1:$(</scratch/collector/port)\"}" >$CONFIG
	wait_until grep -q 'otlp: halted.*answered 500' "$DAEMON_LOG"
	[[ ! -e /scratch/collector/002.head ]]
	touch $CONFIG
	wait_until test -e /scratch/collector/002.gz
	first_line() { zcat "/scratch/collector/$1.gz" | jq -en 'input | first(.. | .body? // empty)'; }
	[[ $(first_line 001) == "$(first_line 002)" && $(first_line 002) == *settings-changed* ]]
}

journal_has() {
	[[ $(journalctl --quiet --output cat "$@") ]]
}

metric_is() {
	curl -s http://127.0.0.1:9464/metrics | grep -qx "$1"
}

@test "the daemon runs outputs without privilege, and journald gets what came while it was away" {
	skip_the_floods journal
	echo '{"journalSocket": "/run/systemd/journal/socket", "metricsAddress": "127.0.0.1:9464"}' \
		>$CONFIG
	confined 'cat .env' || true
	wait_until grep -q 'journal: records wait in the log' "$DAEMON_LOG"
	[[ -s /etc/machine-id ]] || echo 0123456789abcdef0123456789abcdef >/etc/machine-id
	/lib/systemd/systemd-journald </dev/null &>/dev/null 3>&- &
	echo $! >/scratch/server.pid
	wait_until journal_has PADDOCK_SANDBOX="$(<id)" PADDOCK_ACTION=refused \
		PADDOCK_TARGET=/project/.env PADDOCK_RULE='Read(.env)' PADDOCK_USER=ann
	wait_until metric_is 'paddock_export_backlog_records{output="journal"} 0'
	metric_is 'paddock_violations_total{class="file",action="refused"} [1-9][0-9]*'
	run ps -o uid= --ppid "$(<"$DAEMON_PID_FILE")"
	[[ ${#lines[@]} -ge 2 && $(sort -u <<<"$output") -eq 65534 ]]
	stop_daemon
	wait_until journal_has PADDOCK_OPERATION=daemon-stop
}

teardown() {
	[[ ! -e /scratch/server.pid ]] || kill "$(</scratch/server.pid)"
	rm -f /scratch/server.pid
}
