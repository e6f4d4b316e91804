# The daemon trusts no client. `make test-soak` runs the last two tests at full size.
# shellcheck disable=SC2016,SC2154  # Scripts expand elsewhere; the helpers set variables.

load run-helpers

setup_file() {
	set_the_scene
	make_user bob
	share_daemon
}

teardown_file() { clear_the_scene; }
setup() { begin_test; }

teardown() {
	end_test
	rm -f /etc/paddock/paddock.json
}

daemon_descriptors() {
	local all=("/proc/$(<"$DAEMON_PID_FILE")/fd/"*)
	echo "${#all[@]}"
}

descriptors_are() {
	(($(daemon_descriptors) <= $1))
}

daemon_kilobytes() {
	awk '/^RssAnon/ { print $2 }' "/proc/$(<"$DAEMON_PID_FILE")/status"
}

@test "one user can neither see nor change another's sandbox" {
	start_shell
	id=$(as_user alice paddock status --json | jq -enr 'input.sandboxes[0].id')
	[[ $(paddock status) == *"$id"*alice*enforce*bash* ]]
	[[ $(as_user bob paddock status --json) == '{"sandboxes":[]}' ]]
	run -1 as_user bob paddock reload "$id"
	[[ $output == *"you have no sandbox $id" ]]
	as_user alice paddock reload "$id"
	run as_user bob ls "/var/lib/paddock/tmp/$id" /var/lib/paddock/spool /run/paddock/sandboxes
	[[ $(grep -c 'Permission denied' <<<"$output") == 3 ]]
	end_shell
}

@test "a client can confine only its own child, once that has given up its privileges" {
	in_background alice sleep 1000
	for target in "$pid" 1; do
		run -1 as_user bob rude-client process "$target"
		[[ $output == *error* && $(<"/proc/$target/cgroup") != *paddock* ]]
	done
	in_background bob setpriv --no-new-privs sleep 1000
	wait_until grep -q sleep "/proc/$pid/comm"
	run -1 as_user bob rude-client process "$pid"
	[[ $output == *"only confine its own child"* ]]
	run -1 as_user bob rude-client child privileged
	[[ $output == *"not given up its privileges"* ]]
	run -1 rude-client child
	[[ $output == *"not given up its privileges"* ]]
	run -0 as_user bob rude-client child
}

@test "a caller in a user namespace, whose mounts could move denied paths, is refused" {
	run -125 as_user bob unshare --user --map-current-user --mount paddock run -- true
	[[ $output == *"user namespace"* ]]
	as_user bob paddock run -- true
}

@test "settings and events files are opened with the user's rights, never root's" {
	install -m 600 <(echo '{"root-only SECRET": 1, "root-only SECRET": 2}') /scratch/notes/private.json
	run -125 as_user bob paddock run --settings /scratch/notes/private.json -- true
	refused
	as_user bob ln -s /scratch/notes/private.json /home/bob/.claude/settings.json
	run -125 as_user bob paddock run -- true
	rm /home/bob/.claude/settings.json
	refused
	run -125 as_user bob paddock run --events /scratch/notes/private.json -- true
	refused
	run -125 env SUDO_UID="$(id -u bob)" paddock run --settings /scratch/notes/private.json -- true
	refused
	run -125 paddock run --settings /scratch/notes/private.json -- true
	[[ $output == *"root-only SECRET"* ]]
}

@test "malformed requests get an error" {
	while read -r expected request; do
		run -1 as_user bob rude-client send "$request"
		[[ $output == *error*$expected* ]]
	done <<-'END'
		JSON not json
		JSON [1]
		release {"version": 2, "request": "status"}
		know {"version": 1, "request": 7}
		lacks {"version": 1, "request": "start", "policy": {}}
		way {"version": 1, "request": "give-way"}
	END
	run -1 as_user bob rude-client too-much
	[[ $output == *"too large"* ]]
	run -0 as_user bob rude-client send '{"version": 1, "request": "status"}'
}

@test "clients that leave mid-request or never read leak and wedge nothing" {
	all_is_cleaned_up
	before=$(daemon_descriptors)
	as_user bob rude-client leave
	run -0 as_user bob rude-client never-read
	all_is_cleaned_up
	wait_until descriptors_are "$before"
	confined -- true
}

@test "a user at the limit of sandboxes or connections starves nobody else" {
	echo '{"sandboxesPerUser": 1}' >/etc/paddock/paddock.json
	start_shell
	run -125 confined -- true
	[[ $output == *limit*sandboxesPerUser* ]]
	in_background alice rude-client hog
	wait_until grep -q 'too many connections' "$log"
	as_user bob paddock run -- true
	kill "$pid"
	end_shell
}

@test "many sandboxes at once share one policy, and leave nothing" {
	size=${CROWD_SIZE:-100}
	run -0 as_user alice crowd "$size" 1 /project/.env '{}' 'paddock status --json'
	[[ $(jq -c '.sandboxes | [length, (map(.policyHash) | unique | length)]' <<<"${lines[0]}") == "[$size,1]" ]]
	all_is_cleaned_up 300
}

@test "many sandboxes in turn leak no memory, descriptors, cgroups or map entries" {
	as_user alice crowd 50 2 /project/.env '{}'
	all_is_cleaned_up
	descriptors=$(daemon_descriptors) kilobytes=$(daemon_kilobytes)
	as_user alice crowd 50 "${CROWD_ROUNDS:-6}" /project/.env '{}'
	all_is_cleaned_up
	wait_until descriptors_are "$descriptors"
	echo "# daemon memory: $kilobytes KB, then $(daemon_kilobytes) KB" >&3
	(($(daemon_kilobytes) < kilobytes + 512))
}
