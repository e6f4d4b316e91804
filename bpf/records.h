/* The records that cross between the kernel and the daemon. Pinned maps depend on each layout. */
#pragma once

#include "portable.h"

#define SLOT_BITS 13
#define SLOT_COUNT (1U << SLOT_BITS)
#define MAX_SANDBOXES (SLOT_COUNT / 2)
#define MAX_TABLES (2 * MAX_SANDBOXES) /* a sandbox holds on to its previous policy */
#define TABLE_PAGE_BITS 14
#define TABLE_PAGE_CELLS (1U << TABLE_PAGE_BITS)
#define RING_SIZE (4U << 20)

#define GOLDEN_RATIO 0x9e3779b97f4a7c15ULL

/* A sandbox lives in the slot that its cgroup id gives. The daemon picks a cgroup that fits. */
INLINE __u32 slot_of(__u64 cgroup)
{
	return (__u32)((cgroup * GOLDEN_RATIO) >> (64 - SLOT_BITS));
}

enum slot_flag {
	SLOT_AUDIT = 1 << 0,
};

/* A table and the view made for it. They are one word, so that both change at once. */
union rules {
	struct {
		__u32 table;
		__u32 view;
	};
	__u64 word;
};

struct slot {
	__u64 cgroup; /* 0 while the slot is free */
	union rules rules;
	__u64 netns;   /* cookie of the network namespace that the resolver listens in */
	__u64 refused; /* reports that the kernel tried to make */
	__u64 lost;    /* those among them that found no room */
	__u32 waiting; /* bytes of its reports in the ring, so that one sandbox cannot fill it */
	__u32 flags;
	__u32 launcher; /* `paddock run`, which shares the command's process group */
	__u16 resolver_port;
	__u16 unused;
	__u64 created; /* CLOCK_MONOTONIC, in nanoseconds; 0 if there is no client */
};

/* Stored in events, so values only ever get added. */
enum operation {
	OP_READ = 1,
	OP_WRITE,
	OP_CREATE,
	OP_REMOVE,
	OP_RENAME,
	OP_LINK,
	OP_TRUNCATE,
	OP_SET_ATTRIBUTES,
	OP_IOCTL,
	OP_RECEIVE,
	OP_WATCH,
	OP_MOUNT,
	OP_EXEC,
	OP_UNIX_CONNECT,
	OP_SIGNAL,
	OP_TRACE,
	OP_ADJUST,
	OP_LEAVE,
	OP_BPF,
	OP_KEYRING,
	OP_IPC,
	OP_BORROW_CREDENTIALS,
	OP_GET_ATTRIBUTES,
	OP_CAPABILITY,

	/* These have `peer` and, where the kernel read one, a host name as their target. */
	OP_SOCKET = 32,
	OP_CONNECT,
	OP_SEND,
	OP_ACCEPT,
	OP_FIRST_BYTES,
	OP_RESOLVE, /* made by the resolver's side, not by the kernel */
};

enum report_flag {
	REPORT_ALLOWED = 1 << 0,   /* audit mode, or a rule that is recorded only */
	REPORT_TRUNCATED = 1 << 1, /* the target lacks its first folders */
};

#define TASK_NAME_SIZE 16
#define MAX_ANCESTORS 6

/* Who acted. Network hooks may run in any task, so they keep this with the socket. */
struct actor {
	__u32 pid;
	__u32 parent;
	__u32 uid;
	char name[TASK_NAME_SIZE];
};

struct ancestor {
	__u32 pid;
	char name[TASK_NAME_SIZE];
};

struct peer {
	__u8 address[16]; /* IPv4 is v4-mapped */
	__u8 local_address[16];
	__u16 port; /* host byte order */
	__u16 local_port;
	__u16 family;
	__u16 protocol;
	__u64 cookie; /* of the socket */
};

#define REPORT_TEXT_SIZE 8192

/*
 * One refusal. Two strings follow it: `target_size` bytes, then `detail_size` bytes. A file's
 * name is its components from the last to the first, each ended by a NUL. The detail is a
 * command's arguments, each ended by a NUL, or else the acting program's file name.
 */
struct report {
	__u64 cgroup;
	__u64 time; /* CLOCK_BOOTTIME, in nanoseconds */
	struct peer peer;
	struct actor actor;
	__u32 table;
	__u32 device;        /* of the target, if that is a file */
	__u32 detail_device; /* of the program */
	__u32 number;        /* a process id, signal, ioctl or the like */
	__u16 access;
	__u16 target_size;
	__u16 detail_size;
	__u8 operation;
	__u8 reason;
	__u32 flags;
	struct ancestor ancestors[MAX_ANCESTORS]; /* from the parent up, until a pid of 0 */
};

_Static_assert(sizeof(struct slot) == 64, "pinned maps depend on this layout");
_Static_assert(sizeof(struct report) == 240, "the pinned ring depends on this layout");
