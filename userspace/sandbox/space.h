/* A mount namespace, as seen from one root folder. Sandboxes that start in it share it. */
#pragma once

#include "sandbox/keeper.h"

struct space {
	struct keeper *keeper;
	struct surroundings surroundings;
	struct mounts *mounts;
	uint32_t clock; /* the unmount clock from before `mounts` was read */
	int namespace_fd, root_fd, mountinfo_fd;
	sd_event_source *watch;
	size_t references;
	LIST_ENTRY(space) link;
};

/* The space of the process with that /proc folder, with its mount table up to date. */
int space_get(struct keeper *keeper, int proc_fd, const struct surroundings *surroundings,
	      struct space **out);
struct space *space_hold(struct space *space);
/* Drops one reference. */
void space_free(struct space *space);
DEFINE_AUTO(space)

/* Reads the mount table again if it has changed, and tells the space's sandboxes. */
void space_catch_up(struct space *space);

/* Moves the calling process into the space. */
int space_enter(const struct space *space);
