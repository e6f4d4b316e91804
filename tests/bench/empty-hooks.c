/*
 * empty-hooks OBJECT... -- COMMAND...: runs the command while a program that does nothing is on
 * each hook that those BPF objects use.
 */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/text.h"

static int attach_empty(const struct bpf_program *model, int root_cgroup)
{
	const char *section = bpf_program__section_name(model);
	enum bpf_attach_type place = bpf_program__expected_attach_type(model);
	bool on_cgroup = starts_with(section, "cgroup");
	const struct bpf_insn allow[] = {{.code = BPF_ALU64 | BPF_MOV, .imm = on_cgroup},
					 {.code = BPF_JMP | BPF_EXIT}};
	int hook = on_cgroup ? 0 : libbpf_find_vmlinux_btf_id(strchr(section, '/') + 1, place);
	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = place,
		    .attach_btf_id = hook);

	if (hook < 0) /* This kernel lacks it. */
		return 0;
	int program = bpf_prog_load(bpf_program__type(model), "empty", "GPL", allow,
				    COUNT_OF(allow), &options);
	int link = on_cgroup ? bpf_link_create(program, root_cgroup, place, NULL)
			     : bpf_raw_tracepoint_open(NULL, program);
	return link < 0;
}

static int attach_all(const char *path, int root_cgroup)
{
	struct bpf_object *object = bpf_object__open(path);
	struct bpf_program *program;
	const char *last = "";

	if (!object)
		return -1;
	/* Programs that follow each other on one hook are variants, of which paddock loads one. */
	bpf_object__for_each_program(program, object)
		if (!equals(EXCHANGE(last, bpf_program__section_name(program)),
			    bpf_program__section_name(program)) &&
		    attach_empty(program, root_cgroup))
			return -1;
	return 0;
}

int main(int argc, char **argv)
{
	int root_cgroup = open("/sys/fs/cgroup", O_RDONLY | O_CLOEXEC), at = 1, status;
	pid_t child;

	libbpf_set_print(NULL);
	while (at < argc && !equals(argv[at], "--") && attach_all(argv[at], root_cgroup) == 0)
		at++;
	/* This process holds the links, since each descriptor would add to the command's forks. */
	if (at + 1 < argc && equals(argv[at], "--") &&
	    posix_spawnp(&child, argv[at + 1], NULL, NULL, argv + at + 1, environ) == 0 &&
	    waitpid(child, &status, 0) == child)
		return status != 0;
	perror("empty-hooks");
	return 1;
}
