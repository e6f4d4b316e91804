# Upgrading and removing the package. This suite runs last, since it leaves none installed.
# shellcheck disable=SC2154  # The helpers set $pid and $log.

load helpers

setup_file() {
	set_the_scene
}

setup() {
	begin_test
}

teardown() {
	end_test
}

watchdog_was_fed() {
	(($(property WatchdogTimestampMonotonic) > $(property ActiveEnterTimestampMonotonic) + 10000000))
}

@test "the daemon has fed the watchdog all along" {
	wait_until -t 150 watchdog_was_fed
	[[ $(property NRestarts) == 0 ]]
}

@test "an upgrade under a running sandbox leaves no gap" {
	local before
	before=$(property MainPID)
	start_probe
	dpkg --install --force-depends --no-triggers --force-unsafe-io "$BUILD/paddock.deb"
	[[ $(property MainPID) != "$before" ]]
	listed '.user == "alice"'
	probe_found_no_gap
	run in_unit agent-upgraded cat /srv/agent/key
	refused
}

@test "removal says what was confined, and leaves nothing pinned" {
	start_shell
	refused_inside .env
	run -0 dpkg --remove --no-triggers paddock
	[[ $output == *"no longer confined"*alice*bash* && $output == *"/system.slice/agent-*.service"* ]]
	[[ ! -e /sys/fs/bpf/paddock && ! -e /run/paddock ]]
	wait_until inside 'cat .env'
}

@test "installed from a clone, it confines a command" {
	rm -rf /etc/paddock
	cp -r "$BUILD/from-clone/opt/paddock" /opt/
	run -1 /opt/paddock/bin/paddock run --settings "$HARDENED" -- cat README.md .env
	[[ $output == *"# A project"* ]]
	refused
}
