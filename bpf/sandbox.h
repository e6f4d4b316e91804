/* Which sandbox a task or a socket belongs to. */
#pragma once

#include "vmlinux.h"

#include "capabilities.h"
#include "records.h"

/* Verified once for each program, however often it is called. Pointer arguments may be NULL. */
#define GLOBAL __attribute__((noinline))
#define READ_ONCE(value) (*(const volatile __typeof__(value) *)&(value))

/* The daemon limits a sandbox's own subtree to less than this. */
#define MAX_CGROUP_DEPTH 32

/* Kernel functions that read another task's memory or kernel pointers are GPL only. */
char licence[] SEC("license") = "Dual MIT/GPL";

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, SLOT_COUNT);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(pinning, LIBBPF_PIN_BY_NAME);
	__type(key, __u32);
	__type(value, struct slot);
} sandboxes SEC(".maps");

/* The sandbox whose own cgroup this is, or NULL. */
INLINE struct slot *sandbox_by_id(__u64 cgroup)
{
	__u32 index = slot_of(cgroup);
	struct slot *slot = bpf_map_lookup_elem(&sandboxes, &index);

	return slot && slot->cgroup == cgroup ? slot : NULL;
}

#include "bound.h"

/* Cgroups that are in no sandbox, each as its id plus the bindings' stamp. A cgroup never moves. */
static __u64 outsiders[SLOT_COUNT];

INLINE bool is_known_outsider(__u64 cgroup)
{
	const __u64 *stamp = FOLLOWS_BINDINGS ? binding_word(WORD_STAMP) : NULL;

	return READ_ONCE(outsiders[slot_of(cgroup)]) == cgroup + (stamp ? READ_ONCE(*stamp) : 0);
}

/* The stamp is read first, and with a barrier, so that no binding can slip in between. */
INLINE void remember_outsider(__u64 cgroup)
{
	__u64 *stamp = FOLLOWS_BINDINGS ? binding_word(WORD_STAMP) : NULL;
	__u64 entry = cgroup + (stamp ? __sync_fetch_and_add(stamp, 0) : 0);

	if (!FOLLOWS_BINDINGS || !binding_of(cgroup))
		outsiders[slot_of(cgroup)] = entry;
}

/* For a task that is not in a sandbox's own cgroup: the index of its slot, or SLOT_COUNT. */
GLOBAL int seek_sandbox(void)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct kernfs_node *node = task->cgroups->dfl_cgrp->kn;
	__u64 own = node->id, bound = FOLLOWS_BINDINGS ? binding_of(own) : 0;

	if (bound)
		return (int)(sandbox_by_id(bound) && !is_preparer(task->tgid) ? slot_of(bound)
									      : SLOT_COUNT);
#pragma nounroll
	for (int i = 0; i < MAX_CGROUP_DEPTH; i++) {
		node = bpf_core_field_exists(node->parent)
			       ? node->parent
			       : ((struct kernfs_node___6_15 *)node)->__parent;
		if (!node)
			break;
		__u64 cgroup = node->id;
		if (sandbox_by_id(cgroup))
			return (int)slot_of(cgroup);
	}
	remember_outsider(own);
	return SLOT_COUNT;
}

/* Every process on the host pays for this, so the usual two answers take no search. */
INLINE struct slot *current_sandbox(void)
{
	__u64 cgroup = bpf_get_current_task_btf()->cgroups->dfl_cgrp->kn->id;
	struct slot *slot = sandbox_by_id(cgroup);

	if (slot || is_known_outsider(cgroup))
		return slot;
	__u32 index = seek_sandbox();
	return bpf_map_lookup_elem(&sandboxes, &index);
}

INLINE struct kernfs_node *parent_node(struct kernfs_node *node)
{
	return bpf_core_field_exists(node->parent)
		       ? BPF_CORE_READ(node, parent)
		       : BPF_CORE_READ((struct kernfs_node___6_15 *)node, __parent);
}

/* `address` is a struct cgroup. A number, unlike a pointer, can be passed to a global function. */
GLOBAL int cgroup_is_within(__u64 address, __u64 sandbox)
{
	struct kernfs_node *node = BPF_CORE_READ((struct cgroup *)address, kn);

	if (FOLLOWS_BINDINGS && sandbox & BOUND_BIT)
		return binding_of(BPF_CORE_READ(node, id)) == sandbox;
#pragma nounroll
	for (int i = 0; node && i < MAX_CGROUP_DEPTH; i++) {
		if (BPF_CORE_READ(node, id) == sandbox)
			return true;
		node = parent_node(node);
	}
	return false;
}

INLINE bool task_is_inside(const struct slot *slot, struct task_struct *task)
{
	if (FOLLOWS_BINDINGS && is_preparer(BPF_CORE_READ(task, tgid)))
		return false;
	return cgroup_is_within((__u64)BPF_CORE_READ(task, cgroups, dfl_cgrp), slot->cgroup);
}

/* A socket stays in the cgroup of the task that made it. */
INLINE bool socket_is_inside(const struct slot *slot, struct sock *sk)
{
	return cgroup_is_within((__u64)BPF_CORE_READ(sk, sk_cgrp_data.cgroup), slot->cgroup);
}

/* Makes a kernel pointer a plain number. */
INLINE __u64 address_of(const void *pointer)
{
	__u64 address = 0;

	bpf_probe_read_kernel(&address, sizeof(address), &pointer);
	return address;
}

/*
 * Whether the kernel is working with the rights of whoever mounted a stacked filesystem, as
 * overlayfs does on its layers after the hooks have judged the request itself. No task in a
 * sandbox has CAP_SYS_ADMIN over the host, so it cannot bring such credentials itself.
 */
INLINE bool acting_for_mounter(void)
{
	struct task_struct *task = bpf_get_current_task_btf();
	const struct cred *cred = task->cred;
	__u64 capabilities = 0;

	if (cred == task->real_cred || cred->user_ns->level != 0)
		return false;
	/* A bound task may have it. It gets no io_uring then, which leaves the core dump. */
	if (FOLLOWS_BINDINGS && task->flags & PF_DUMPCORE)
		return false;
	bpf_core_read(&capabilities, sizeof(capabilities), &cred->cap_effective);
	return capabilities >> CAP_SYS_ADMIN & 1;
}

/* 0 or 1. Newer clangs know what a global function returns, but the verifier does not. */
INLINE int as_bit(int value)
{
	barrier_var(value);
	return value != 0;
}

/* What a hook returns. Newer verifiers want proof that it is zero or an errno, which clang hides.
 */
INLINE int hook_result(long result)
{
	asm volatile("if %0 s> 0 goto +1\n"
		     "if %0 s>= -4095 goto +1\n"
		     "%0 = %1\n"
		     : "+r"(result)
		     : "i"(-EPERM));
	return (int)result;
}
