# Hosts without a daemon, and hosts that cannot enforce.
# shellcheck disable=SC2154  # The helpers set variables.

load run-helpers

setup_file() {
	stop_daemon
	set_the_scene
}

teardown_file() { clear_the_scene; }
setup() { begin_test; }
teardown() { end_test; }

enforcer_is_gone() {
	[[ ! -e /sys/fs/bpf/paddock && ! -e /sys/fs/cgroup/paddock && ! -e /run/paddock/control.sock ]]
}

# Usage: cannot_enforce MESSAGE_PATTERN WRAPPER...
cannot_enforce() {
	run -1 "${@:2}" paddock doctor
	[[ $output == *FAIL*$1* && $output != *"This host enforces"* ]] || { echo "$output" && false; }
	run -125 "${@:2}" paddock run -- touch ran
	[[ $output == *$1* && ! -e ran ]] || { echo "$output" && false; }
}

after() { # SCRIPT COMMAND...: in a mount namespace of its own
	unshare --mount bash -ec "$1"'; exec "$@"' - "${@:2}"
}

@test "root needs no daemon: one starts, gives way to a real one, and leaves nothing" {
	user=root start_shell --settings "$HARDENED"
	refused_inside .env
	inside 'cat README.md'
	run -0 paddock doctor
	[[ $output == *"This host enforces." ]]
	run -0 as_user alice paddock doctor
	start_daemon
	wait_until grep -q 'adopted: 1' "$DAEMON_LOG"
	refused_inside .env
	run -1 paddock daemon
	[[ $output == *"running already"* ]]
	end_shell
	[[ $(jq -s 'map(select(.file.path == "/project/.env")) | length' "$events") == 2 ]]
	stop_daemon
	enforcer_is_gone
}

@test "a daemon that root started goes when it is no longer needed" {
	run paddock run --settings "$HARDENED" -- cat .env
	refused
	wait_until enforcer_is_gone
}

@test "a user with no daemon is told how to get one" {
	cannot_enforce 'no daemon*sudo paddock daemon' as_user alice
	run -1 paddock status
}

@test "root without CAP_SYS_ADMIN is told so" {
	cannot_enforce 'CAP_SYS_ADMIN*Fix' setpriv --bounding-set -sys_admin
}

@test "an old kernel is named" {
	cannot_enforce 'kernel 2.6*too old*Fix*6.1.76' setarch --uname-2.6
}

@test "missing BTF is named" {
	cannot_enforce 'no BTF*CONFIG_DEBUG_INFO_BTF=y' after 'mount -t tmpfs none /sys/kernel/btf'
}

@test "missing cgroup2 is named" {
	cannot_enforce 'cgroup2 is not mounted*mount -t cgroup2' after 'umount /sys/fs/cgroup'
}

@test "a kernel that refuses LSM programs is named" {
	cannot_enforce 'refuses LSM programs*Operation not permitted*Fix' without-bpf
	wait_until enforcer_is_gone
}
