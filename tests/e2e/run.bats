# `paddock run` under the hardened example, as an ordinary user.
# shellcheck disable=SC2016,SC2088,SC2154  # Scripts expand in the sandbox; the helpers set variables.

load run-helpers

setup_file() {
	set_the_scene
	share_daemon
}

teardown_file() { clear_the_scene; }
setup() { begin_test; }
teardown() { end_test; }

@test "git, a compile and edits work in the project, with nothing refused" {
	run -0 confined -- bash -ec 'sed -i s/hello/edited/ main.c; make -s; ./main; git status --short'
	[[ $output == $'edited\n M main.c' ]]
	[[ ! -s $events ]]
}

@test "secrets, other projects and a *.pem made after the start cannot be read" {
	start_shell
	echo SECRET | as_user alice tee late.pem late.txt
	for file in '~/.ssh/id_ed25519' .env '~/other-project/notes.txt' late.pem; do
		refused_inside "$file"
	done
	inside 'bash -c "(cat late.txt README.md)"'
	end_shell
}

@test "nothing outside the project can be written, made, truncated, renamed or removed" {
	before=$(find /home/alice -printf '%p %s %T@\n')
	run confined -- bash -c 'cd ~/other-project
		echo x >>notes.txt; touch new; mkdir folder; truncate -s 0 notes.txt
		mv notes.txt moved; rm -f notes.txt; ln -s / link; echo x >/tmp/new'
	[[ $(grep -c 'Permission denied' <<<"$output") == 8 ]]
	[[ $(find /home/alice -printf '%p %s %T@\n') == "$before" && ! -e /tmp/new ]]
	confined -- bash -ec 'echo x >>notes.txt; touch new; mkdir folder; truncate -s 0 notes.txt
		mv notes.txt moved; rm moved; ln -s / link'
}

@test "--settings does what the user's file does" {
	make_user bob
	install -m 644 "$HARDENED" /scratch/notes/hardened.json
	run as_user bob paddock run --settings /scratch/notes/hardened.json -- cat .env
	refused
	run as_user bob bash -c 'paddock run --settings <(cat /scratch/notes/hardened.json) -- cat .env'
	refused
	run -0 as_user bob paddock run -- cat .env
}

@test "a refusal is one event that names sandbox, user, process, target, rule and source" {
	run confined -- bash -c 'echo "$PADDOCK_SANDBOX $$" >ids; exec cat .env'
	refused
	read -r sandbox process <ids
	line=$(grep -n 'Read(./.env)' "$HARDENED")
	[[ $(wc -l <"$events") == 1 ]]
	has_event ".class_uid == 1001 and .action_id == 2 and .file.path == \"/project/.env\" and
		.actor.user.name == \"alice\" and .actor.process.pid == $process and
		.actor.process.file.path == \"/usr/bin/cat\" and .unmapped.sandbox == \"$sandbox\" and
		.unmapped.operation == \"read\" and .unmapped.rule.text == \"Read(./.env)\" and
		.unmapped.rule.source == \"/home/alice/.claude/settings.json\" and
		.unmapped.rule.line == ${line%%:*} and (.time / 1000 - now | fabs) < 600"
	[[ $output == *"refused 1 operation"*"Read(./.env)"*"read /project/.env  by cat" ]]
}

@test "--events holds every refusal when run exits" {
	run -0 confined -- hammer -n 500 -/project/.env +/project/README.md
	[[ $(jq -s 'map(.count // 1) | add' "$events") == 500 ]]
	[[ $output == *"refused 500 operations"* ]]
}

