/* Joins a mount table and an automaton into the view that the kernel walks. */
#pragma once

#include "automaton.h"
#include "mounts/mounts.h"
#include "names.h"

struct view {
	struct view_key *keys;
	struct view_node *nodes;
	size_t count;
};

struct view_inputs {
	uint32_t id;
	uint32_t clock; /* the unmount clock from before `mounts` was read */
	const struct mounts *mounts;
	const struct table *table;
	/* A folder whose only name is its `point`, whatever else leads to it. May be NULL. */
	const struct mount *renamed;
	const struct mounts *far_mounts; /* where an outer binding reads paths, or NULL */
};

/* Whether every folder of the filesystem ignores case. */
bool view_folds_case(const struct mount *mount);

void view_build(const struct view_inputs *inputs, struct view *view);
void view_clear(struct view *view);
#define AUTO_VIEW __attribute__((cleanup(view_clear))) struct view
