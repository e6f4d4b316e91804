/*
 * Every way to reach a file. The inode hooks are used, not the path hooks, because they need no
 * kernel option and see message queues too.
 */
#include "ioctls.h"
#include "judge.h"

#include <linux/fcntl.h>

SEC("lsm/d_instantiate")
int BPF_PROG(file_appears, struct dentry *dentry, struct inode *inode)
{
	struct super_block *sb = dentry->d_sb;
	__u32 magic = sb->s_magic;

	if (!inode)
		return 0;
	__u32 *born = S_ISDIR(inode->i_mode) ? births_at(address_of(dentry)) : NULL;
	if (born)
		__sync_fetch_and_add(born, 1);

	/* These keep all their dentries, so a file appears only when it is made. */
	if (magic != TMPFS_MAGIC && magic != DEVPTS_SUPER_MAGIC && magic != MQUEUE_MAGIC)
		return 0;
	struct slot *slot = current_sandbox();
	if (!slot)
		return 0;
	if (magic == TMPFS_MAGIC) {
		struct view_key key;

		__builtin_memset(&key, 0, sizeof(key));
		key.view = slot->rules.view;
		key.device = sb->s_dev;
		/* With no entry, the view may have been replaced just now. */
		const struct view_node *node = bpf_map_lookup_elem(&views, &key);
		if (node ? !(node->flags & VIEW_SHARED) : key.view == READ_ONCE(slot->rules.view))
			return 0;
	}
	note_maker(slot, inode);
	return 0;
}

/* Unlike sb_free_security, this runs before the device number is free for the next mount. */
SEC("lsm/sb_delete")
int BPF_PROG(filesystem_goes, struct super_block *sb)
{
	__u32 key = UNMOUNT_CLOCK;
	__u32 *clock = bpf_map_lookup_elem(&unmounts, &key);

	/* Anyone can mount in a user namespace, so those must not fill the map. */
	if (!clock || sb->s_user_ns->level != 0)
		return 0;
	__u32 tick = __sync_fetch_and_add(clock, 1) + 1;
	key = sb->s_dev;
	if (bpf_map_update_elem(&unmounts, &key, &tick, BPF_ANY)) {
		key = UNMOUNT_UNRECORDED;
		__u32 *unrecorded = bpf_map_lookup_elem(&unmounts, &key);
		if (unrecorded)
			*unrecorded = tick;
	}
	return 0;
}

/* An overlay, or a disk, would show files under new names without opening them. */
SEC("lsm/sb_kern_mount")
int BPF_PROG(mount, struct super_block *sb)
{
	struct slot *slot = current_sandbox();
	__u32 magic = sb->s_magic;

	if (!slot || magic == PROC_SUPER_MAGIC || magic == SYSFS_MAGIC)
		return 0;
	if (magic == TMPFS_MAGIC || magic == RAMFS_MAGIC || magic == DEVPTS_SUPER_MAGIC ||
	    magic == MQUEUE_MAGIC) {
		struct inode *root = sb->s_root->d_inode;

		return root && note_maker(slot, root) ? 0 : -ENOMEM;
	}

	struct draft *draft = report_begin(slot, OP_MOUNT, REASON_NEVER_INSIDE);
	if (draft)
		report_target_text(draft, sb->s_type->name);
	return hook_result(report_refusal(slot, draft, REASON_NEVER_INSIDE, EPERM));
}

INLINE __u32 access_of(struct file *file)
{
	__u32 mode = file->f_mode;
	__u32 access =
		(mode & FMODE_READ ? ACCESS_READ : 0) | (mode & FMODE_WRITE ? ACCESS_WRITE : 0);

	/* Access mode 3 sets neither bit, yet permits ioctls. */
	return access ?: ACCESS_READ | ACCESS_WRITE;
}

INLINE int check_open(struct slot *slot, struct file *file, enum operation operation, __u32 access)
{
	struct dentry *dentry = file->f_path.dentry;
	struct inode *inode = file->f_inode;
	__u32 mode = inode->i_mode;

	if (S_ISCHR(mode) || S_ISBLK(mode)) {
		__u32 device = inode->i_rdev;

		if (is_raw_device(S_ISBLK(mode), device >> MINOR_BITS,
				  device & ((1U << MINOR_BITS) - 1)))
			return refuse_name(slot, dentry, operation, access, REASON_RAW_DEVICE,
					   EACCES);
		access |= ACCESS_DEVICE;
	}
	return check_knowing(slot, dentry, operation, access | kind_of(inode),
			     (struct circumstances){.file = operation == OP_RECEIVE ? NULL : file});
}

