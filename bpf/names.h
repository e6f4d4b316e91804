/*
 * How a sandbox's mount table reaches the kernel: as a view, a tree of the folders that are
 * mounted. Its first level is the superblock. Each further edge is one piece of a file name.
 * Where something is mounted, the node holds the automaton's state for each mount point.
 */
#pragma once

#include <linux/magic.h>

#include "portable.h"

#define MINOR_BITS 20

/* These can be mounted afresh, so all their superblocks count as one. No device has this major. */
#define DEVICE_PROC 0xffffffffU
#define DEVICE_SYSFS 0xfffffffeU

INLINE __u32 device_key(unsigned long magic, __u32 device)
{
	return magic == PROC_SUPER_MAGIC ? DEVICE_PROC
	       : magic == SYSFS_MAGIC    ? DEVICE_SYSFS
					 : device;
}

/*
 * Device numbers get reused, so a view must not outlive a superblock. A clock ticks at each
 * unmount, and a map holds the tick at which each device last went. Two more keys live in it.
 */
#define UNMOUNT_CLOCK 0xfffffffdU
#define UNMOUNT_UNRECORDED 0xfffffffcU /* the last tick that found the map full */

#define MAX_DEPTH 1024 /* folders above a file; a deeper one is refused */
#define MAX_NAMES 5    /* names of one file that the policy tells apart; more are refused */
#define PIECE_SIZE 24
#define MAX_VIEW_NODES (1U << 18)

struct view_key {
	__u32 view;
	__u32 parent; /* a node, or 0 for a superblock */
	union {
		__u32 device;
		/* "/name" is cut into pieces and filled with zeros, so the last is never full. */
		char piece[PIECE_SIZE];
	};
};

enum view_flag {
	VIEW_ONLY_NAME = 1 << 0, /* names from further up end here */
	VIEW_TOO_MANY_NAMES = 1 << 1,
	VIEW_SHARED = 1 << 2,     /* a superblock on which the kernel notes who made each file */
	VIEW_FOLDS_CASE = 1 << 3, /* a superblock on which every folder ignores case */
};

struct view_node {
	__u32 node; /* 0 if nothing is mounted from further down */
	__u32 states[MAX_NAMES];
	__u32 flags;
	__u32 clock; /* for a superblock: the unmount clock before the mount table was read */
};

_Static_assert(sizeof(struct view_key) == 32, "pinned maps depend on this layout");
_Static_assert(sizeof(struct view_node) == 32, "pinned maps depend on this layout");

/*
 * Other spellings of a name than by ASCII case cannot be followed: Unicode folding, FAT's short
 * names such as ENV~1, NTFS streams, and a final dot or space, which Windows drops.
 */
INLINE bool has_hidden_spellings(const __u8 here[2], bool is_last)
{
	if (is_last)
		return here[0] >= 0x80 || here[0] == '.' || here[0] == ' ';
	return here[0] >= 0x80 || here[0] == ':' ||
	       (here[0] == '~' && here[1] >= '0' && here[1] <= '9');
}
