# The network while policies change, users are asked, and the daemon or the resolver dies.
# shellcheck disable=SC2016,SC2154  # Scripts expand in the sandbox; the helpers set variables.

load network-helpers

setup_file() {
	set_network_scene --address=/many.internal.test/198.51.100.{13,{100..123}} \
		--addn-hosts="$MOCK/moving"
	in_mock_network echo-server "$MOCK/echo.pid" :: 7
}

teardown_file() { clear_network_scene; }
setup() { begin_network_test; }
teardown() { end_network_test; }

can_connect() { inside ": </dev/tcp/$1/7"; }
cannot_connect() { fails_inside 'not permitted' ": </dev/tcp/$1/7"; }
cannot_resolve() { inside "! getent ahosts $1"; }

# Usage: open_connection DESCRIPTOR HOST
open_connection() { inside "trap '' PIPE; exec $1<>/dev/tcp/$2/7"; }
echoes() { inside "echo hi >&$1 && read -rt 20 <&$1"; }
is_cut() { fails_inside 'connection abort' "echo hi >&$1; read -rt 20 <&$1"; }

resolver_pid() {
	pgrep --parent "$(<"$DAEMON_PID_FILE")" --exact paddock-dns
}

resolver_port() {
	ss -Hlunp4 | awk '/"paddock"/ { sub(/.*:/, "", $4); print $4 }'
}

start_approver() {
	mkfifo -m 666 "$log.answers"
	exec {answers}<>"$log.answers"
	local typed=$log.answers log=$log.asked
	input=$typed in_background alice paddock approve
	wait_until grep -q Waiting "$log"
}

# Usage: look_up_and_answer NAME ANSWER
look_up_and_answer() {
	inside "getent ahostsv4 $1 >/dev/null & :"
	wait_until grep -q "getent (process .* wants $1" "$log.asked"
	echo "$2" >&"$answers"
}

@test "a withdrawn domain loses its grants and connections, and others keep theirs" {
	start_shell
	open_connection 5 api.example.test
	open_connection 6 a.b.internal.test
	echoes 5
	network_settings '"deniedDomains": ["api.example.test"]' "$MANAGED"
	wait_until cannot_connect "$MOCK_SHARED_V6"
	cannot_connect "$MOCK_SHARED_V4"
	cannot_resolve api.example.test
	is_cut 5
	echoes 6
	can_connect "$MOCK_INTERNAL_V4"
	end_shell
	was_refused resolve api.example.test api.example.test
	all_is_cleaned_up
}

@test "grants belong to one sandbox, and are limited" {
	start_shell
	can_connect api.example.test
	run -1 as_user alice paddock run -- bash -c ": </dev/tcp/$MOCK_SHARED_V4/7"
	[[ $output == *"Operation not permitted"* ]]
	open_connection 5 api.example.test
	# Each name has 25 addresses, and 1,024 pairs are kept.
	inside 'getent ahostsv4 {1..40}.many.internal.test >/dev/null'
	can_connect "$MOCK_SHARED_V4"
	inside 'getent ahostsv4 41.many.internal.test >/dev/null'
	cannot_connect "$MOCK_SHARED_V4"
	can_connect 198.51.100.13
	echoes 5
	can_connect api.example.test
	end_shell
	all_is_cleaned_up
}

@test "a name that moves keeps its old address and connections, behind a local stub too" {
	move_to() { echo "$1 moving.internal.test" >"$MOCK/moving" && kill -HUP "$(<"$MOCK/dns.pid")"; }
	dnsmasq --conf-file=/dev/null --no-resolv --no-hosts --user=root --pid-file="$MOCK/stub.pid" \
		--bind-interfaces --listen-address=127.0.0.53 --server="$MOCK_DNS_V4" 3>&-
	echo "nameserver 127.0.0.53" >"$MOCK/resolv.conf"
	move_to 198.51.100.12
	start_shell
	open_connection 5 moving.internal.test
	cannot_connect 198.51.100.13
	move_to 198.51.100.13
	wait_until inside '[[ $(getent ahostsv4 moving.internal.test) == 198.51.100.13* ]]'
	can_connect 198.51.100.13
	can_connect 198.51.100.12
	echoes 5
	end_shell
}

