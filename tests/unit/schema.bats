# An example is named NAME.SCHEMA.json, or NAME.json for the settings schema.

validate() {
	/usr/bin/python3 -W ignore -m jsonschema --instance "$2" "policy-schema/$1.schema.json"
}

@test "every example fits its schema" {
	for example in policy-schema/examples/*.json; do
		name=$(basename "$example" .json)
		[[ $name == *.* ]] || name=$name.settings
		validate "${name##*.}" "$example"
	done
}

@test "the schemas reject what paddock rejects" {
	while read -r schema text; do
		echo "$text" >"$BATS_TEST_TMPDIR/bad.json"
		run validate "$schema" "$BATS_TEST_TMPDIR/bad.json"
		[[ $status == 1 && $output != *Traceback* ]]
	done <<-'EOF'
		settings {"permissions": {"deny": ["Read ~/.gnupg/**"]}}
		settings {"sandbox": {"filesystem": {"denyRead": "/"}}}
		settings {"sandbox": {"network": {"deniedDomains": ["https://a.test"]}}}
		host {"allowAuditmode": true}
	EOF
}
