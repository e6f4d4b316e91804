/* Sends refusals to the daemon. Enforcement never waits: a report with no room is counted. */
#pragma once

#include "decide.h"
#include "names.h"
#include "sandbox.h"

#define DRAFT_COUNT 64
#define MAX_COMPONENT 256
#define MAX_TARGET_SIZE (REPORT_TEXT_SIZE * 3 / 4)
/* Once the ring is half full, the rest is for sandboxes that have less than this in it. */
#define FAIR_SHARE ((__s32)RING_SIZE / 64)

/* A report being written. Tasks get preempted, so a per-CPU buffer would not be private. */
struct draft {
	__u64 claimed;
	__u64 cursor; /* the next dentry or argument to append */
	__u32 size, limit;
	struct report report;
	char text[REPORT_TEXT_SIZE + MAX_COMPONENT];
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, DRAFT_COUNT);
	__uint(pinning, LIBBPF_PIN_BY_NAME);
	__type(key, __u32);
	__type(value, struct draft);
} drafts SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, RING_SIZE);
	__uint(pinning, LIBBPF_PIN_BY_NAME);
} reports SEC(".maps");

static long claim_draft(__u32 attempt, __u32 *claimed)
{
	__u32 index = (bpf_get_smp_processor_id() + attempt) % DRAFT_COUNT;
	struct draft *draft = bpf_map_lookup_elem(&drafts, &index);

	if (!draft || __sync_val_compare_and_swap(&draft->claimed, 0, 1))
		return 0;
	*claimed = index;
	return 1;
}

/* Returns the index of an empty draft, or DRAFT_COUNT. report_send() gives it back. */
GLOBAL int report_claim(struct slot *slot)
{
	__u32 index = DRAFT_COUNT;

	if (!slot)
		return DRAFT_COUNT;
	__sync_fetch_and_add(&slot->refused, 1);
	if ((__s32)slot->waiting < FAIR_SHARE ||
	    bpf_ringbuf_query(&reports, BPF_RB_AVAIL_DATA) < RING_SIZE / 2)
		bpf_loop(DRAFT_COUNT, claim_draft, &index, 0);

	struct draft *draft = bpf_map_lookup_elem(&drafts, &index);
	if (!draft) {
		__sync_fetch_and_add(&slot->lost, 1);
		return DRAFT_COUNT;
	}
	draft->size = 0;
	draft->report = (struct report){
		.cgroup = slot->cgroup,
		.time = bpf_ktime_get_boot_ns(),
		.table = slot->rules.table,
		.flags = slot->flags & SLOT_AUDIT ? REPORT_ALLOWED : 0,
	};
	return (int)index;
}

/* NULL if there is no room. The caller fills in the rest, then calls report_send(). */
INLINE struct draft *report_begin(struct slot *slot, enum operation operation, enum reason reason)
{
	__u32 index = report_claim(slot);
	struct draft *draft = bpf_map_lookup_elem(&drafts, &index);

	if (draft) {
		draft->report.operation = operation;
		draft->report.reason = reason;
	}
	return draft;
}

INLINE void report_send(struct slot *slot, struct draft *draft)
{
	__u64 size = sizeof(draft->report) + (draft->size & (REPORT_TEXT_SIZE - 1));

	draft->report.detail_size = draft->size - draft->report.target_size;
	if (bpf_ringbuf_output(&reports, &draft->report, size, 0))
		__sync_fetch_and_add(&slot->lost, 1);
	else
		__sync_fetch_and_add(&slot->waiting, size);
	__sync_lock_test_and_set(&draft->claimed, 0);
}

/* Where the next text goes. MAX_COMPONENT bytes always fit. */
INLINE char *draft_end(struct draft *draft)
{
	return &draft->text[draft->size & (REPORT_TEXT_SIZE - 1)];
}

/* Keeps `size` bytes that were read to draft_end(), unless reading failed or they pass `limit`. */
INLINE bool draft_keep(struct draft *draft, long size, __u32 limit)
{
	if (size <= 0 || draft->size + size >= limit)
		return false;
	draft->size += size;
	return true;
}

/* The rest needs a task, so it serves LSM programs only. */

