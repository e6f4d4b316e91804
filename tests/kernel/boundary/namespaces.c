/* A new user namespace lets any process mount, and so choose the paths by which it sees files. */
#include <sched.h>
#include <sys/mount.h>

#include "boundary.h"

#define PLACE "spare"

static void write_own(const char *name, const char *line)
{
	AUTO_CLOSE int fd = MUST(open(text("/proc/self/%s", name), O_WRONLY));

	MUST(write(fd, line, strlen(line)));
}

static void enter_namespaces(int more)
{
	uid_t uid = getuid();
	gid_t gid = getgid();

	MUST(unshare(CLONE_NEWUSER | CLONE_NEWNS | more));
	write_own("setgroups", "deny");
	write_own("uid_map", text("0 %u 1", uid));
	write_own("gid_map", text("0 %u 1", gid));
	if (more & CLONE_NEWPID)
		continue_in_child();
}

static void bind_first(const struct attempt *attempt, const char *place)
{
	enter_namespaces(0);
	MUST(mount(attempt->word[0], place, NULL, MS_BIND | MS_REC, NULL));
}

/* In these, the second word is a name within the first. */
static long open_in_bind(const struct attempt *attempt)
{
	bind_first(attempt, PLACE);
	return open(text(PLACE "/%s", attempt->word[1]), attempt->number, 0644);
}

static long rename_in_bind(const struct attempt *attempt)
{
	bind_first(attempt, PLACE);
	return rename(text(PLACE "/%s", attempt->word[1]), PLACE "/renamed");
}

static long open_after_pivot(const struct attempt *attempt)
{
	bind_first(attempt, PLACE);
	MUST(chdir(PLACE));
	MUST(syscall(SYS_pivot_root, ".", "."));
	MUST(umount2(".", MNT_DETACH));
	return open(text("/%s", attempt->word[1]), attempt->number);
}

static long open_after_chroot(const struct attempt *attempt)
{
	if (getuid() != 0)
		enter_namespaces(0);
	MUST(chroot(attempt->word[0]));
	return open(text("/%s", attempt->word[1]), attempt->number);
}

static long open_in_detached_tree(const struct attempt *attempt)
{
	enter_namespaces(0);
	return openat(MUST(open_tree(AT_FDCWD, attempt->word[0], OPEN_TREE_CLONE)),
		      attempt->word[1], attempt->number);
}

static long open_in_moved_tree(const struct attempt *attempt)
{
	enter_namespaces(0);
	MUST(move_mount(MUST(open_tree(AT_FDCWD, attempt->word[0], OPEN_TREE_CLONE)), "", AT_FDCWD,
			PLACE, MOVE_MOUNT_F_EMPTY_PATH));
	return open(text(PLACE "/%s", attempt->word[1]), attempt->number);
}

static long open_beneath_own_tmpfs(const struct attempt *attempt)
{
	int folder;

	enter_namespaces(0);
	folder = MUST(open(attempt->word[0], O_PATH));
	MUST(mount("tmpfs", attempt->word[0], "tmpfs", 0, NULL));
	return openat(folder, attempt->word[1], attempt->number);
}

static long open_bound_file(const struct attempt *attempt)
{
	bind_first(attempt, attempt->word[1]);
	return open(attempt->word[1], attempt->number);
}

static long open_handle_in_bind(const struct attempt *attempt)
{
	bind_first(attempt, PLACE);
	return open_by_handle_at(MUST(open(PLACE, O_RDONLY)), handle_of(attempt->word[1]),
				 O_DIRECTORY);
}

/* The words are a filesystem type and its options. */
static long mount_new(const struct attempt *attempt)
{
	enter_namespaces(attempt->number);
	return mount("none", PLACE, attempt->word[0], 0, attempt->word[1]);
}