@test "a name with control characters stays text, in the summary and in the event" {
	run confined -- touch $'/tmp/\e[2J\nx\xff'
	summary=${output#*paddock: }
	[[ $summary == *'/tmp/\x1b[2J\x0ax\xff'* && $summary != *$'\e'* ]]
	has_event '.file.path == "/tmp/\\x1b[2J\\x0ax\\xff"'
}

@test "a denied program is refused by any path, and argument rules are recorded" {
	run -126 confined -- env /usr/bin/wget --version
	refused
	has_event '.class_uid == 1007 and .action_id == 2 and .unmapped.rule.text == "Bash(wget *)"'
	rm "$events"
	confined --settings '{"permissions": {"deny": ["Bash(git log *)"]}}' -- \
		bash -ec 'git status; git log -1'
	[[ $(wc -l <"$events") == 1 ]]
	has_event '.action_id == 1 and .process.cmd_line == "/usr/bin/git log -1"'
}

@test "audit mode records and allows, where the host permits it" {
	run -125 confined --mode audit -- touch ran
	[[ $output == *allowAuditMode* && ! -e ran ]]
	echo '{"allowAuditMode": true}' >/etc/paddock/paddock.json
	run -0 confined --mode audit -- cat .env
	rm /etc/paddock/paddock.json
	[[ $output == *SECRET*"recorded 1 operation"* ]]
	has_event '.action_id == 1 and .unmapped.mode == "audit" and .file.path == "/project/.env"'
}

@test "two sandboxes keep their own policies, and processes outside have none" {
	start_shell --settings '{"permissions": {"deny": ["Read(README.md)"]}}'
	run confined --settings '{"permissions": {"deny": ["Read(Makefile)"]}}' -- cat README.md Makefile
	[[ $output == "# A project"$'\n'"cat: Makefile: Permission denied"* ]]
	refused_inside README.md
	inside 'cat Makefile'
	as_user alice cat README.md Makefile .env /home/alice/.ssh/id_ed25519
	end_shell
}

@test "TMPDIR is private, and goes with the cgroup and the maps after the last process" {
	mkfifo -m 666 gate
	temp=$(confined -- bash -c 'mkdir -p "$TMPDIR/a/b"; echo SECRET >"$TMPDIR/file"
		chmod 0 "$TMPDIR/a/b" "$TMPDIR/a"; ln -s /project "$TMPDIR/link"; echo "$TMPDIR"
		(read -r <gate; cat .env) &>late &')
	[[ -e $temp/file && $(leftovers) == *views*/sys/fs/cgroup/paddock/* ]]
	run confined --settings '{"sandbox": {"filesystem": {"allowRead": ["/var"]}}}' -- cat "$temp/file"
	refused
	echo >gate
	all_is_cleaned_up
	[[ $(<late) == *"Permission denied" && -e README.md ]]
}

@test "the exit status is the command's, or 126 or 127 as with env" {
	run -0 confined -- true
	run -42 confined -- bash -c 'exit 42'
	run -126 confined -- ./README.md
	run -127 confined -- no-such-program
	run -0 as_user alice perl -e 'system qw(paddock run -- sh -c), q(kill -USR1 $$); print $? & 127'
	[[ $output == "$(kill -l USR1)" ]]
}

@test "signals to run reach the command, and killing run kills it" {
	in_background alice paddock run -- bash -c 'trap "exit 7" TERM; echo up; while :; do sleep 0.1; done'
	wait_until grep -q up "$log"
	kill -TERM "$pid"
	await "$pid" || [[ $? == 7 ]]
	in_background alice paddock run -- bash -c 'echo again; exec sleep 1000'
	wait_until grep -q again "$log"
	kill -KILL "$pid"
	all_is_cleaned_up
}

@test "the command inherits only descriptors 0 to 2, and the caller's signal mask" {
	run -0 confined -- ls /proc/self/fd 7<.env 200</dev/null
	[[ $output == $'0\n1\n2\n3' ]]
	[[ $(confined -- grep ^Sig[BI] /proc/self/status) == $(grep '^Sig[BI]' /proc/self/status) ]]
}

@test "a setuid program gains nothing" {
	install -m 4755 /usr/bin/id /project/setuid-id
	[[ $(as_user alice ./setuid-id -u) == 0 ]]
	[[ $(confined -- ./setuid-id -u) == $(id -u alice) ]]
}

@test "under sudo the command runs as the invoking user, with that user's settings" {
	run env SUDO_UID="$(id -u alice)" paddock run --events "$events" -- \
		bash -c 'grep ^[UG]id /proc/self/status | tr -d "\n"; echo " $HOME"; cat .env'
	refused
	printf -v ids '\t%s' "$(id -u alice)"{,,,}
	[[ $output == "Uid:${ids}Gid:$ids /home/alice"* && $(stat -c %U "$events") == alice ]]
}

@test "bad settings or options stop run with 125 before the command starts" {
	printf '{\n"permissions": {"deny": ["Read(.env)",]}}' >/scratch/notes/bad.json
	run -125 confined --settings /scratch/notes/bad.json -- touch ran
	[[ $output == *"/scratch/notes/bad.json:2"* ]]
	run -125 confined --settings /no/such/file -- touch ran
	run -125 confined --mode off -- touch ran
	run -125 confined --events /no/such/file -- touch ran
	run -125 confined
	[[ ! -e ran ]]
	all_is_cleaned_up
}

@test "a sandbox stays in its caller's mount namespace, and is judged by its names" {
	mkdir -p /scratch/notes/{real,seen}
	echo SECRET | tee /scratch/notes/real/{hidden,open}
	settings='{"sandbox": {"filesystem": {"allowRead": ["/scratch/notes/seen"],
		"denyRead": ["/scratch/notes/seen/hidden"]}}}'
	export -f as_user
	run unshare --mount bash -c 'mount --bind /scratch/notes/real /scratch/notes/seen
		as_user alice paddock run --settings "$0" -- cat /scratch/notes/seen/{open,hidden}' "$settings"
	[[ $output == "SECRET"$'\n'"cat: /scratch/notes/seen/hidden: Permission denied"* ]]
}
