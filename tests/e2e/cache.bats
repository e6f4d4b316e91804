# What is remembered changes no verdict: positions of folders, and compiled policies.

load run-helpers

# Usage: settings_denying NAME
settings_denying() {
	jq -nc --arg name "$1" '{permissions: {deny: ["Read(./secret)", "Edit(./fixed)",
		"Read(./open/*/private)", "Read(./changing/" + $name + ")"]}}'
}

shuffle_into() { # FILE
	fresh_tmpfs /scratch/tree
	mount --make-shared /scratch/tree
	env --chdir /scratch/tree shuffle 250 "$(settings_denying a)" "$(settings_denying private)" >"$1" 2>"$1.said" ||
		{ tail "$1" "$1.said" && false; }
	umount --lazy /scratch/tree
}

@test "the cache changes no verdict while folders, mounts and the policy change" {
	local step
	start_daemon paddock-uncached
	shuffle_into /scratch/uncached
	start_daemon
	shuffle_into /scratch/cached
	diff /scratch/uncached /scratch/cached
	for step in {in,out}'side '{swap,remake,bind,unmount} 'outside reload'; do
		grep -q "^$step .* done " /scratch/cached
	done
	grep -q '^inside swap .* EXDEV ' /scratch/cached
	(($(cut -d ' ' -f 6 /scratch/cached | grep w | grep r | grep -e - | sort -u | wc -l) > 10))
}

@test "the same request follows its files and links afresh at each start" {
	share_daemon
	local reads=(paddock run --settings /scratch/tree/settings.json -- cat)
	fresh_tmpfs /scratch/tree
	cd /scratch/tree
	echo text | tee one two
	ln -s one link
	echo '{"permissions": {"deny": ["Read(./link)"]}}' >settings.json
	run -0 "${reads[@]}" two
	run "${reads[@]}" one
	refused
	ln -sf two link
	run "${reads[@]}" two
	refused
	run -0 "${reads[@]}" one
	echo '{"permissions": {"deny": ["Read(./one)" ]}}' >settings.json
	run "${reads[@]}" one
	refused
	run -0 "${reads[@]}" two
}
