# Whatever happens to the daemon, its disk or its maps, the policy holds.
# shellcheck disable=SC2016,SC2154  # Scripts expand in the sandbox; the helpers set variables.

load run-helpers

setup_file() {
	stop_daemon
	set_the_scene
	# A peer of our own that no rule lists.
	ip link add failure-test type veth peer name failure-peer
	ip address add 198.51.100.1/24 dev failure-test
	ip link set failure-test up
	mkdir -p /var/lib/paddock
	mount -t tmpfs -o size=64m,mode=755 tmpfs /var/lib/paddock
	start_daemon
}

teardown_file() {
	stop_daemon
	clear_the_scene
	ip link delete failure-test
	umount --lazy /var/lib/paddock
}

setup() { begin_test; }
teardown() { end_test; }

# The hash of the program that the pinned file_open link runs.
open_program_tag() {
	local link
	link=$(bpftool -j link show pinned /sys/fs/bpf/paddock/v1/links/files-open)
	bpftool -j prog show id "$(jq .prog_id <<<"$link")" | jq -en input.tag
}

# On the loop's CPU, since older QEMUs crash when one CPU runs a hook that another is attaching.
start_beside_hammer() { # PROGRAM
	start_daemon taskset 1 "$1"
}

@test "kill -9, a restart and an upgrade leave no gap, and every refusal is accounted for" {
	in_background alice paddock run --events "$events" -- \
		taskset 1 nice -n 10 hammer -/project/.env -198.51.100.1:9 +/project/README.md
	wait_until grep -q started "$log"
	before=$(open_program_tag)
	signal_daemon KILL
	start_beside_hammer paddock
	wait_until grep -q 'adopted: 1' "$DAEMON_LOG"
	start_beside_hammer paddock-uncached
	[[ $(open_program_tag) != "$before" ]]
	kill -TERM "$pid"
	await "$pid"
	read -r _ rounds _ refusals _ wrong < <(grep ^rounds "$log")
	((rounds > 1000 && refusals == 2 * rounds && wrong == 0))
	[[ $(jq -n 'reduce inputs as $event (0; . + ($event.count // 1))' "$events") == "$refusals" ]]
	all_is_cleaned_up
}

@test "events from while no daemon ran are delivered by the next, with their rule" {
	start_shell
	signal_daemon KILL
	refused_inside .env
	inside 'cat README.md'
	run -125 confined -- touch ran
	[[ ! -e ran && ! -s $events ]]
	start_daemon
	end_shell
	has_event '.file.path == "/project/.env" and .unmapped.rule.text == "Read(./.env)"'
	all_is_cleaned_up
}

@test "a sandbox that ends while no daemon runs says so, and is cleaned up by the next" {
	start_shell
	inside 'touch "$TMPDIR/file"'
	signal_daemon KILL
	end_shell
	grep -q 'the daemon has gone' "$log"
	[[ -n $(leftovers) ]]
	start_daemon
	all_is_cleaned_up
}

@test "a full disk stops no enforcement, and the loss is told" {
	start_shell
	run ! cp /dev/zero /var/lib/paddock/filler
	inside 'hammer -n 200 -/project/.env +/project/README.md'
	end_shell
	rm /var/lib/paddock/filler
	grep -q 'events could not be stored' "$log"
	all_is_cleaned_up
	run confined -- cat .env
	has_event '.file.path == "/project/.env"'
}

@test "with no room for its record, a sandbox does not start" {
	mount -t tmpfs -o size=4k,mode=700 tmpfs /run/paddock/sandboxes
	run ! cp /dev/zero /run/paddock/sandboxes/.filler
	run confined -- touch ran
	umount /run/paddock/sandboxes
	[[ $status == 125 && $output == *"No space left"* && ! -e ran ]]
	all_is_cleaned_up
	confined -- true
}

@test "with a full map, a sandbox does not start, and running ones hold" {
	start_shell
	run -125 with-full-map /sys/fs/bpf/paddock/v1/maps/views \
		setpriv --reuid alice --regid alice --clear-groups paddock run -- touch ran
	[[ $output == *"is full"* && ! -e ran ]]
	refused_inside .env
	inside 'cat README.md'
	end_shell
	all_is_cleaned_up
	confined -- true
}
