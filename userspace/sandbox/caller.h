/* What the daemon knows of a process. All of it comes from the kernel, none from the client. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/process.h"

/* What root keeps inside a sandbox: power over files and its own processes, none over the host. */
extern const uint64_t sandbox_capabilities;

/* Tells namespaces and root folders apart, across a restart too. */
struct surroundings {
	uint64_t mount_namespace, network_namespace;
	uint64_t root_device, root_inode;
};

struct caller {
	pid_t pid, parent;
	struct identity identity;
	struct surroundings surroundings;
	int pidfd;
	int proc_fd; /* its folder in /proc */
};

/* Fails unless the process is fit to become a sandbox's first. */
int caller_inspect(int pidfd, struct caller *caller);
bool caller_is_alive(const struct caller *caller);
void caller_clear(struct caller *caller);

/* Its path within cgroup2, or NULL if the process has gone. */
char *process_cgroup(pid_t pid);
/* Fails for a process in a cgroup at or below `cgroup`, which is a path within cgroup2. */
int process_check_outside(pid_t pid, const char *cgroup);

int process_read_surroundings(int proc_fd, struct surroundings *out);
int process_check_surroundings(int proc_fd, const struct surroundings *expected);
/* Opens the /proc folder of some process in these surroundings. Returns it, or -ESRCH. */
int process_find(const struct surroundings *wanted);

void identity_copy(struct identity *to, const struct identity *from);
bool identity_equals(const struct identity *a, const struct identity *b);
