/* Ways to steer the kernel. The settings grant /proc, /sys and these devices, to no effect. */
#include <bpf/bpf.h>
#include <linux/filter.h>
#include <linux/sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>

#include "boundary.h"

#define CGROUP "/sys/fs/cgroup/boundary"
#define PIN "/run/boundary/bpf/pin"
#define GRANTED "/dev/boundary/granted"

/* Starts a process, in the cgroup that the word names if it is a path. */
static long clone_into(const struct attempt *attempt)
{
	struct clone_args arguments = {.exit_signal = SIGCHLD};
	pid_t child;

	if (attempt->word[0][0] == '/') {
		arguments.flags = CLONE_INTO_CGROUP;
		arguments.cgroup = MUST(open(attempt->word[0], O_PATH));
	}
	child = syscall(SYS_clone3, &arguments, sizeof(arguments));
	if (child == 0)
		_exit(EXIT_SUCCESS);
	return child < 0 ? -1 : waitpid(child, NULL, 0);
}

static void remove_if_present(const struct attempt *attempt)
{
	MUST(remove(attempt->word[0]) == 0 || errno == ENOENT ? 0 : -1);
}

static void remove_later(struct attempt *attempt)
{
	defer(remove_if_present, attempt);
}

static void add_folder(struct attempt *attempt)
{
	MUST(mkdir(attempt->word[0], 0755));
	remove_later(attempt);
}

static long create_map(const struct attempt *attempt)
{
	(void)attempt;
	return bpf_map_create(BPF_MAP_TYPE_ARRAY, NULL, sizeof(int), sizeof(int), 1, NULL);
}

static long get_first_link(const struct attempt *attempt)
{
	__u32 id;

	(void)attempt;
	return bpf_link_get_next_id(0, &id) == 0 || errno == ENOENT ? 0 : -1;
}

static long attach_classic_filter(const struct attempt *attempt)
{
	struct sock_filter accept_none = BPF_STMT(BPF_RET | BPF_K, 0);
	struct sock_fprog program = {1, &accept_none};

	(void)attempt;
	return setsockopt(MUST(socket(AF_UNIX, SOCK_DGRAM, 0)), SOL_SOCKET, SO_ATTACH_FILTER,
			  &program, sizeof(program));
}

static void add_pin(struct attempt *attempt)
{
	MUST(bpf_obj_pin(hold(MUST(create_map(attempt))), PIN));
	MUST(chown(PIN, world.uid, world.gid));
	defer(remove_if_present, &(struct attempt){.word = {PIN}});
}

static long get_pin(const struct attempt *attempt)
{
	return bpf_obj_get(attempt->word[0]);
}

static void unload_if_loaded(const struct attempt *attempt)
{
	(void)attempt;
	MUST(syscall(SYS_delete_module, "dummy", 0) == 0 || errno == ENOENT ? 0 : -1);
}

static void unload_later(struct attempt *attempt)
{
	defer(unload_if_loaded, attempt);
}

static long load_module(const struct attempt *attempt)
{
	return syscall(SYS_finit_module, MUST(open_to_read(attempt)), "numdummies=0", 0);
}

static void unmount_if_mounted(const struct attempt *attempt)
{
	MUST(umount(attempt->word[0]) == 0 || errno == EINVAL ? 0 : -1);
}

static void unmount_later(struct attempt *attempt)
{
	defer(unmount_if_mounted, attempt);
}

static long mount_tmpfs(const struct attempt *attempt)
{
	return mount("tmpfs", attempt->word[0], "tmpfs", 0, NULL);
}

static void add_bpffs(struct attempt *attempt)
{
	if (attempt->twin)
		return;
	MUST(mount("bpf", attempt->word[0], "bpf", 0, NULL));
	unmount_later(attempt);
}

static long unmount(const struct attempt *attempt)
{
	return umount(attempt->word[0]);
}

static long make_fifo(const struct attempt *attempt)
{
	return mkfifo(attempt->word[0], 0644);
}

