#include "host.h"

#include <linux/capability.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"

#define ACTIVE_LSMS "/sys/kernel/security/lsm"
#define KERNEL_BTF "/sys/kernel/btf/vmlinux"

#ifdef __aarch64__
enum {
	OLDEST_MAJOR = 6,
	OLDEST_MINOR = 4
};
#define OLDEST_KERNEL "6.4"
#else
enum {
	OLDEST_MAJOR = 6,
	OLDEST_MINOR = 1
};
#define OLDEST_KERNEL "6.1.76"
#endif

int host_fail_old_kernel(void)
{
	struct utsname system;

	uname(&system);
	return fail(-ENOTSUP,
		    "kernel %s is too old\n"
		    "Fix: install and boot a maintained Linux " OLDEST_KERNEL " or later.\n"
		    "  Debian 12:    sudo apt install linux-image-amd64\n"
		    "  Ubuntu 22.04: sudo apt install linux-generic-hwe-22.04\n"
		    "  WSL2:         wsl --update",
		    system.release);
}

/* Distributions hide the third number, so hooks_check() looks for what it brought. */
int host_check_kernel(void)
{
	struct utsname system;
	char *rest;

	uname(&system);
	long major = strtol(system.release, &rest, 10);
	long minor = *rest ? strtol(rest + 1, NULL, 10) : 0;
	if (major < OLDEST_MAJOR || (major == OLDEST_MAJOR && minor < OLDEST_MINOR))
		return host_fail_old_kernel();
	return 0;
}

int host_check_btf(void)
{
	if (access(KERNEL_BTF, F_OK) == 0)
		return 0;
	return fail(
		-ENOTSUP,
		"the kernel has no BTF: " KERNEL_BTF " is missing\n"
		"Fix: boot a kernel built with CONFIG_DEBUG_INFO_BTF=y, such as your distribution's own.");
}

static int fail_lsm_off(const char *active)
{
	return fail(-ENOTSUP,
		    "the BPF security module is not active\n"
		    "Fix: add it to the kernel's command line.\n"
		    "  GRUB: in /etc/default/grub, append to GRUB_CMDLINE_LINUX\n"
		    "          lsm=%s,bpf\n"
		    "        run `sudo update-grub` (Fedora, RHEL: grub2-mkconfig), and reboot.\n"
		    "  WSL2: in %%UserProfile%%\\.wslconfig, under [wsl2], put\n"
		    "          kernelCommandLine = lsm=%s,bpf\n"
		    "        and run `wsl --shutdown`.",
		    active, active);
}

/* securityfs need not be mounted. Then only a real refusal can tell. */
int host_check_lsm(void)
{
	AUTO_BUFFER active = {0};

	if (file_read(ACTIVE_LSMS, BUFSIZ, &active))
		return 0;
	active.data[strcspn(active.data, "\n")] = '\0';
	AUTO_FREE char *list = xformat(",%s,", active.data);
	return strstr(list, ",bpf,") ? 0 : fail_lsm_off(active.data);
}

bool host_lists_lsms(void)
{
	return access(ACTIVE_LSMS, R_OK) == 0;
}

int host_fail_inactive(void)
{
	return host_check_lsm()
		       ?: fail(-ENOTSUP,
			       "the kernel does not enforce paddock's programs\n"
			       "The BPF security module is probably not active. To see the fix, run\n"
			       "`sudo mount -t securityfs none /sys/kernel/security`, then `paddock doctor`.");
}

int host_check_privilege(void)
{
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};

	if (geteuid() != 0)
		return fail(-EPERM, "only root can run the daemon\nFix: sudo paddock daemon");
	if (syscall(SYS_capget, &header, sets) || !(sets[0].effective & CAP_TO_MASK(CAP_SYS_ADMIN)))
		return fail(
			-EPERM,
			"the daemon needs CAP_SYS_ADMIN, which root lacks here, as in a container\n"
			"Fix: run paddock on the host.");
	return 0;
}
