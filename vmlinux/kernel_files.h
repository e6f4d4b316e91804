/* Part of vmlinux.h. */
#pragma once

/* BTF holds no macros. These have kept their values in every supported kernel. */
#define FMODE_READ 0x1
#define FMODE_WRITE 0x2
#define FMODE_CREATED 0x100000
#define SB_NOUSER (1UL << 31)
#define DCACHE_OP_COMPARE 0x2
#define S_CASEFOLD (1 << 15)
#define ATTR_SIZE (1 << 3)

struct user_namespace;

struct seqcount {
	unsigned int sequence;
} RELOCATED;

struct seqcount_spinlock {
	struct seqcount seqcount;
} RELOCATED;

struct qstr {
	__u32 len;
	const unsigned char *name;
} RELOCATED;

struct file_system_type {
	const char *name;
} RELOCATED;

struct super_block {
	__u32 s_dev;
	unsigned long s_flags;
	unsigned long s_magic;
	struct dentry *s_root;
	struct file_system_type *s_type;
	struct user_namespace *s_user_ns;
} RELOCATED;

struct inode {
	unsigned short i_mode;
	unsigned int i_flags;
	__u32 i_rdev;
	long long i_size;
	struct super_block *i_sb;
} RELOCATED;

struct dentry {
	unsigned int d_flags;
	struct seqcount_spinlock d_seq;
	struct dentry *d_parent;
	struct qstr d_name;
	struct inode *d_inode;
	unsigned char d_iname[32]; /* at least */
	struct super_block *d_sb;
} RELOCATED;

struct path {
	struct dentry *dentry;
} RELOCATED;

struct file {
	struct path f_path;
	struct inode *f_inode;
	unsigned int f_flags;
	unsigned int f_mode;
	void *private_data;
} RELOCATED;

struct fdtable {
	struct file **fd;
} RELOCATED;

struct files_struct {
	struct fdtable *fdt;
} RELOCATED;

struct iattr {
	unsigned int ia_valid;
} RELOCATED;

struct proc_inode {
	struct pid *pid;
	struct inode vfs_inode;
} RELOCATED;

struct linux_binprm {
	struct file *file;
	const char *fdpath;
	const char *filename;
	const char *interp;
	unsigned long p;
	int argc;
} RELOCATED;
