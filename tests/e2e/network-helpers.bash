# What the network's tests share, on top of run-helpers.
# shellcheck disable=SC2154  # run-helpers sets variables.

load run-helpers
load mock-network

export SETTINGS=/home/alice/.claude/settings.json
export ALLOWED='"allowedDomains": ["api.example.test", "*.internal.test"]'

# Usage: set_network_scene [DNSMASQ_OPTION]...
set_network_scene() {
	set_the_scene
	start_mock_network "$@"
	share_daemon
}

clear_network_scene() {
	clear_the_scene
	stop_mock_network
}

# Usage: network_settings JSON_MEMBERS [FILE]
network_settings() {
	local file=${2:-$SETTINGS}
	echo "{\"sandbox\": {\"network\": {$1}}}" >"$file.new"
	[[ $file != "$SETTINGS" ]] || chown alice "$file.new"
	mv "$file.new" "$file"
}

begin_network_test() {
	begin_test
	network_settings "$ALLOWED"
	echo "nameserver $MOCK_DNS_V4" >"$MOCK/resolv.conf"
	: >"$MOCK/web.log"
	: >"$MOCK/dns.log"
}

end_network_test() {
	end_test
	rm -f "$MANAGED"
	[[ -n ${BATS_TEST_COMPLETED:-} ]] || tail -n 20 "$log" "$DAEMON_LOG" 2>/dev/null
	return 0
}

# Usage: was_refused OPERATION TARGET [PART_OF_THE_RULE]
# Holds if there is exactly one such event.
was_refused() {
	jq -se --arg operation "$1" --arg target "$2" --arg rule "${3:-}" '[.[] | select(.action_id == 2)
		| .unmapped | select(.operation == $operation and .target == $target
			and (.rule.text | contains($rule)))] | length == 1' "$events" >/dev/null ||
		{ jq -c .unmapped "$events" && false; }
}

never_logged() { # LOG TEXT
	! grep "$2" "$MOCK/$1.log"
}

# Usage: fails_inside MESSAGE COMMAND_LINE
fails_inside() {
	inside "{ $2; } 2>&1 | grep -q '$1'"
}
