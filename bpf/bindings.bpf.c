/* The hooks that only cgroups made by something else need. Loaded while there are bindings. */
#define FOLLOWS_BINDINGS 1

#include "owner.h"
#include "report.h"

#include <linux/stat.h>

#define MAX_NAME 256
#define MAX_PATH 4096

/* Whether the kernel's string at `address` is the literal `text`. */
#define NAME_IS(address, text)                                                                     \
	({                                                                                         \
		char name_[sizeof(text) + 1] = {0};                                                \
		bpf_probe_read_kernel_str(name_, sizeof(name_), address);                          \
		bpf_strncmp(name_, sizeof(text), text) == 0;                                       \
	})

struct comparison {
	const struct pattern_part *part;
	const char *name;
	__u32 name_length;
	bool differs;
};

static long compare_byte(__u32 index, struct comparison *comparison)
{
	const struct pattern_part *part = comparison->part;
	__u64 at = index;
	char byte = 0;

	barrier_var(at);
	if (at >= PATTERN_PART_SIZE)
		return 1;
	char wanted = part->text[at];
	if (wanted == '*')
		return 0;
	if (index > part->star)
		index += comparison->name_length - part->length;
	bpf_probe_read_kernel(&byte, 1, comparison->name + index);
	comparison->differs = byte != wanted;
	return comparison->differs;
}

GLOBAL int part_matches(const struct pattern_part *part, __u64 node)
{
	struct comparison comparison = {.name = BPF_CORE_READ((struct kernfs_node *)node, name)};
	char name[MAX_NAME];

	if (!part)
		return false;
	comparison.part = part;
	comparison.name_length = bpf_probe_read_kernel_str(name, sizeof(name), comparison.name) - 1;
	if (part->star < part->length ? comparison.name_length + 1 < part->length
				      : comparison.name_length != part->length)
		return false;
	/* The end of a longer name is out of sight, so it counts as matching. */
	bpf_loop(comparison.name_length < MAX_NAME - 1 ? part->length : part->star, compare_byte,
		 &comparison, 0);
	return !comparison.differs;
}

/* A cgroup that is being made. It has a name, but is not yet linked to its parent. */
struct newcomer {
	__u64 node, parent, sandbox;
	__u32 depth, rank;
};

GLOBAL int try_pattern(const struct kernel_pattern *pattern, struct newcomer *cgroup, __u64 sandbox)
{
	if (!pattern || !cgroup || pattern->depth != cgroup->depth || pattern->rank < cgroup->rank)
		return 0;
	__u64 node = cgroup->node;

#pragma unroll
	for (__u32 i = 0; i < MAX_PATTERN_DEPTH; i++) {
		if (i >= pattern->depth)
			break;
		if (!part_matches(&pattern->parts[i], node))
			return 0;
		node = i ? (__u64)parent_node((struct kernfs_node *)node) : cgroup->parent;
	}
	cgroup->sandbox = sandbox;
	cgroup->rank = pattern->rank;
	return 0;
}

static long next_pattern(void *map, const __u64 *sandbox, const struct kernel_pattern *pattern,
			 struct newcomer **cgroup)
{
	try_pattern(pattern, *cgroup, *sandbox);
	return 0;
}

/* Ids repeat in each hierarchy of cgroup v1. */
INLINE bool is_unified(struct cgroup *cgroup)
{
	struct task_struct *task = bpf_get_current_task_btf();

	return BPF_CORE_READ(cgroup, root) == BPF_CORE_READ(task, cgroups, dfl_cgrp, root);
}

