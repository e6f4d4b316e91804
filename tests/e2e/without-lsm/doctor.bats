# Runs in a guest that was booted with lsm=landlock,yama.

load ../run-helpers

@test "without bpf among the security modules, doctor gives the lsm= line for GRUB and WSL2" {
	line=lsm=$(</sys/kernel/security/lsm),bpf
	run -1 paddock doctor
	[[ $output == *GRUB_CMDLINE_LINUX*" $line"*"kernelCommandLine = $line"* ]]
	run -125 paddock run -- touch /scratch/ran
	[[ $output == *"not active"* && ! -e /scratch/ran ]]
}

@test "where the list of modules cannot be read, the command still does not start" {
	umount /sys/kernel/security
	run -125 paddock run -- touch /scratch/ran
	[[ $output == *"probably not active"* && ! -e /scratch/ran ]]
	wait_until [ ! -e /sys/fs/bpf/paddock ]
}
