# The kernel accepts both builds of the programs.

load ../run-helpers

@test "the programs load and enforce, without bindings and with them" {
	local try='cat /scratch/open; cat /scratch/secret'
	echo text | tee /scratch/{open,secret}
	echo '{"permissions": {"deny": ["Read(//scratch/secret)"]}}' >/scratch/settings.json
	start_daemon
	run -1 paddock run --settings /scratch/settings.json -- sh -c "$try"
	[[ $output == $'text\ncat: /scratch/secret: Permission denied'* ]]
	mkdir /sys/fs/cgroup/bound
	paddock attach --cgroup /bound --settings /scratch/settings.json
	run -1 sh -c "echo 0 >/sys/fs/cgroup/bound/cgroup.procs; $try"
	[[ $output == $'text\ncat: /scratch/secret: Permission denied' ]]
	stop_daemon
}