/* Runs before any process can enter the cgroup, and with or without a daemon. */
SEC("lsm/kernfs_init_security")
int BPF_PROG(cgroup_appears, struct kernfs_node *parent, struct kernfs_node *node)
{
	if (!S_ISDIR(node->mode))
		return 0;
	struct cgroup *above = BPF_CORE_READ(parent, priv);
	struct newcomer cgroup = {.node = address_of(node),
				  .parent = address_of(parent),
				  .sandbox = binding_of(parent->id),
				  .depth = BPF_CORE_READ(above, level) + 1};
	struct newcomer *context = &cgroup;
	__u64 id = node->id;

	if ((__u64)BPF_CORE_READ(above, kn) != cgroup.parent || !is_unified(above))
		return 0; /* sysfs and others use this hook too. */
	bpf_for_each_map_elem(&cgroup_patterns, next_pattern, &context, 0);
	if (cgroup.sandbox && bpf_map_update_elem(&bound_cgroups, &id, &cgroup.sandbox, BPF_ANY))
		return hook_result(-ENOSPC);
	return 0;
}

SEC("tp_btf/cgroup_rmdir")
int BPF_PROG(cgroup_goes, struct cgroup *cgroup)
{
	__u64 id = cgroup->kn->id;

	if (is_unified(cgroup))
		bpf_map_delete_elem(&bound_cgroups, &id);
	return 0;
}

/*
 * systemd and container runtimes put a process of their own into a cgroup, have it mount and drop
 * privileges there, and only then run the workload. Such a preparer is free until it calls exec.
 * Only the unconfined can make one, and a sandbox cannot reach it.
 */
INLINE void set_preparer(__u32 pid, bool prepares)
{
	if (prepares)
		bpf_map_update_elem(&preparers, &pid, &pid, BPF_ANY);
	else if (is_preparer(pid))
		bpf_map_delete_elem(&preparers, &pid);
}

INLINE bool runtime_brings_in(struct task_struct *task)
{
	__u64 cgroup = task->cgroups->dfl_cgrp->kn->id;
	char name[16];

	if (is_known_outsider(cgroup) || !binding_of(cgroup) || current_sandbox())
		return false;
	bpf_get_current_comm(name, sizeof(name));
	return !bpf_strncmp(name, sizeof(name), "runc") || !bpf_strncmp(name, sizeof(name), "crun");
}

SEC("tp_btf/sched_process_fork")
int BPF_PROG(process_begins, struct task_struct *parent, struct task_struct *child)
{
	if (child->pid == child->tgid)
		set_preparer(child->tgid, parent->tgid == 1 || is_preparer(parent->tgid) ||
						  runtime_brings_in(child));
	return 0;
}

