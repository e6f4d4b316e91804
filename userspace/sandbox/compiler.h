/*
 * Builds policies in child processes. A child has the user's rights, so it reads only what the
 * user could, and limits on time and memory, so no file can hold up the daemon.
 */
#pragma once

#include "sandbox/loaded.h"
#include "sandbox/space.h"

struct order {
	const char *request; /* a policy request, as JSON text */
	const struct identity *identity;
	struct space *space;
	struct loaded *previous; /* NULL for a new sandbox */
	enum policy_update update;
	struct space *far_space; /* of outer bindings, or NULL */
};

struct outcome {
	int err;                   /* -EINTR if the child was ended, so that another try may work */
	struct loaded *loaded;     /* borrowed */
	uint64_t settings_version; /* of the managed settings that went in */
};

struct compile_wait {
	void (*done)(struct compile_wait *wait, const struct outcome *outcome);
	struct job *job;
	LIST_ENTRY(compile_wait) link;
};

/* Calls `done` later, once. Equal orders that are waiting together are built once. */
void compile_submit(struct keeper *keeper, const struct order *order, struct compile_wait *wait);
/* Does nothing if `done` has been called. */
void compile_cancel(struct compile_wait *wait);

/* Starts the children that may start now. */
void compiler_start_jobs(struct keeper *keeper);
void compiler_stop(struct keeper *keeper);
