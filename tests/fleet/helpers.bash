# What the fleet's suites share.
# shellcheck disable=SC2154  # bats sets $status and $output.

load ../e2e/run-helpers
load ../e2e/mock-network

export POLICIES=/etc/paddock/policies CONFIGURATION=/etc/paddock/paddock.json

property() {
	systemctl show --value --property "$1" paddock
}

# Puts the unpacked container engines in place.
install_engines() {
	local folder
	for folder in usr sbin etc; do
		[[ ! -d $ENGINES/$folder ]] || cp -rsn "$ENGINES/$folder/." "/$folder/" || true
	done
	ln -sf iptables-nft /usr/sbin/iptables # Docker's resolver needs it.
	export PATH=$ENGINES/usr/bin:$ENGINES/usr/sbin:$PATH
}

# Usage: in_unit NAME [OPTION]... COMMAND...
in_unit() {
	systemd-run --quiet --wait --pipe --collect --unit "$@" </dev/null
}

# Usage: in_cgroup PATH SHELL_COMMAND
# The shell does not call exec after it has moved, so its own redirections are tested too.
in_cgroup() {
	mkdir -p "/sys/fs/cgroup$1"
	bash -c "echo \$\$ >'/sys/fs/cgroup$1/cgroup.procs' || exit 99; $2"
}

# Usage: reads CGROUP FILE, and cannot_read CGROUP FILE
reads() {
	in_cgroup "$1" "read -r line <$2"
}

cannot_read() {
	[[ $(reads "$@" 2>&1) == *"Permission denied" ]]
}

# Usage: configure JQ_FILTER
configure() {
	jq "$1" "$CONFIGURATION" >"$CONFIGURATION.new"
	mv "$CONFIGURATION.new" "$CONFIGURATION"
}

unbind() {
	configure ".bindings |= map(select(.cgroup != \"$1\"))"
}

# Usage: logged JQ_CONDITION
logged() {
	paddock events --json | jq -se "any(.[].unmapped; $1)" >/dev/null
}

# Usage: listed JQ_CONDITION, and unlisted JQ_CONDITION
listed() {
	paddock status --json | jq -en "input.sandboxes | any($1)" >/dev/null
}

unlisted() {
	paddock status --json | jq -en "input.sandboxes | any($1) | not" >/dev/null
}

# Until /project/stop appears, tries the secret. Then prints how often it opened, and how often not.
# shellcheck disable=SC2016  # The confined shell expands it.
export PROBE='opened=0 denied=0; : >started
	until [[ -e stop ]]; do
		if read -r line 2>/dev/null <.env; then ((++opened)); else ((++denied)); fi
		read -rt 0.02 <>pause
	done
	echo "opened $opened, refused $denied"'

start_probe() {
	rm -f started stop
	[[ -p pause ]] || mkfifo -m 666 pause
	in_background alice paddock run -- bash -c "$PROBE"
	wait_until test -e started
}

probe_found_no_gap() {
	touch stop
	await "$pid"
	grep -E '^opened 0, refused [1-9]' "$log"
}
