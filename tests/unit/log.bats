# `paddock verify` and `paddock events`, on logs that sample-log writes with the daemon's code.

FIXTURE=tests/fixtures/log-1

setup() {
	world=$BATS_TEST_TMPDIR log=$BATS_TEST_TMPDIR/log
	first=$log/000000000000001.jsonl
	export TZ=UTC
}

# Usage: finds TEXT [OPTION]...
finds() {
	run paddock verify --log "$log" "${@:2}"
	[[ $status -eq 1 && $output == *"$1"* && $output == *'NOT intact'* ]]
}

head_of() {
	paddock verify --log "$1" | sed -n 's/^Head: //p'
}

@test "verify finds an edited, removed, reordered, repeated or foreign record" {
	sample-log "$world"
	sample-log "$world/other"
	paddock verify --log "$log"
	cp "$first" "$world/good"
	while IFS='|' read -r edit problem; do
		sed "$edit" "$world/good" >"$first"
		finds "$problem"
	done <<-EOF
		20s/refused/allowed/|.jsonl:20: record 20 was edited
		\$s/stopped/resting/|was edited
		20d|.jsonl:20: record 20 is missing
		20,29d|records 20 to 29 are missing
		1d|record 1 is missing
		20{h;d};21G|record 20 is out of order
		20p|record 20 is out of order or repeated
		20s/.*/{}/|:20: the line is not a record
		20s/"format":1/"format":2/|format 2, of a later release
		\$r $world/other/log/000000000000001.jsonl|record 1 is from another log
	EOF
}

@test "a record's hash is what b2sum gives, and a matching new one does not hide an edit" {
	sample-log "$world"
	line=$(sed -n 20p "$first")
	[[ $(printf %s "${line:0:-68}" | b2sum -l 256) == "${line: -68:64}  -" ]]
	line=${line/refused/allowed}
	hash=$(printf %s "${line:0:-68}" | b2sum -l 256)
	printf '%s%s"}}}\n' "${line:0:-68}" "${hash:0:64}" >"$world/forged"
	sed -i -e "20r $world/forged" -e 20d "$first"
	finds 'record 20 was replaced'
}

@test "a head exposes a log that was shortened or written anew" {
	sample-log "$world"
	head=$(head_of "$log")
	paddock verify --log "$log" --head "$head"
	sed -i '70,$d' "$first"
	finds 'it was shortened' --head "$head"
	rm "$world/counters"
	sample-log "$world"
	paddock verify --log "$log"
	finds 'the log was rewritten' --head "$head"
}

@test "the next daemon records that the log was shortened, and leaves the gap" {
	sample-log "$world"
	sed -i '70,$d' "$first"
	sample-log "$world" 1
	finds 'records 70 to'
	paddock events --log "$log" | grep -q 'was since shortened or replaced'
}

@test "a torn last line is no fault, and the next daemon cuts it off" {
	sample-log "$world"
	truncate --size -100 "$first"
	rm "$world/counters"
	run paddock verify --log "$log"
	[[ $status -eq 0 && $output == *unfinished* ]]
	sample-log "$world" 1
	run paddock verify --log "$log"
	[[ $status -eq 0 && $output != *unfinished* ]]
	paddock events --log "$log" | grep -q 'that a crash left unfinished'
}