static long append_component(__u32 index, struct draft **context)
{
	struct draft *draft = *context;
	struct dentry *dentry = (struct dentry *)draft->cursor;
	struct dentry *parent = BPF_CORE_READ(dentry, d_parent);
	const unsigned char *name = BPF_CORE_READ(dentry, d_name.name);

	if (parent == dentry) {
		draft->cursor = 0;
		return 1;
	}
	draft->cursor = (__u64)parent;
	return !draft_keep(draft, bpf_probe_read_kernel_str(draft_end(draft), MAX_COMPONENT, name),
			   draft->limit);
}

/* Appends the name of the dentry at `address`, and returns its device. */
GLOBAL __u32 report_append_name(struct draft *draft, __u64 address, __u32 limit)
{
	struct super_block *sb = BPF_CORE_READ((struct dentry *)address, d_sb);

	if (!draft || !sb)
		return 0;
	draft->cursor = address;
	draft->limit = limit;
	bpf_loop(REPORT_TEXT_SIZE / 2, append_component, &draft, 0);
	return device_key(BPF_CORE_READ(sb, s_magic), BPF_CORE_READ(sb, s_dev));
}

INLINE void report_target_file(struct draft *draft, __u64 dentry)
{
	draft->report.device = report_append_name(draft, dentry, MAX_TARGET_SIZE);
	draft->report.target_size = draft->size;
	if (draft->cursor)
		draft->report.flags |= REPORT_TRUNCATED;
}

/* `text` is a string in the kernel. */
INLINE void report_target_text(struct draft *draft, const void *text)
{
	draft_keep(draft, bpf_probe_read_kernel_str(draft_end(draft), MAX_COMPONENT, text),
		   MAX_TARGET_SIZE);
	draft->report.target_size = draft->size;
}

INLINE void current_actor(struct actor *actor)
{
	struct task_struct *task = bpf_get_current_task_btf();

	actor->pid = task->tgid;
	actor->parent = task->real_parent->tgid;
	actor->uid = (__u32)bpf_get_current_uid_gid();
	bpf_get_current_comm(actor->name, sizeof(actor->name));
}

/* Goes up to the launcher. By the time that the daemon could look, a shell may have ended. */
GLOBAL int report_ancestors(struct draft *draft)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct slot *slot = draft ? sandbox_by_id(draft->report.cgroup) : NULL;

#pragma nounroll
	for (int i = 0; slot && i < MAX_ANCESTORS; i++) {
		struct ancestor *ancestor = &draft->report.ancestors[i];

		task = BPF_CORE_READ(task, real_parent, group_leader);
		ancestor->pid = BPF_CORE_READ(task, tgid);
		BPF_CORE_READ_STR_INTO(&ancestor->name, task, comm);
		if (ancestor->pid <= 1 || ancestor->pid == slot->launcher)
			break;
	}
	return 0;
}

/* Names the current task and its program. The target must be in place. */
GLOBAL int report_current_task(struct draft *draft)
{
	struct task_struct *task = bpf_get_current_task_btf();

	if (!draft)
		return 0;
	current_actor(&draft->report.actor);
	report_ancestors(draft);
	draft->report.detail_device = report_append_name(
		draft, (__u64)BPF_CORE_READ(task, mm, exe_file, f_path.dentry), REPORT_TEXT_SIZE);
	if (draft->cursor)
		draft->size = draft->report.target_size;
	return 0;
}

/* Sends `draft`, if there is one, in the current task's name, and gives the hook's result. */
INLINE int report_refusal(struct slot *slot, struct draft *draft, enum reason reason, int error)
{
	/* An audited sandbox must not be able to switch off the others. */
	bool refuse = !(slot->flags & SLOT_AUDIT) || reason == REASON_KERNEL_FILESYSTEM ||
		      reason == REASON_NEVER_INSIDE || reason == REASON_RAW_DEVICE;

	if (draft) {
		if (refuse)
			draft->report.flags &= ~REPORT_ALLOWED;
		report_current_task(draft);
		report_send(slot, draft);
	}
	return refuse ? -error : 0;
}

/* Refuses with EPERM something that a number describes. */
INLINE int refuse_number(struct slot *slot, enum operation operation, enum reason reason,
			 __u32 number)
{
	struct draft *draft = report_begin(slot, operation, reason);

	if (draft)
		draft->report.number = number;
	return report_refusal(slot, draft, reason, EPERM);
}
