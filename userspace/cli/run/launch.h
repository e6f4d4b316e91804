/* Starts a child, and lets it go on only once the daemon has confined it. */
#pragma once

#include <sys/types.h>

#include "audit/spool.h"
#include "policy/policy.h"

struct launch {
	pid_t pid;
	cJSON *reply; /* the daemon's */
	struct spool_reader spool;
	int channel; /* to the child */
};

struct launch_plan {
	const struct policy_request *policy;
	const char *command; /* for people to read */
	bool audit_mode;
	/* Runs in the confined child, and gives its exit status. */
	int (*body)(void *context);
	void *context;
	/* If set, runs there first, and makes a descriptor for the launcher. */
	int (*prepare)(const char *sandbox);
};

/* Leaves the child confined and waiting. On failure it has exited, without running `body`. */
int launch_confine(int daemon, const struct launch_plan *plan, struct launch *launch);
int launch_release(struct launch *launch);
/* The same for a plan with `prepare`. `*prepared` is -1 if that failed. */
int launch_release_prepared(struct launch *launch, int *prepared);
/* Returns how many events could not be stored, after making sure that all others are. */
int launch_flush(int daemon, const struct launch *launch, uint64_t *unrecorded);

void launch_clear(struct launch *launch);
#define AUTO_LAUNCH __attribute__((cleanup(launch_clear))) struct launch
#define LAUNCH_INIT                                                                                \
	{                                                                                          \
		.spool.fd = -1, .channel = -1                                                      \
	}
