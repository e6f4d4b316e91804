#include "cgroup.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/file.h"
#include "host.h"

/* Half of the slots are always free. */
#define CREATE_ATTEMPTS 64
/* Less than the hooks climb to find a sandbox. */
#define MAX_DEPTH_WITHIN "16"

static int write_control(const char *path, const char *name, const char *value)
{
	AUTO_FREE char *file = xformat("%s/%s", path, name);
	AUTO_CLOSE int fd = open(file, O_WRONLY | O_CLOEXEC);

	return fd < 0 || write(fd, value, strlen(value)) < 0 ? fail_errno("cannot write %s", file)
							     : 0;
}

int cgroup_id(const char *path, uint64_t *id)
{
	struct stat status;

	if (stat(path, &status))
		return fail_errno("cannot find %s", path);
	*id = status.st_ino;
	return 0;
}

int cgroup_create(const struct enforcer *enforcer, const char *path, uint64_t *id)
{
	for (int attempt = 0; attempt < CREATE_ATTEMPTS; attempt++) {
		if (mkdir(path, 0755))
			return fail_errno("cannot create the cgroup %s", path);
		int err = write_control(path, "cgroup.max.depth", MAX_DEPTH_WITHIN)
				  ?: cgroup_id(path, id);
		if (!err && !enforcer_slot(enforcer, *id)->cgroup)
			return 0;
		(void)rmdir(path);
		if (err)
			return err;
	}
	return fail(-ENOSPC, "the kernel's table of sandboxes is full: end some of them");
}

int cgroup_add_process(const char *path, pid_t pid)
{
	AUTO_FREE char *number = xformat("%d", pid);

	return write_control(path, "cgroup.procs", number);
}

bool cgroup_is_populated(const char *path)
{
	AUTO_FREE char *file = xformat("%s/cgroup.events", path);
	AUTO_BUFFER events = {0};
	int err = file_read(file, BUFSIZ, &events);

	return err ? err != -ENOENT : !strstr(events.data, "populated 0");
}

static int remove_if_folder(const char *path, const struct stat *status, int type, struct FTW *at)
{
	(void)status;
	(void)at;
	return type == FTW_DP ? rmdir(path) : 0;
}

void cgroup_remove(const char *path)
{
	if (rmdir(path) && errno == EBUSY)
		(void)nftw(path, remove_if_folder, 4, FTW_DEPTH | FTW_PHYS);
}

/* Exits with 0 if the same open works outside the cgroup and is refused inside. */
static _Noreturn void provoke_refusal(const char *path)
{
	if (open("/", O_RDONLY | O_CLOEXEC) < 0 || cgroup_add_process(path, 0))
		_exit(EXIT_OWN_FAILURE);
	_exit(open("/", O_RDONLY | O_CLOEXEC) >= 0 || errno != EACCES);
}

int cgroup_prove_enforcement(const struct enforcer *enforcer, const char *path)
{
	uint64_t id = 0;
	int status = 0, err = cgroup_create(enforcer, path, &id);

	if (err)
		return err;
	/* No view has the number 0, so nothing can be judged and all is refused. */
	struct slot *slot = enforcer_slot(enforcer, id);
	*slot = (struct slot){.cgroup = id};

	pid_t child = fork();
	if (child == 0)
		provoke_refusal(path);
	if (child < 0 || waitpid(child, &status, 0) < 0)
		err = fail_errno("cannot start the self-test");
	else if (WIFEXITED(status) && WEXITSTATUS(status) == 1)
		err = host_fail_inactive();
	else if (status)
		err = fail(-EIO, "cannot move a process into %s", path);
	slot->cgroup = 0;
	cgroup_remove(path);
	return err;
}
