/* Sorts ioctls by what they can do. A descriptor that is open for reading is enough for most. */
#pragma once

#include <asm/ioctls.h>
#include <asm/sockios.h>
#include <linux/f2fs.h>
#include <linux/fiemap.h>
#include <linux/fs.h>

#include "portable.h"

enum ioctl_kind {
	IOCTL_HARMLESS,
	IOCTL_CHANGES_FILE,
	IOCTL_FORBIDDEN,
};

#define TERMINAL_IOCTLS 'T'
#define BTRFS_IOCTLS 0x94
#define BCACHEFS_IOCTLS 0xbc

INLINE enum ioctl_kind ioctl_kind(__u32 command, bool on_filesystem)
{
	/* The first two type into the user's shell. The others aim SIGIO at any process. */
	if (command == TIOCSTI || command == TIOCLINUX || command == FIOSETOWN ||
	    command == SIOCSPGRP)
		return IOCTL_FORBIDDEN;
	if (!on_filesystem || _IOC_TYPE(command) == TERMINAL_IOCTLS || command == FIGETBSZ ||
	    command == FS_IOC_FIEMAP || command == FICLONE || command == FICLONERANGE ||
	    command == FIDEDUPERANGE)
		return IOCTL_HARMLESS;
	/* Their numbers say that they only read. */
	if (command == FS_IOC_SET_ENCRYPTION_POLICY ||
	    command == F2FS_IOC_RELEASE_COMPRESS_BLOCKS ||
	    command == F2FS_IOC_RESERVE_COMPRESS_BLOCKS)
		return IOCTL_CHANGES_FILE;
	if (_IOC_DIR(command) == _IOC_READ)
		return IOCTL_HARMLESS;
	/* These make snapshots, which give a whole tree new names without calling any hook. */
	if (_IOC_TYPE(command) == BTRFS_IOCTLS || _IOC_TYPE(command) == BCACHEFS_IOCTLS)
		return IOCTL_FORBIDDEN;
	return IOCTL_CHANGES_FILE;
}
