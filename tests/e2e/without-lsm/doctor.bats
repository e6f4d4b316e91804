# Runs in a guest that was booted with lsm=landlock,yama.

load ../run-helpers

@test "without bpf among the security modules, doctor gives the lsm= line for GRUB and WSL2" {
	run -1 paddock doctor
	[[ $output == *GRUB_CMDLINE_LINUX*lsm=*landlock,yama,bpf*kernelCommandLine\ =\ lsm=*landlock,yama,bpf* ]]
	run -125 paddock run -- touch /scratch/ran
	[[ $output == *"not active"* && ! -e /scratch/ran ]]
}

@test "where the list of modules cannot be read, the self-test finds out" {
	umount /sys/kernel/security
	run -125 paddock run -- touch /scratch/ran
	[[ $output == *"refuse nothing"* && ! -e /scratch/ran ]]
	wait_until [ ! -e /sys/fs/bpf/paddock ]
}
