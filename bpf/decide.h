/* What a verdict permits. The kernel and `paddock why` both run this code. */
#pragma once

#include <linux/magic.h>

#include "portable.h"

/* A state's verdict. When a file has several names, their verdicts are joined with OR. */
enum verdict {
	VERDICT_READ = 1 << 0,
	VERDICT_WRITE = 1 << 1,
	VERDICT_SOCKET = 1 << 2, /* a unix socket of another program that may be reached */
	/* Denied by a rule of its own, which outweighs any other name. A deny of "/" is not one. */
	VERDICT_READ_DENIED = 1 << 3,
	VERDICT_WRITE_DENIED = 1 << 4,
	VERDICT_SOCKET_DENIED = 1 << 5,
	VERDICT_DEVICE = 1 << 6, /* a character device here may be opened */
	VERDICT_OWN = 1 << 7,    /* shared with the host: open for what the sandbox made itself */
	/* Leads to a denied path, so a link or a file here could redirect that path. */
	VERDICT_FOLDER_ONLY = 1 << 8,

	VERDICT_HOST = 1 << 9,              /* from TABLE_HOST_START: allowed, and not denied */
	VERDICT_PROGRAM_DENIED = 1 << 10,   /* from TABLE_PROGRAM_START: refused at exec */
	VERDICT_PROGRAM_RECORDED = 1 << 11, /* likewise: userspace looks at the arguments */

	VERDICT_CLIENT =
		1 << 12, /* a file or host that is open to the first process, come what may */
	VERDICT_OWN_FILES = 1 << 13,   /* a file may be created here, and changed by its makers */
	VERDICT_PLACEHOLDER = 1 << 14, /* an empty read-only file may be created and removed here */

	/* Of a name in the far mount namespace, whose grants are moved up by FAR_SHIFT. */
	VERDICT_FAR = 1 << 15,
};

#define FAR_SHIFT 16
#define FILE_GRANTS (VERDICT_READ | VERDICT_WRITE | VERDICT_SOCKET | VERDICT_DEVICE | VERDICT_OWN)

/* Takes the joined verdicts of a file's names. A grant needs a name in each namespace. */
INLINE __u32 join_namespaces(__u32 verdict)
{
	return verdict & VERDICT_FAR ? verdict & (verdict >> FAR_SHIFT | ~FILE_GRANTS) : verdict;
}

enum access {
	ACCESS_READ = 1 << 0,
	ACCESS_WRITE = 1 << 1,
	ACCESS_SOCKET = 1 << 2, /* connect or send to a unix socket of another program */
	ACCESS_DEVICE = 1 << 3, /* open a character device, in any mode */
	/* Facts about the file that go with the request. */
	ACCESS_NOT_FOLDER = 1 << 4,
	ACCESS_OWN = 1 << 5, /* the sandbox made it, or is making it */
};

/* Stored in events, so values only ever get added. */
enum reason {
	REASON_NONE,
	REASON_POLICY, /* explain() names the rule */
	REASON_KERNEL_FILESYSTEM,
	REASON_RAW_DEVICE,
	REASON_UNKNOWN_FILESYSTEM,
	REASON_NO_NAME,
	REASON_CHANGES_RULES,
	REASON_OUTSIDE,
	REASON_NEVER_INSIDE,
	REASON_CLIENT,

	REASON_SOCKET_KIND = 16,
	REASON_FOREIGN_SOCKET,
	REASON_DATAGRAM,
	REASON_LOCAL_ADDRESS,
	REASON_INBOUND,
	REASON_NO_HOST,
	REASON_UNREADABLE_HOST,
	REASON_NO_TUNNEL,
	REASON_QUERY_RATE,
};

INLINE bool verdict_has(__u32 verdict, __u32 grant, __u32 denial)
{
	return (verdict & (grant | denial)) == grant;
}

INLINE bool decide(__u32 verdict, __u32 access)
{
	if ((access & ACCESS_OWN) && verdict_has(verdict, VERDICT_OWN, VERDICT_WRITE_DENIED))
		return true;
	/* Other names do not count against a device: /dev/null is bound over secrets to hide them.
	 */
	if (access & ACCESS_DEVICE)
		return verdict & VERDICT_DEVICE;
	if (access & ACCESS_SOCKET)
		return verdict_has(verdict, VERDICT_SOCKET, VERDICT_SOCKET_DENIED);
	if ((access & ACCESS_READ) && !verdict_has(verdict, VERDICT_READ, VERDICT_READ_DENIED))
		return false;
	if (!(access & ACCESS_WRITE))
		return true;
	if ((access & ACCESS_NOT_FOLDER) && (verdict & VERDICT_FOLDER_ONLY))
		return false;
	return verdict_has(verdict, VERDICT_WRITE, VERDICT_WRITE_DENIED);
}

/* Whether the first process has a right of its own. */
INLINE bool decide_for_client(__u32 verdict, __u32 access)
{
	return (verdict & VERDICT_CLIENT) && !(access & (ACCESS_SOCKET | ACCESS_DEVICE));
}

/* The kernel keeps these out of its exported header. */
#define CONFIGFS_MAGIC 0x62656570
#define FUSECTL_MAGIC 0x65735543
#define NFSD_MAGIC 0x6e667364
#define MQUEUE_MAGIC 0x19800202

/*
 * Filesystems that steer the kernel. No policy makes them writable. The one exception, a
 * process's own folder in /proc, is for the caller to make.
 */
INLINE bool steers_kernel(__u32 magic)
{
	switch (magic) {
	case PROC_SUPER_MAGIC:
	case SYSFS_MAGIC:
	case CGROUP_SUPER_MAGIC:
	case CGROUP2_SUPER_MAGIC:
	case RDTGROUP_SUPER_MAGIC:
	case BPF_FS_MAGIC:
	case SECURITYFS_MAGIC:
	case SELINUX_MAGIC:
	case SMACK_MAGIC:
	case AAFS_MAGIC:
	case DEBUGFS_MAGIC:
	case TRACEFS_MAGIC:
	case CONFIGFS_MAGIC:
	case EFIVARFS_MAGIC:
	case PSTOREFS_MAGIC:
	case BINFMTFS_MAGIC:
	case FUSECTL_MAGIC:
	case NFSD_MAGIC:
		return true;
	default:
		return false;
	}
}

/* Devices that reach files or memory behind every name. No policy opens them. */
INLINE bool is_raw_device(bool is_block, __u32 major, __u32 minor)
{
	enum {
		MEM_MAJOR = 1,
		MEM = 1,
		KMEM = 2,
		PORT = 4,
		SCSI_GENERIC_MAJOR = 21
	};

	return is_block || major == SCSI_GENERIC_MAJOR ||
	       (major == MEM_MAJOR && (minor == MEM || minor == KMEM || minor == PORT));
}
