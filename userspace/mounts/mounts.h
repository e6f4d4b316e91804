/* The only reader of mount tables. It turns the kernel's names for files into paths, and back. */
#pragma once

#include <stdint.h>

#include "base/cleanup.h"
#include "base/memory.h"

struct mount {
	uint32_t device; /* the superblock, in the kernel's encoding, or a DEVICE_ constant */
	char *root;      /* the folder of that superblock which is mounted */
	char *point;
	char *type;
};

struct mounts {
	struct mount *items;
	size_t count, capacity;
};

int mounts_parse(const char *mountinfo, struct mounts **out);
/* Reads an open /proc/PID/mountinfo from its start. */
int mounts_read(int fd, struct mounts **out);
int mounts_read_own(struct mounts **out);
void mounts_free(struct mounts *mounts);
DEFINE_AUTO(mounts)

/* Where a whole filesystem of this type is mounted, or NULL. */
const char *mounts_find_type(const struct mounts *mounts, const char *type);
/* Where cgroup2 is mounted. Fails with the fix if it is not. */
int find_cgroup2(const struct mounts *mounts, const char **point);

/* The mount that holds an absolute path without links, or NULL. */
const struct mount *mounts_find(const struct mounts *mounts, const char *path);

/* The kernel's name for an absolute path without links: a superblock and a path within it. */
char *mounts_locate(const struct mounts *mounts, const char *path, uint32_t *device);

/* Appends every path of the file that the kernel names so. */
void mounts_names(const struct mounts *mounts, uint32_t device, const char *inner,
		  struct strings *out);

/* Appends an absolute path without links, then every other path of the same file. */
void mounts_aliases(const struct mounts *mounts, const char *path, struct strings *out);