@test "lists that would need too many grants are refused at the start" {
	printf -v many '"api.example.test:%d",' {1..126}
	network_settings "\"allowedDomains\": [${many%,}]"
	confined -- bash -c ': </dev/tcp/api.example.test/7'
	network_settings "\"allowedDomains\": [$many \"api.example.test:127\"]"
	run -125 confined -- true
	[[ $output == *"127 different ports"* ]]
	all_is_cleaned_up
}

@test "the resolver has no privilege, ignores outsiders, and is replaced when it dies" {
	start_shell
	open_connection 5 api.example.test
	grep -q '^Uid:	65534	65534	65534' "/proc/$(resolver_pid)/status"
	grep -q '^CapPrm:	0*$' "/proc/$(resolver_pid)/status"
	port=$(resolver_port)
	run -1 busybox nslookup -timeout=1 -retry=1 -port="$port" outsider.internal.test 127.0.0.1
	never_logged dns outsider
	kill -KILL "$(resolver_pid)"
	run -1 echo-server "$MOCK/squatter.pid" 127.0.0.1 "$port"
	echoes 5
	can_connect a.b.internal.test
	end_shell
}

@test "with the daemon dead nothing opens, and the next one carries on" {
	network_settings '"allowedDomains": ["api.example.test", "*.internal.test", "localhost"]'
	start_shell
	open_connection 5 api.example.test
	can_connect a.b.internal.test
	port=$(resolver_port)
	signal_daemon KILL

	echo-server "$MOCK/squatter.pid" 127.0.0.1 "$port"
	fails_inside 'not permitted' "echo 'a query of some size' >/dev/udp/$MOCK_DNS_V4/53"
	fails_inside 'not permitted' ": </dev/tcp/$MOCK_DNS_V4/53"
	echoes 5
	can_connect "$MOCK_INTERNAL_V4"
	cannot_connect "$MOCK_UNLISTED_V4"

	start_daemon
	can_connect "$MOCK_INTERNAL_V6"
	inside 'getent ahosts api.example.test'
	network_settings '"deniedDomains": ["*.internal.test"]' "$MANAGED"
	wait_until cannot_connect "$MOCK_INTERNAL_V4"
	echoes 5
	end_shell
	all_is_cleaned_up
}

@test "a sandbox in another network namespace gets a resolver there" {
	run -0 in_mock_network env HOME=/home/alice paddock run -- \
		bash -c '! getent ahosts unlisted.example.test && busybox nslookup -type=a many.internal.test'
	never_logged dns unlisted
	grep -q many.internal.test "$MOCK/dns.log"
}

@test "approve asks, and a waiting look-up goes on" {
	start_shell
	start_approver
	look_up_and_answer tenant.example.test n
	inside '! wait $!'
	cannot_resolve tenant.example.test
	look_up_and_answer unlisted.example.test s
	inside 'wait $!'
	can_connect unlisted.example.test
	run -1 grep unlisted "$SETTINGS"

	network_settings '"allowedDomains": []'
	as_user alice paddock reload
	look_up_and_answer api.example.test a
	inside 'wait $!'
	wait_until grep -q Saved "$log.asked"
	end_shell
	confined -- curl -sS api.example.test
}

@test "approve DOMAIN works from outside only, for one's own sandboxes, and never past a deny" {
	make_user bob
	network_settings '"deniedDomains": ["tenant.example.test"]'
	start_shell
	fails_inside 'cannot reach the daemon' 'paddock approve unlisted.example.test'
	id=$(paddock status --json | jq -r '.sandboxes[0].id')
	run -1 as_user bob paddock approve --sandbox "$id" unlisted.example.test
	cannot_resolve unlisted.example.test
	run -1 as_user alice paddock approve tenant.example.test
	[[ $output == *"denied by tenant.example.test"* ]]
	as_user alice paddock approve Unlisted.Example.test
	can_connect unlisted.example.test
	end_shell
}

@test "a strict list asks nobody" {
	network_settings "$ALLOWED, \"strictAllowlist\": true"
	start_shell
	start_approver
	cannot_resolve unlisted.example.test
	run -1 grep wants "$log.asked"
	run -1 as_user alice paddock approve unlisted.example.test
	[[ $output == *strictAllowlist* ]]
	end_shell
}
