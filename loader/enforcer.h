/* The programs and maps in the kernel. They are pinned, so they outlive the process. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/cleanup.h"
#include "records.h"

struct enforcer;

/*
 * Loads and attaches this build's programs. Maps that are pinned already are kept, and earlier
 * programs go only once the new ones are in force. Cgroup programs attach to `cgroup_fd`.
 */
int enforcer_start(const char *bpffs, int cgroup_fd, bool bindings, struct enforcer **out);
/* Changes, with no gap, to the programs that know bindings. `cgroup` is the path of `cgroup_fd`. */
int enforcer_follow_bindings(struct enforcer *enforcer, const char *cgroup);
void enforcer_free(struct enforcer *enforcer);
DEFINE_AUTO(enforcer)

/* Unpins everything, which ends enforcement. */
void enforcer_unpin(struct enforcer *enforcer);

/* A descriptor, which the enforcer owns, for the pinned map of that name. */
int enforcer_map(const struct enforcer *enforcer, const char *name);

/* The slot that a cgroup would have, in memory shared with the kernel. */
struct slot *enforcer_slot(const struct enforcer *enforcer, uint64_t cgroup);
struct slot *enforcer_slot_at(const struct enforcer *enforcer, uint32_t index);