SEC("lsm/file_open")
int BPF_PROG(open, struct file *file)
{
	struct slot *slot = current_sandbox();

	if (!slot)
		return 0;
	/* O_TRUNC works on a file that is opened for reading. */
	__u32 access = access_of(file) | (file->f_flags & O_TRUNC ? ACCESS_WRITE : 0);
	return check_open(slot, file, access & ACCESS_WRITE ? OP_WRITE : OP_READ, access);
}

/* Its traffic would miss the sandbox's cgroup hooks. The kernel itself refuses to pass an io_uring.
 */
INLINE bool is_socket_from_outside(const struct slot *slot, struct file *file)
{
	if (file->f_inode->i_sb->s_magic != SOCKFS_MAGIC)
		return false;
	struct socket *socket = BPF_CORE_READ(file, private_data);
	struct sock *sk = BPF_CORE_READ(socket, sk);
	return BPF_CORE_READ(sk, __sk_common.skc_family) != AF_UNIX && !socket_is_inside(slot, sk);
}

SEC("lsm/file_receive")
int BPF_PROG(receive, struct file *file)
{
	struct slot *slot = current_sandbox();

	if (!slot || (file->f_flags & O_PATH))
		return 0;
	if (is_socket_from_outside(slot, file))
		return hook_result(refuse_number(slot, OP_RECEIVE, REASON_OUTSIDE, 0));
	/* A terminal multiplexer's client hands the user's terminal to its server. */
	if (file->f_inode->i_sb->s_magic == DEVPTS_SUPER_MAGIC && S_ISCHR(file->f_inode->i_mode))
		return 0;
	return check_open(slot, file, OP_RECEIVE, access_of(file));
}

#define CHANGE_FILE (ACCESS_WRITE | ACCESS_NOT_FOLDER)

SEC("lsm/inode_create")
int BPF_PROG(create, struct inode *folder, struct dentry *dentry, unsigned short mode)
{
	struct slot *slot = current_sandbox();

	/* O_CREAT asks before it looks the name up, as with >/dev/stdout. procfs creates nothing.
	 */
	if (!slot || dentry->d_sb->s_magic == PROC_SUPER_MAGIC)
		return 0;
	return check_knowing(slot, dentry, OP_CREATE, CHANGE_FILE,
			     (struct circumstances){.creates = true, .mode = mode});
}

SEC("lsm/inode_mknod")
int BPF_PROG(mknod, struct inode *folder, struct dentry *dentry)
{
	return check_current(dentry, OP_CREATE, CHANGE_FILE);
}

SEC("lsm/inode_symlink")
int BPF_PROG(symlink, struct inode *folder, struct dentry *dentry)
{
	return check_current(dentry, OP_CREATE, CHANGE_FILE);
}

SEC("lsm/inode_mkdir")
int BPF_PROG(mkdir, struct inode *folder, struct dentry *dentry)
{
	return check_current(dentry, OP_CREATE, ACCESS_WRITE);
}

SEC("lsm/inode_unlink")
int BPF_PROG(unlink, struct inode *folder, struct dentry *dentry)
{
	return check_current(dentry, OP_REMOVE, CHANGE_FILE);
}

SEC("lsm/inode_rmdir")
int BPF_PROG(rmdir, struct inode *folder, struct dentry *dentry)
{
	return check_current(dentry, OP_REMOVE, ACCESS_WRITE);
}

SEC("lsm/inode_link")
int BPF_PROG(link, struct dentry *from, struct inode *folder, struct dentry *to)
{
	struct slot *slot = current_sandbox();

	return slot ? check_new_name(slot, from, to, OP_LINK) : 0;
}

/* For RENAME_EXCHANGE the kernel calls this once in each direction. */
SEC("lsm/inode_rename")
int BPF_PROG(rename, struct inode *from_folder, struct dentry *from, struct inode *to_folder,
	     struct dentry *to)
{
	struct slot *slot = current_sandbox();

	return slot ? check_new_name(slot, from, to, OP_RENAME) : 0;
}

/* Truncation, chmod, chown and times. The loader picks the one with the right arguments. */
INLINE int check_attributes(struct dentry *dentry, struct iattr *change)
{
	struct slot *slot = current_sandbox();

	if (!slot)
		return 0;
	return check_knowing(slot, dentry,
			     change->ia_valid & ATTR_SIZE ? OP_TRUNCATE : OP_SET_ATTRIBUTES,
			     ACCESS_WRITE, (struct circumstances){.is_frequent = true});
}

SEC("lsm/inode_setattr")
int BPF_PROG(setattr_of_2, struct dentry *dentry, struct iattr *change)
{
	return check_attributes(dentry, change);
}