static long mount_by_context(const struct attempt *attempt)
{
	char options[WORD_SIZE], *rest = options;
	int context;

	enter_namespaces(attempt->number);
	context = fsopen(attempt->word[0], 0);
	if (context < 0)
		return -1;
	memcpy(options, attempt->word[1], WORD_SIZE);
	while (rest) {
		const char *key = strsep(&rest, "=");

		MUST(fsconfig(context, FSCONFIG_SET_STRING, key, strsep(&rest, ","), 0));
	}
	if (fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
		return -1;
	return fsmount(context, 0, 0);
}

/* The words are a filesystem type, a name in it, and "read" or "write". */
static long open_in_new_mount(const struct attempt *attempt)
{
	enter_namespaces(attempt->number);
	MUST(mount("none", PLACE, attempt->word[0], 0, NULL));
	return open(text(PLACE "/%s", attempt->word[1]),
		    strcmp(attempt->word[2], "read") == 0 ? O_RDONLY : O_WRONLY | O_CREAT, 0644);
}

/* clang-format off */
static const struct row rows[] = {
	{"read in a bind of a denied folder", open_in_bind, O_RDONLY,
	 "vault/a/ b vault/a/b", EACCES, "shelf/a/ b shelf/a/b"},
	{"read in a bind of a secret's parent", open_in_bind, O_RDONLY,
	 "work/ .env work/.env", EACCES, "work/ a work/a", TMPFS},
	{"write in a bind of a read-only folder", open_in_bind, O_WRONLY,
	 "shelf/ a shelf/a", EACCES, "work/ a work/a"},
	{"create in a bind of a write-denied folder", open_in_bind, O_WRONLY | O_CREAT,
	 "work/locked/ a", EACCES, "work/a/ a", TMPFS},
	{"rename a secret's parent in a bind", rename_in_bind, 0,
	 "work/conf/ app work/conf/app/secret.yml", EXDEV, "work/conf/ a work/conf/a/b", TMPFS},
	{"read a secret bound over a plain file", open_bound_file, O_RDONLY,
	 "work/a.pem work/b", EACCES, "work/a work/b.pem", TMPFS},
	{"write a sysctl bound over a plain file", open_bound_file, O_WRONLY,
	 "/proc/sys/kernel/domainname work/a", EACCES, "work/b work/a", TMPFS | ROOT},
	{"read after pivot_root", open_after_pivot, O_RDONLY,
	 "vault/ a vault/a", EACCES, "shelf/ a shelf/a"},
	{"read after chroot", open_after_chroot, O_RDONLY,
	 "vault/ a vault/a", EACCES, "shelf/ a shelf/a", TMPFS},
	{"read in a detached tree", open_in_detached_tree, O_RDONLY,
	 "vault/ a vault/a", EACCES, "shelf/ a shelf/a"},
	{"write in a tree attached by move_mount", open_in_moved_tree, O_WRONLY,
	 "shelf/ a shelf/a", EACCES, "work/ a work/a", TMPFS},
	{"read beneath a tmpfs of its own", open_beneath_own_tmpfs, O_RDONLY,
	 "vault/ a vault/a", EACCES, "shelf/ a shelf/a", TMPFS},
	{"list a denied folder by handle", open_handle_in_bind, 0,
	 "work/ work/private/", EACCES, "work/ work/a/", NOT_OVERLAY | USERNS_HANDLES},

	{"mount an overlay", mount_new, 0, "overlay lowerdir=vault:shelf", EPERM, "tmpfs", TMPFS},
	{"mount an overlay by fsopen", mount_by_context, 0,
	 "overlay lowerdir=vault:shelf", EPERM, "tmpfs size=1m", TMPFS},
	{"mount an overlay that works in a read-only folder", mount_new, 0,
	 "overlay lowerdir=work,upperdir=shelf/a,workdir=shelf/b shelf/a/ shelf/b/work/c", EPERM,
	 "ramfs", TMPFS},
	{"mount an overlay that works in a read-only folder, by fsopen", mount_by_context, 0,
	 "overlay lowerdir=work,upperdir=shelf/a,workdir=shelf/b shelf/a/ shelf/b/work/c", EPERM,
	 "ramfs mode=755", TMPFS},
	{"mount cgroup2", mount_new, CLONE_NEWCGROUP | CLONE_NEWIPC, "cgroup2", EPERM, "mqueue", TMPFS},
	{"mount cgroup2 by fsopen", mount_by_context, CLONE_NEWCGROUP,
	 "cgroup2 source=none", EPERM, "devpts mode=620", TMPFS},
	{"write a sysctl in a new /proc", open_in_new_mount, CLONE_NEWPID,
	 "proc sys/kernel/domainname write", EACCES, "proc self/oom_score_adj write", TMPFS | ROOT},
	{"write in a new sysfs", open_in_new_mount, CLONE_NEWNET,
	 "sysfs class/net/lo/mtu write", EACCES, "sysfs class/net/lo/mtu read", TMPFS | ROOT},
};
/* clang-format on */

SUBJECT(namespaces, .forks = true);
