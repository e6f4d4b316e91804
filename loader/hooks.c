#include "hooks.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "host.h"

#define LOCKDOWN "/sys/kernel/security/lockdown"

static int find_hook(const struct btf *kernel, const char *hook)
{
	AUTO_FREE char *function = xformat("bpf_lsm_%s", hook);

	return btf__find_by_name_kind(kernel, function, BTF_KIND_FUNC);
}

int hook_arguments(const struct btf *kernel, const char *hook)
{
	int id = find_hook(kernel, hook);

	return id < 0 ? -1 : btf_vlen(btf__type_by_id(kernel, btf__type_by_id(kernel, id)->type));
}

int hooks_check(const struct btf *kernel)
{
	const struct bpf_insn return_zero[] = {{.code = BPF_ALU64 | BPF_MOV},
					       {.code = BPF_JMP | BPF_EXIT}};
	int hook = find_hook(kernel, "file_open");
	AUTO_BUFFER lockdown = {0};

	if (hook < 0)
		return fail(-ENOTSUP,
			    "the kernel was built without the BPF security module\n"
			    "Fix: boot a kernel built with CONFIG_BPF_LSM=y (WSL2: wsl --update).");
	/* Kernels from before this hook may also skip a program that is running already. */
	if (find_hook(kernel, "file_ioctl_compat") < 0)
		return host_fail_old_kernel();
	if (!file_read(LOCKDOWN, BUFSIZ, &lockdown) && strstr(lockdown.data, "[confidentiality]"))
		return fail(
			-EPERM,
			"kernel lockdown forbids programs to read file names\n"
			"Fix: boot with lockdown=integrity instead of lockdown=confidentiality.");

	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = BPF_LSM_MAC,
		    .attach_btf_id = (__u32)hook);
	AUTO_CLOSE int program = bpf_prog_load(BPF_PROG_TYPE_LSM, "paddock_probe", "GPL",
					       return_zero, COUNT_OF(return_zero), &options);
	if (program < 0)
		return fail(
			program,
			"the kernel refuses LSM programs, even an empty one: %s\n"
			"A container, a seccomp filter or the machine's provider forbids them.\n"
			"Fix: run paddock on the host itself, or in a virtual machine with its own kernel.",
			strerror(-program));
	return 0;
}
