/* Rights that rest on who asks, or on how the file came to be. Asked only after a refusal. */
#pragma once

#include <linux/stat.h>

#include "owner.h"

#define ANY_WRITE_BIT 0222

/* What a hook knows beside the name. */
struct circumstances {
	struct file *file; /* that is being opened */
	bool creates;      /* a regular file, with `mode` */
	bool is_frequent;  /* enough to be worth the quick path */
	__u32 mode;
};

INLINE bool was_just_created(struct circumstances known)
{
	return known.file && (known.file->f_mode & FMODE_CREATED);
}

/* The folder is shared with the host, and a sandbox may change only the files that it made. */
INLINE bool is_own_file(const struct slot *slot, struct dentry *dentry, struct circumstances known)
{
	struct inode *inode = dentry->d_inode;

	if (known.creates)
		return true;
	return inode &&
	       (was_just_created(known) ? note_maker(slot, inode) : made_inside(slot, inode));
}

INLINE bool is_placeholder(const struct inode *inode)
{
	return inode && S_ISREG(inode->i_mode) && !(inode->i_mode & ANY_WRITE_BIT) &&
	       !inode->i_size;
}

/*
 * Gives 0 or an errno as the hook's result, or 1 if the refusal stands. A placeholder is created
 * but never opened, so it stays empty. EEXIST tells its maker that the name is there now.
 */
INLINE int make_exception(const struct slot *slot, struct dentry *dentry, enum operation operation,
			  __u32 verdict, struct circumstances known)
{
	if (verdict_has(verdict, VERDICT_OWN_FILES, VERDICT_WRITE_DENIED) &&
	    is_own_file(slot, dentry, known))
		return 0;
	if (!(verdict & VERDICT_PLACEHOLDER) || (slot->flags & SLOT_AUDIT))
		return 1;
	if (known.creates)
		return known.mode & ANY_WRITE_BIT ? 1 : 0;
	if (operation == OP_REMOVE)
		return is_placeholder(dentry->d_inode) ? 0 : 1;
	return was_just_created(known) ? -EEXIST : 1;
}
