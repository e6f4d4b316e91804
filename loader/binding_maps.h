/* Tells the kernel which cgroups are bound to which sandbox. */
#pragma once

#include "base/memory.h"
#include "binding_records.h"
#include "enforcer.h"

/* A `sandbox` of 0 frees the cgroup. */
int cgroup_bind(struct enforcer *enforcer, uint64_t cgroup, uint64_t sandbox);
int pattern_install(struct enforcer *enforcer, uint64_t sandbox,
		    const struct kernel_pattern *pattern);
void pattern_remove(struct enforcer *enforcer, uint64_t sandbox);
/* Leaves the process free until it calls exec, or takes that back. */
int preparer_set(struct enforcer *enforcer, uint32_t pid, bool prepares);
int sandbox_only_replace(struct enforcer *enforcer, const char (*names)[PROGRAM_NAME_SIZE],
			 size_t count);

/* Whether removing the enforcer would lift a binding or a sandboxOnly entry. */
bool kernel_has_bindings(struct enforcer *enforcer);
