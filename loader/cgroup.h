/* The cgroups that sandboxes live in. Each is named by its path. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "enforcer.h"

/* Makes a cgroup whose slot is free. */
int cgroup_create(const struct enforcer *enforcer, const char *path, uint64_t *id);
int cgroup_id(const char *path, uint64_t *id);
int cgroup_add_process(const char *path, pid_t pid);
/* A cgroup that cannot be read counts as populated, unless it is gone. */
bool cgroup_is_populated(const char *path);
void cgroup_remove(const char *path);

/* Shows that the hooks are in force, by having a process refused in a cgroup at `path`. */
int cgroup_prove_enforcement(const struct enforcer *enforcer, const char *path);