SEC("lsm/inode_setattr")
int BPF_PROG(setattr_of_3, void *idmap, struct dentry *dentry, struct iattr *change)
{
	return check_attributes(dentry, change);
}

#define ATTRIBUTE_HOOK(hook)                                                                       \
	SEC("lsm/inode_" #hook)                                                                    \
	int BPF_PROG(hook, void *idmap, struct dentry *dentry)                                     \
	{                                                                                          \
		return check_current(dentry, OP_SET_ATTRIBUTES, ACCESS_WRITE);                     \
	}

ATTRIBUTE_HOOK(setxattr)
ATTRIBUTE_HOOK(removexattr)
ATTRIBUTE_HOOK(set_acl)
ATTRIBUTE_HOOK(remove_acl)

/* Inode flags, by the system call that newer kernels have beside the ioctl. */
SEC("lsm/inode_file_setattr")
int BPF_PROG(set_flags, struct dentry *dentry)
{
	return check_current(dentry, OP_SET_ATTRIBUTES, ACCESS_WRITE);
}

/* Only "user." attributes are content. ls reads the others of every file that it lists. */
SEC("lsm/inode_getxattr")
int BPF_PROG(getxattr, struct dentry *dentry, const char *name)
{
	struct slot *slot = current_sandbox();
	__u32 prefix = 0;

	if (!slot)
		return 0;
	bpf_probe_read_kernel(&prefix, sizeof(prefix), name);
	return prefix == *(const __u32 *)"user"
		       ? check(slot, dentry, OP_GET_ATTRIBUTES, ACCESS_READ)
		       : 0;
}

/* A watch on a folder lists the names in it as they are used. */
SEC("lsm/path_notify")
int BPF_PROG(watch, const struct path *path)
{
	return check_current(path->dentry, OP_WATCH, ACCESS_READ);
}

INLINE int check_ioctl(struct file *file, __u32 command)
{
	__u32 mode = file->f_inode->i_mode;
	enum ioctl_kind kind = ioctl_kind(command, S_ISREG(mode) || S_ISDIR(mode));
	struct slot *slot = kind == IOCTL_HARMLESS ? NULL : current_sandbox();

	if (!slot)
		return 0;
	if (kind == IOCTL_CHANGES_FILE)
		return check(slot, file->f_path.dentry, OP_IOCTL, ACCESS_WRITE);
	return hook_result(refuse_number(slot, OP_IOCTL, REASON_NEVER_INSIDE, command));
}

SEC("lsm/file_ioctl")
int BPF_PROG(ioctl, struct file *file, unsigned int command)
{
	return check_ioctl(file, command);
}

SEC("lsm/file_ioctl_compat")
int BPF_PROG(ioctl_compat, struct file *file, unsigned int command)
{
	return check_ioctl(file, command);
}

INLINE int refuse_abstract_socket(struct slot *slot, struct unix_address *address)
{
	struct draft *draft = report_begin(slot, OP_UNIX_CONNECT, REASON_OUTSIDE);
	__u64 size = BPF_CORE_READ(address, len) - sizeof(short) - 1;

	/* The name starts with a NUL and ends without one. */
	if (draft && size < sizeof(address->name[0].sun_path) &&
	    !bpf_probe_read_kernel(draft_end(draft), size, &address->name[0].sun_path[1]))
		draft->report.target_size = draft->size = size;
	return hook_result(report_refusal(slot, draft, REASON_OUTSIDE, EACCES));
}

/* The peer is named by the dentry that it is bound to, not by the path that the task gave. */
INLINE int check_unix_peer(struct sock *peer)
{
	struct slot *slot = current_sandbox();
	struct table table;

	if (!slot || !peer || socket_is_inside(slot, peer))
		return 0;
	struct unix_sock *bound = bpf_skc_to_unix_sock(peer);
	if (!bound)
		return -EACCES;
	struct dentry *dentry = bound->path.dentry;
	if (dentry)
		return check(slot, dentry, OP_UNIX_CONNECT, ACCESS_SOCKET);
	/* A peer with no address can only be the other half of a pair that was handed in. */
	if (!bound->addr || (table_open(&table, slot->rules.table) &&
			     (table_cell(&table, TABLE_FLAGS) & TABLE_ABSTRACT_SOCKETS)))
		return 0;
	return refuse_abstract_socket(slot, bound->addr);
}

SEC("lsm/unix_stream_connect")
int BPF_PROG(unix_connect, struct sock *own, struct sock *peer)
{
	return check_unix_peer(peer);
}

SEC("lsm/unix_may_send")
int BPF_PROG(unix_send, struct socket *own, struct socket *peer)
{
	return check_unix_peer(peer->sk);
}
