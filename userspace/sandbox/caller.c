#include "sandbox/caller.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"
#include "capabilities.h"

/* A process can be in 65,536 groups. */
#define MAX_PROC_FILE (1 << 20)

const uint64_t sandbox_capabilities = SANDBOX_CAPABILITIES;

/* What follows "\nName:" in a file of /proc, or "". The kernel escapes a process's own name. */
static const char *field(const struct buffer *text, const char *name)
{
	AUTO_FREE char *label = xformat("\n%s:", name);
	const char *at = strstr(text->data, label);

	return at ? at + strlen(label) : "";
}

/* The real, effective, saved and filesystem ids must be one and the same. */
static bool read_single_id(const char *ids, unsigned *id)
{
	char *end;

	*id = (unsigned)strtoul(ids, &end, 10);
	for (int i = 1; i < 4; i++)
		if (end == ids || strtoul(ids = end, &end, 10) != *id)
			return false;
	return true;
}

static void read_groups(const char *list, struct identity *identity)
{
	ARRAY(gid_t) groups = {0};

	for (char *end;; list = end) {
		unsigned long group = strtoul(list, &end, 10);

		if (end == list)
			break;
		*PUSH(&groups) = (gid_t)group;
	}
	identity->groups = groups.items;
	identity->group_count = groups.count;
}

static int read_status(struct caller *caller)
{
	AUTO_CLOSE int fd = openat(caller->proc_fd, "status", O_RDONLY | O_CLOEXEC);
	AUTO_BUFFER status = {0};

	if (fd < 0 || fd_read_all(fd, MAX_PROC_FILE, &status))
		return fail(-ESRCH, "the command's process has gone");
	caller->parent = (pid_t)strtol(field(&status, "PPid"), NULL, 10);
	read_groups(field(&status, "Groups"), &caller->identity);
	if (!read_single_id(field(&status, "Uid"), &caller->identity.uid) ||
	    !read_single_id(field(&status, "Gid"), &caller->identity.gid))
		return fail(-EPERM, "the command's process has several user or group ids");
	if (strtol(field(&status, "NoNewPrivs"), NULL, 10) != 1 ||
	    strtol(field(&status, "Threads"), NULL, 10) != 1 ||
	    (strtoull(field(&status, "CapPrm"), NULL, 16) & ~sandbox_capabilities))
		return fail(-EPERM, "the command's process has not given up its privileges");
	return 0;
}

static uint64_t namespace_of(int proc_fd, const char *link)
{
	struct stat status;

	return fstatat(proc_fd, link, &status, 0) ? 0 : status.st_ino;
}

/*
 * In a user namespace of its own, a process could have mounted things wherever it liked, and so
 * moved the paths that an administrator denied.
 */
int process_read_surroundings(int proc_fd, struct surroundings *out)
{
	uint64_t users = namespace_of(proc_fd, "ns/user");
	struct statx root;

	if (users != namespace_of(AT_FDCWD, "/proc/self/ns/user"))
		return fail(-EPERM,
			    "the command is in a user namespace, as in a rootless container\n"
			    "Fix: run paddock on the host.");
	if (statx(proc_fd, "root", AT_STATX_DONT_SYNC, STATX_INO, &root))
		return fail_errno("cannot find the command's root folder");
	*out = (struct surroundings){
		.mount_namespace = namespace_of(proc_fd, "ns/mnt"),
		.network_namespace = namespace_of(proc_fd, "ns/net"),
		.root_device = (uint64_t)root.stx_dev_major << 32 | root.stx_dev_minor,
		.root_inode = root.stx_ino,
	};
	return 0;
}

static int open_process(const char *pid)
{
	AUTO_FREE char *path = xformat("/proc/%s", pid);

	return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

int caller_inspect(int pidfd, struct caller *caller)
{
	AUTO_FREE char *path = xformat("/proc/self/fdinfo/%d", pidfd);
	AUTO_BUFFER info = {0};

	*caller = (struct caller){.pidfd = -1, .proc_fd = -1};
	if (file_read(path, MAX_PROC_FILE, &info) == 0)
		caller->pid = (pid_t)strtol(field(&info, "Pid"), NULL, 10);
	if (caller->pid <= 0)
		return fail(-EBADF, "the request names no running process");

	AUTO_FREE char *pid = xformat("%d", caller->pid);
	caller->pidfd = fcntl(pidfd, F_DUPFD_CLOEXEC, 0);
	caller->proc_fd = open_process(pid);
	/* While it lives, its number cannot have passed to another process. */
	if (caller->pidfd < 0 || caller->proc_fd < 0 || !caller_is_alive(caller))
		return fail(-ESRCH, "the command's process has gone");
	return read_status(caller)
		       ?: process_read_surroundings(caller->proc_fd, &caller->surroundings);
}

bool caller_is_alive(const struct caller *caller)
{
	struct pollfd exited = {.fd = caller->pidfd, .events = POLLIN};

	return poll(&exited, 1, 0) == 0;
}

void caller_clear(struct caller *caller)
{
	fd_close(&caller->pidfd);
	fd_close(&caller->proc_fd);
	free(MOVE(caller->identity.groups));
}

char *process_cgroup(pid_t pid)
{
	AUTO_FREE char *path = xformat("/proc/%d/cgroup", pid);
	AUTO_BUFFER text = {0};

	buffer_append(&text, "\n", 1);
	if (file_read(path, MAX_PROC_FILE, &text))
		return NULL;
	const char *line = field(&text, "0:");
	return xstrndup(line, strcspn(line, "\n"));
}

int process_check_outside(pid_t pid, const char *cgroup)
{
	AUTO_FREE char *found = process_cgroup(pid);

	if (!found)
		return fail(-ESRCH, "the daemon cannot see the calling process");
	return path_below(found, cgroup) ? fail(-EPERM, "sandboxes cannot use the daemon") : 0;
}

int process_check_surroundings(int proc_fd, const struct surroundings *expected)
{
	struct surroundings found;

	if (namespace_of(proc_fd, "ns/mnt") != expected->mount_namespace ||
	    process_read_surroundings(proc_fd, &found) ||
	    memcmp(&found, expected, sizeof(found)) != 0)
		return fail(-ESRCH, "the command's process has left its namespaces");
	return 0;
}

int process_find(const struct surroundings *wanted)
{
	AUTO_STRINGS names = {0};

	strings_add(&names, "self");
	for (size_t i = 0; i < names.count; i++) {
		AUTO_CLOSE int fd = open_process(names.items[i]);

		if (fd >= 0 && process_check_surroundings(fd, wanted) == 0)
			return MOVE_FD(fd);
		if (i == 0)
			(void)folder_list("/proc", &names);
	}
	return -ESRCH;
}

void identity_copy(struct identity *to, const struct identity *from)
{
	*to = *from;
	to->groups = xcalloc(from->group_count, sizeof(gid_t));
	for (size_t i = 0; i < from->group_count; i++)
		to->groups[i] = from->groups[i];
}

bool identity_equals(const struct identity *a, const struct identity *b)
{
	return a->uid == b->uid && a->gid == b->gid && a->group_count == b->group_count &&
	       (!a->group_count ||
		memcmp(a->groups, b->groups, a->group_count * sizeof(gid_t)) == 0);
}
