# What the tests of `paddock run` and its daemon share. They run as alice, in /project.
# shellcheck disable=SC2154  # bats sets $status and $output.

bats_require_minimum_version 1.5.0
load "${BASH_SOURCE[0]%/*}/helpers"

export HARDENED=$REPOSITORY/policy-schema/examples/hardened.json
export MANAGED=/etc/claude-code/managed-settings.json

set_the_scene() {
	make_user alice
	make_project alice
	install -o alice "$HARDENED" /home/alice/.claude/settings.json
	fresh_tmpfs /scratch/notes
	chmod 1777 /scratch/notes
	mkdir -p /etc/claude-code /etc/paddock
}

clear_the_scene() {
	rm -f "$MANAGED" /etc/paddock/paddock.json
}

begin_test() {
	cd /project || return
	events=/scratch/notes/events-$BATS_TEST_NUMBER
	log=/scratch/notes/log-$BATS_TEST_NUMBER
	started=()
}

end_test() {
	local pid
	for pid in "${started[@]}"; do
		process_is_gone "$pid" || kill -KILL "$pid"
	done
}

# Usage: confined [OPTION]... -- COMMAND...
confined() {
	as_user alice paddock run --events "$events" "$@"
}

# Usage: in_background USER COMMAND...
# Sets $pid. Output goes to $log, and input comes from $input if that is set.
in_background() {
	HOME=/home/$1 setpriv --reuid "$1" --regid "$1" --clear-groups -- "${@:2}" \
		<"${input:-/dev/null}" &>>"$log" 3>&- &
	pid=$!
	started+=("$pid")
}

# Usage: start_shell [OPTION]...
# Starts a confined shell for `inside` to use, as $user or else as alice.
start_shell() {
	mkfifo -m 666 "$log.in"
	exec {shell_input}<>"$log.in"
	input=$log.in in_background "${user:-alice}" paddock run --events "$events" "$@" -- bash
	shell_pid=$pid
	inside true
}

# Runs a line in that shell, and returns its status.
inside() {
	local mark="end of $((++marks))"
	echo "$1; echo $mark: \$?" >&"$shell_input"
	wait_until grep -q "^$mark: " "$log" || return 99
	grep -q "^$mark: 0" "$log"
}

refused_inside() {
	inside "{ cat $1 2>&1 | grep -q 'Permission denied'; }"
}

end_shell() {
	echo exit 0 >&"$shell_input"
	await "$shell_pid"
}

# Like wait, with a time limit.
await() {
	wait_until -t 120 process_is_gone "$1" || return 99
	wait "$1"
}

refused() { # The last `run` ended with EACCES.
	[[ $status != 0 && $output == *"Permission denied"* && $output != *SECRET* ]]
}

# Usage: has_event JQ_CONDITION
has_event() {
	jq -se "any($1)" "$events" >/dev/null
}

nothing_is_left() {
	[[ -z $(leftovers) ]]
}

all_is_cleaned_up() {
	wait_until -t "${1:-30}" nothing_is_left || { leftovers | head && false; }
}
