# Runs suites that print TAP. Each leaves its log, and a line in the tally, under $RESULTS.

readonly SUITE_SECONDS=${SUITE_SECONDS:-600}
RUNNER=$(dirname "$(realpath "${BASH_SOURCE[0]}")")

# Is this suite wanted? $ONLY holds parts of names, and $SKIP whole ones.
selected() {
	local part
	[[ " ${SKIP:-} " != *" $1 "* ]] || return 1
	for part in ${ONLY:-/}; do
		[[ $1 != *"$part"* ]] || return 0
	done
	return 1
}

run_suite() { # NAME COMMAND...
	local name=$1 log=$RESULTS/${1//\//-}.tap start=$SECONDS status=0
	selected "$name" || return 0
	shift
	timeout --foreground --kill-after 10 "$SUITE_SECONDS" "$@" </dev/null &>"$log" || status=$?
	awk -f "$RUNNER/judge.awk" -v name="$name" -v status="$status" \
		-v seconds=$((SECONDS - start)) -v tally="$RESULTS/tally" "$log"
}

run_bats() { # FOLDER under tests
	local file
	for file in tests/"$1"/*.bats; do
		run_suite "${file#tests/}" \
			bats --tap --print-output-on-failure ${FILTER:+--filter "$FILTER"} "$file"
	done
}