SEC("tp_btf/cgroup_attach_task")
int BPF_PROG(process_moves, struct cgroup *to, const char *path, struct task_struct *task)
{
	if (runtime_brings_in(task))
		set_preparer(task->tgid, true);
	return 0;
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(process_ends, struct task_struct *task)
{
	if (task->pid == task->tgid)
		set_preparer(task->tgid, false);
	return 0;
}

/*
 * runc before 1.2 starts its child as /proc/self/exe, and moves it while that child runs a sealed
 * copy of itself. By the time it runs the workload, it has another name.
 */
INLINE bool runc_restarts_itself(struct linux_binprm *exec)
{
	return BPF_CORE_READ(exec, fdpath) && NAME_IS(bpf_get_current_task_btf()->comm, "exe");
}

/* From release 255 on, systemd prepares in a program of its own. */
SEC("lsm/bprm_creds_for_exec")
int BPF_PROG(workload_begins, struct linux_binprm *exec)
{
	__u32 pid = bpf_get_current_task_btf()->tgid;

	if (is_preparer(pid) && !runc_restarts_itself(exec) &&
	    !NAME_IS(BPF_CORE_READ(exec, file, f_path.dentry, d_name.name), "systemd-executor"))
		set_preparer(pid, false);
	return 0;
}

/* A private /dev, say. No mount table that the daemon follows will show it. */
SEC("lsm/sb_kern_mount")
int BPF_PROG(preparer_mounts, struct super_block *sb)
{
	struct task_struct *task = bpf_get_current_task_btf();
	__u64 sandbox = binding_of(task->cgroups->dfl_cgrp->kn->id);
	const struct slot *slot = sandbox ? sandbox_by_id(sandbox) : NULL;
	struct inode *root = sb->s_root->d_inode;
	__u32 magic = sb->s_magic;

	if (slot && root && is_preparer(task->tgid) &&
	    (magic == TMPFS_MAGIC || magic == RAMFS_MAGIC || magic == DEVPTS_SUPER_MAGIC))
		note_maker(slot, root);
	return 0;
}

INLINE struct slot *bound_sandbox(void)
{
	struct slot *slot = current_sandbox();

	return slot && slot->cgroup & BOUND_BIT ? slot : NULL;
}

/* Nothing took root's capabilities away here, so those that `run` drops are refused instead. */
SEC("lsm/capable")
int BPF_PROG(use_capability, const struct cred *cred, struct user_namespace *over, int capability,
	     unsigned int options)
{
	if (SANDBOX_CAPABILITIES >> (capability & 63) & 1 || over->level != 0)
		return 0;
	struct slot *slot = bound_sandbox();

	if (!slot || acting_for_mounter())
		return 0;
	/* The kernel tries CAP_DAC_READ_SEARCH first, and then CAP_DAC_OVERRIDE. */
	if (options & CAP_OPT_NOAUDIT || capability == CAP_DAC_READ_SEARCH)
		return hook_result(-EPERM);
	return hook_result(refuse_number(slot, OP_CAPABILITY, REASON_NEVER_INSIDE, capability));
}

/* A ring runs requests under saved credentials, which acting_for_mounter() would then trust. */
SEC("lsm/inode_init_security_anon")
int BPF_PROG(make_ring, struct inode *inode, const struct qstr *kind)
{
	const struct cred *cred = bpf_get_current_task_btf()->cred;
	struct slot *slot = bound_sandbox();
	__u64 permitted = ~0ULL, bound = ~0ULL;

	if (!slot || !NAME_IS(BPF_CORE_READ(kind, name), "[io_uring]"))
		return 0;
	bpf_core_read(&permitted, sizeof(permitted), &cred->cap_permitted);
	bpf_core_read(&bound, sizeof(bound), &cred->cap_bset);
	if (!((permitted | bound) >> CAP_SYS_ADMIN & 1))
		return 0;
	return hook_result(refuse_number(slot, OP_BORROW_CREDENTIALS, REASON_NEVER_INSIDE, 0));
}

struct base_name {
	const char *path, *start;
};

static long find_base_name(__u32 index, struct base_name *name)
{
	char byte = 0;

	bpf_probe_read_kernel(&byte, 1, name->path + index);
	if (byte == '/')
		name->start = name->path + index + 1;
	return !byte;
}

INLINE bool is_sandbox_only(const void *name)
{
	char key[PROGRAM_NAME_SIZE] = {0};

	bpf_probe_read_kernel_str(key, sizeof(key), name);
	return bpf_map_lookup_elem(&sandbox_only, key);
}

/* By the name that was typed, and by the one that it resolves to. The shim has the same name. */
SEC("lsm/bprm_check_security")
int BPF_PROG(start_outside, struct linux_binprm *exec)
{
	const __u64 *has_no_list = binding_word(WORD_NO_SANDBOX_ONLY);

	if (has_no_list && *has_no_list)
		return 0;
	const char *typed = BPF_CORE_READ(exec, filename);
	const void *resolved = BPF_CORE_READ(exec, file, f_path.dentry, d_name.name);
	struct base_name name = {typed, typed};
	bool is_interpreter = typed != BPF_CORE_READ(exec, interp);

	if (is_interpreter || current_sandbox() || NAME_IS(resolved, "paddock-shim"))
		return 0;
	bpf_loop(MAX_PATH, find_base_name, &name, 0);
	return hook_result(is_sandbox_only(name.start) || is_sandbox_only(resolved) ? -EACCES : 0);
}
