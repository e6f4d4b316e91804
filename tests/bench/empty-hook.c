/* empty-hook COMMAND...: runs it while a program that does nothing is attached to file_open. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	const struct bpf_insn return_zero[] = {{.code = BPF_ALU64 | BPF_MOV},
					       {.code = BPF_JMP | BPF_EXIT}};
	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = BPF_LSM_MAC,
		    .attach_btf_id = libbpf_find_vmlinux_btf_id("file_open", BPF_LSM_MAC));
	int link = bpf_raw_tracepoint_open(
		NULL, bpf_prog_load(BPF_PROG_TYPE_LSM, "empty", "GPL", return_zero, 2, &options));

	if (argc > 1 && link >= 0 && fcntl(link, F_SETFD, 0) == 0)
		execvp(argv[1], argv + 1);
	perror("empty-hook");
	return 1;
}
