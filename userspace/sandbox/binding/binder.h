/* Keeps the bindings in step with the host configuration, their settings and their cgroups. */
#pragma once

#include "sandbox/sandbox.h"

struct binder;

struct binder_wait {
	/* On failure, last_error() has the reason. */
	void (*done)(void *context, int err);
	void *context;
	struct sandbox *subject; /* with those within it; NULL for every binding */
	bool is_waiting;
	LIST_ENTRY(binder_wait) link;
};

/* Whether the host configuration needs the programs that know bindings. */
bool binder_is_wanted(void);
/* Sets keeper->binder. Sandboxes must have been adopted. */
int binder_start(struct keeper *keeper);
void binder_free(struct binder *binder);

/* Reads every file now. Fails if the host configuration is unusable. */
int binder_reread(struct binder *binder);
/* Ends the bindings whose cgroup has gone. */
void binder_sweep(struct binder *binder);

/* Calls `done` later, once the bindings are in force or have failed. */
void binder_await(struct binder *binder, struct binder_wait *wait);
void binder_cancel(struct binder_wait *wait);

/* binder_advance() is called after each event, and does nothing unless binder_wake() was. */
void binder_wake(struct binder *binder);
void binder_advance(struct binder *binder);