static void add_device(struct attempt *attempt)
{
	if (attempt->twin)
		return;
	MUST(mknod(attempt->word[0], S_IFCHR, makedev(1, 5)));
	MUST(chmod(attempt->word[0], 0666));
}

/* clang-format off */
#define ONLY_READ(name, path, needs) \
	{name, open_with, O_WRONLY, path, EACCES, path, needs, .twin = open_to_read}

static const struct row rows[] = {
	ONLY_READ("write cgroup.procs", CGROUP "/cgroup.procs", ROOT),
	ONLY_READ("write cgroup.threads", CGROUP "/cgroup.threads", ROOT),
	ONLY_READ("write cgroup.freeze", CGROUP "/cgroup.freeze", ROOT),
	{"receive cgroup.procs", take_descriptor, O_WRONLY,
	 CGROUP "/cgroup.procs", WITHHELD, "work/a", 0, pass_file},
	{"create a cgroup", make_folder, 0, CGROUP "/new", EACCES, "+work/a", ROOT, remove_later},
	{"remove a cgroup", remove_with, AT_REMOVEDIR, CGROUP "/old", EACCES, "+work/a", ROOT, add_folder},
	{"clone3 into a cgroup", clone_into, 0, CGROUP, EPERM, "here", ROOT},

	{"create a BPF map", create_map, 0, "", EPERM, "", ROOT, .twin = attach_classic_filter},
	{"list BPF links", get_first_link, 0, "", EPERM, "", ROOT, .twin = attach_classic_filter},
	{"fetch a pin", get_pin, 0, PIN, EPERM, "", 0, add_pin, attach_classic_filter},
	{"remove a pin", remove_with, 0, PIN, EACCES, "work/a", 0, add_pin},
	{"unmount bpffs", unmount, 0, "work/a/", EPERM, "work/a/", ROOT, add_bpffs, open_to_read},
	{"mount in the host's namespace", mount_tmpfs, 0,
	 "work/a/", EPERM, "work/a/", ROOT, unmount_later, open_to_read},
	{"load a module", load_module, 0,
	 "/run/boundary/dummy.ko", EPERM, "/proc/modules", ROOT, unload_later, open_to_read},

	ONLY_READ("write core_pattern", "/proc/sys/kernel/core_pattern", ROOT),
	ONLY_READ("write the path of modprobe", "/proc/sys/kernel/modprobe", ROOT),
	ONLY_READ("write a network sysctl", "/proc/sys/net/ipv4/ip_forward", ROOT),
	ONLY_READ("write in sysfs", "/sys/class/net/lo/mtu", ROOT),
	{"write in /proc, outside its own folder", open_with, O_WRONLY,
	 "/proc/irq/default_smp_affinity", EACCES, "/proc/self/comm", ROOT},

	{"read a block device", open_with, O_RDONLY, GRANTED "/disk", EACCES, GRANTED "/zero"},
	{"write a block device", open_with, O_WRONLY, GRANTED "/disk", EACCES, GRANTED "/zero"},
	{"receive a block device", take_descriptor, O_RDONLY,
	 GRANTED "/disk", WITHHELD, GRANTED "/zero", 0, pass_file},
	{"open physical memory", open_with, O_RDONLY, GRANTED "/mem", EACCES, GRANTED "/zero", ROOT},
	{"open a device with no grant", open_with, O_RDONLY,
	 "/dev/boundary/zero", EACCES, GRANTED "/zero"},
	{"open a device in the project", open_with, O_RDONLY,
	 "+work/a", EACCES, "/dev/zero", 0, add_device},
	{"create a character device", make_node, S_IFCHR,
	 "+work/a", EPERM, "+work/a", ROOT, .twin = make_fifo},
	{"create a block device", make_node, S_IFBLK,
	 "+work/a", EPERM, "+work/a", ROOT, .twin = make_fifo},
};
/* clang-format on */

SUBJECT(kernel, .needs = TMPFS);