@test "old files are compressed and age out, and any other missing file is found" {
	for _ in {1..30}; do LOG_BYTES=250000 sample-log "$world" 60; done
	files=("$log"/*.gz)
	((${#files[@]} > 4 && $(cat "$log"/* | wc -c) < 250000))
	gzip --test "${files[@]}"
	[[ $(paddock verify --log "$log") == *'earlier ones have aged out'* ]]
	for file in "${files[0]}" "${files[2]}"; do
		mv "$file" "$world/aside"
		finds 'are missing'
		mv "$world/aside" "$file"
	done
	truncate --size -200 "${files[1]}"
	finds 'is damaged'
	run paddock events --log "$log"
	[[ $status -eq 1 && $output == *'ended, with 60 violations'*'damaged records were left out'* ]]
}

@test "files that age out while verify reads the oldest are no fault" {
	LOG_BYTES=250000 sample-log "$world" 60
	cp "$log"/000000000000001.* "$world"
	for _ in {1..30}; do LOG_BYTES=250000 sample-log "$world" 60; done
	files=("$log"/*.gz)
	intact=$(paddock verify --log "$log")
	cp "$world"/000000000000001.* "$log"
	[[ $(paddock verify --log "$log") == "$intact" ]]
	rm "${files[0]}"
	finds 'are missing'
}

@test "--since does not open files that ended before it" {
	LOG_BYTES=2000000 sample-log "$world" 900
	for file in "$log"/*.gz; do
		echo 'unreadable' | gzip | head -c 20 >"$file"
		touch -d '2 hours ago' "$file"
	done
	run paddock events --log "$log" --since 1h
	[[ $status -eq 0 && $output == *'ended, with 900 violations'* ]]
	run paddock events --log "$log" --since 3h
	[[ $status -eq 1 ]]
	[[ -z $(paddock events --log "$log" --since 2200-01-01) ]]
}

@test "events shows the rule and the ancestry, and lets no path steer the terminal" {
	sample-log "$world"
	run paddock events --log "$log"
	[[ $output == *'refused read /home/ann/app/.env, 57 times  [credential]'* ]]
	[[ $output == *'by cat (812) < bash < claude; rule: Read(.env) (--settings:1)'* ]]
	[[ $output == *'recorded exec git push https://***@git.test/app'* ]]
	[[ $output == *'\x0a\x1b[2J\xff]é'* && $output != *$'\e'* && $output != *'is running'* ]]
	run paddock events --log "$log" --sandbox 000000000003
	[[ $output == *bob* && $output != *'  ann  '* ]]
	paddock events --log "$log" --json --all | cmp - "$first"
	run grep SECRET "$first" "$world"/0*
	[[ $status -eq 1 ]]
}

@test "bad arguments get a reason and status 2" {
	while IFS='|' read -r arguments reason; do
		read -ra words <<<"$arguments"
		run paddock "${words[@]}"
		[[ $status -eq 2 && $output == *"$reason"* ]]
	done <<-EOF
		events --log $world --since yesterday|is not a time
		events --log $world --sandbox ../x|is not a sandbox's id
		verify --log $world --head 12|--head needs
		verify --log $world|there is no log
		verify --log $world/none|No such file
	EOF
}

@test "a log of format 1 can be checked, read and continued" {
	[[ $(head_of $FIXTURE) == "$(<$FIXTURE.head)" ]]
	paddock events --log $FIXTURE | grep -q 'refused read /home/ann/app/.env, 57 times'
	cp -r $FIXTURE "$log"
	sample-log "$world" 1
	paddock verify --log "$log" --head "$(<$FIXTURE.head)"
}

@test "the schema has every record, and nothing that is never written" {
	schema=policy-schema/event.schema.json
	LOG_BYTES=200000 sample-log "$world/aged" 400
	printf torn >>"$(find "$world/aged/log" -name '*.jsonl' | sort | tail -n 1)"
	sample-log "$world/aged" 0
	sample-log "$world"
	{
		cat "$first" "$world/000000000002"
		paddock events --log "$world/aged/log" --json --all | grep '"operation":"log-'
	} | jq -s . >"$world/records.json"
	jq '{"$schema": ."$schema", "$defs": ."$defs", items: del(."$schema", ."$defs")}' $schema \
		>"$world/schema.json"
	/usr/bin/python3 -W ignore -m jsonschema --instance "$world/records.json" "$world/schema.json"
	diff <(jq -r '.properties.unmapped.properties.operation.enum[]' $schema | sort) \
		<(jq -r '.[].unmapped.operation' "$world/records.json" | sort -u)
	diff <(jq -r '.. | .properties? // {} | keys[]' $schema | sort -u) \
		<(jq -r '.. | objects | keys[]' "$world/records.json" | sort -u)
}
