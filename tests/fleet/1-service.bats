# The packaged service, under systemd as init.
# shellcheck disable=SC2154  # The helpers set $pid and $log.

load helpers

setup_file() {
	set_the_scene
}

setup() {
	begin_test
}

teardown() {
	[[ ! -e $log.good ]] || { cp "$log.good" "$CONFIGURATION" && systemctl start paddock; }
	end_test
}

@test "a binding is in force for a service that starts at boot" {
	systemctl start agent-early
	run cat /srv/agent/work/at-boot
	[[ $output == $'cat: .env: Permission denied\nplain' ]]
	(($(property ActiveEnterTimestampMonotonic) <
		$(systemctl show --value --property ExecMainStartTimestampMonotonic agent-early)))
}

@test "the hardened daemon confines a user's command, and status shows it" {
	[[ $(readlink "/proc/$(property MainPID)/ns/mnt") != "$(readlink /proc/1/ns/mnt)" ]]
	start_shell
	refused_inside .env
	# shellcheck disable=SC2016  # The confined shell expands it.
	inside 'cat README.md >copy && echo scratch >"$TMPDIR/file"'
	listed '.user == "alice" and .mode == "enforce" and .violations > 0 and (.policyHash | length) == 32'
	end_shell
}

@test "reload fails on a bad configuration, which changes nothing" {
	cp "$CONFIGURATION" "$log.good"
	configure '.bindings[0].cgroup = "/a/**"'
	run ! systemctl reload paddock
	run -1 paddock apply
	[[ $output == *"paddock.json:3: /a/**: use at most one *"* ]]
	run in_unit agent-1 cat /srv/agent/key
	refused
	cp "$log.good" "$CONFIGURATION"
	systemctl reload paddock
}

@test "sandboxes and bindings hold while the service is stopped, and it takes them over" {
	local before
	start_probe
	before=$(paddock status --json | jq -c '[.sandboxes[].id]')
	systemctl stop paddock
	systemctl daemon-reload
	run in_unit agent-2 cat /srv/agent/key
	refused
	run -0 in_unit agent-3 cat /srv/agent/work/notes
	systemctl start paddock
	[[ $(paddock status --json | jq -c '[.sandboxes[].id]') == "$before" ]]
	probe_found_no_gap
}

# Removing the pins and /run/paddock is what a reboot does.
@test "a configuration that is unusable at boot leaves the last good bindings closed" {
	cp "$CONFIGURATION" "$log.good"
	systemctl stop paddock
	rm -r /sys/fs/bpf/paddock /run/paddock
	wait_until in_unit agent-4 cat /srv/agent/key
	echo '{"bindings": [' >"$CONFIGURATION"
	run ! systemctl start paddock
	systemctl stop paddock
	cannot_read /system.slice/agent-5.service /srv/agent/work/notes
	reads /system.slice/agentless.service /srv/agent/work/notes
	cp "$log.good" "$CONFIGURATION"
	systemctl start paddock
	reads /system.slice/agent-5.service /srv/agent/work/notes
	cannot_read /system.slice/agent-5.service /srv/agent/key
	rmdir /sys/fs/cgroup/system.slice/agent{-5,less}.service
}

@test "a listed program starts only in a sandbox, and the shim puts it in one" {
	# shellcheck disable=SC2016  # The script expands it.
	printf '#!/bin/sh\nfor last; do :; done; echo "started with $last"; cat .env\n' >/project/1.0
	chmod +x /project/1.0
	ln -s 1.0 /project/claude
	run -0 /project/claude
	configure '.sandboxOnly = ["claude"]'
	paddock apply
	run -126 as_user alice /project/claude
	refused
	PATH=/project:/usr/bin run -1 as_user alice sh -c '. /usr/share/paddock/shims.sh; claude "a b"'
	[[ $output == "started with a b"* ]]
	refused
	configure 'del(.sandboxOnly)'
	paddock apply
	run -0 /project/claude
}
