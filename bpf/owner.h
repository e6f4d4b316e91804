/* Ways in which a file is the sandbox's own, whatever its name. */
#pragma once

#include "decide.h"
#include "sandbox.h"

/* The sandbox that made a terminal, a file in a shared folder, or the root of a filesystem. */
struct {
	__uint(type, BPF_MAP_TYPE_INODE_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(pinning, LIBBPF_PIN_BY_NAME);
	__type(key, int);
	__type(value, __u64);
} makers SEC(".maps");

INLINE bool note_maker(const struct slot *slot, struct inode *inode)
{
	__u64 maker = slot->cgroup;

	return bpf_inode_storage_get(&makers, inode, &maker, BPF_LOCAL_STORAGE_GET_F_CREATE);
}

INLINE bool made_inside(const struct slot *slot, struct inode *inode)
{
	const __u64 *maker = inode ? bpf_inode_storage_get(&makers, inode, NULL, 0) : NULL;

	return maker && *maker == slot->cgroup;
}

/* A name that does not exist yet is free to take, except in somebody else's folder. */
INLINE bool is_own_or_free(const struct slot *slot, struct dentry *dentry)
{
	struct dentry *parent = dentry->d_parent;
	struct inode *inode = dentry->d_inode;

	if (inode)
		return made_inside(slot, inode);
	return parent == parent->d_parent || made_inside(slot, parent->d_inode);
}

/* Whether the procfs inode at `address` lies in /proc/PID for a process of the sandbox. */
GLOBAL int describes_own_process(const struct slot *slot, __u64 address)
{
	struct proc_inode *inode =
		(void *)(address - bpf_core_field_offset(struct proc_inode, vfs_inode));
	void *link = BPF_CORE_READ(inode, pid, tasks[0].first);

	return slot && link &&
	       task_is_inside(slot, link - bpf_core_field_offset(struct task_struct, pid_links));
}

/* Whether the task has the inode as stdin, stdout or stderr, so that /dev/stdout adds nothing. */
GLOBAL int held_as_stdio(__u64 inode, __u32 access)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct file **table = BPF_CORE_READ(task, files, fdt, fd);
	__u32 modes =
		(access & ACCESS_READ ? FMODE_READ : 0) | (access & ACCESS_WRITE ? FMODE_WRITE : 0);

	for (int fd = 0; fd < 3; fd++) {
		struct file *file = NULL;

		bpf_probe_read_kernel(&file, sizeof(void *), &table[fd]);
		if (file && (__u64)BPF_CORE_READ(file, f_inode) == inode &&
		    (BPF_CORE_READ(file, f_mode) & modes) == modes)
			return true;
	}
	return false;
}
