/* The one file decision. Hooks say what they want, and call this. */
#pragma once

#include <linux/stat.h>

#include "client.h"
#include "exceptions.h"
#include "quick.h"
#include "report.h"

/* A filesystem that the sandbox mounted starts empty, so nothing on it needs protecting. */
#define VERDICT_ALL (VERDICT_READ | VERDICT_WRITE | VERDICT_SOCKET | VERDICT_DEVICE)

struct request {
	__u64 dentry;
	__u16 access;
	__u8 operation;
	__u8 reason;
};

GLOBAL int refuse_file(struct slot *slot, const struct request *request, int error)
{
	if (!slot || !request)
		return -EACCES;
	struct draft *draft = report_begin(slot, request->operation, request->reason);

	if (draft) {
		draft->report.access = request->access;
		report_target_file(draft, request->dentry);
	}
	return report_refusal(slot, draft, request->reason, error);
}

INLINE int refuse_name(struct slot *slot, struct dentry *dentry, enum operation operation,
		       __u32 access, enum reason reason, int error)
{
	struct request request = {(__u64)dentry, access, operation, reason};

	return hook_result(refuse_file(slot, &request, error));
}

/* Pipes, sockets, memfds and namespaces. */
INLINE bool has_no_name(struct dentry *dentry)
{
	struct super_block *sb = dentry->d_sb;

	return (sb->s_flags & SB_NOUSER) || sb->s_magic == NSFS_MAGIC;
}

INLINE __u32 kind_of(const struct inode *inode)
{
	return inode && S_ISDIR(inode->i_mode) ? 0 : ACCESS_NOT_FOLDER;
}

/* Why `access` to the file is refused, if it is. Leaves the file's position in `search`. */
INLINE enum reason judge(struct slot *slot, struct dentry *dentry, __u32 access,
			 struct search *search)
{
	if ((access & ACCESS_WRITE) && !(access & ACCESS_DEVICE)) {
		__u32 magic = dentry->d_sb->s_magic;

		if (steers_kernel(magic) &&
		    !(magic == PROC_SUPER_MAGIC &&
		      describes_own_process(slot, (__u64)BPF_CORE_READ(dentry, d_inode))))
			return REASON_KERNEL_FILESYSTEM;
	}

	enum reason reason = locate(slot, search, address_of(dentry));
	if (reason == REASON_UNKNOWN_FILESYSTEM) {
		struct super_block *sb = dentry->d_sb;

		search->walk.position = (struct position){0};
		if (made_inside(slot, sb->s_root->d_inode))
			search->walk.verdict = VERDICT_ALL;
		else if (sb->s_magic == MQUEUE_MAGIC) /* In use even where it is not mounted. */
			search->walk.verdict = VERDICT_OWN;
		else
			return reason;
	} else if (reason) {
		return reason;
	}

	if ((search->walk.verdict & VERDICT_OWN) && is_own_or_free(slot, dentry))
		access |= ACCESS_OWN;
	if (decide(search->walk.verdict, access) ||
	    (decide_for_client(search->walk.verdict, access) && current_is_client(slot)))
		return REASON_NONE;
	return REASON_POLICY;
}

/* Judges one name, and gives the hook's result. */
INLINE int check_knowing(struct slot *slot, struct dentry *dentry, enum operation operation,
			 __u32 access, struct circumstances known)
{
	bool opening = operation == OP_READ || operation == OP_WRITE;
	bool is_busy =
		opening || operation == OP_CREATE || operation == OP_REMOVE || known.is_frequent;
	union effort effort;
	struct search *search = &effort.search;

	search->folder = 0;
	if (acting_for_mounter() ||
	    (is_busy && allowed_at_a_glance(slot, dentry, access, &effort.glance)) ||
	    has_no_name(dentry))
		return 0;
	*search = (struct search){.folder = search->folder,
				  .folder_print = search->folder ? search->folder_print : 0,
				  .count = search->folder ? search->count : 0};
	enum reason reason = judge(slot, dentry, access, search);
	if (!reason)
		return 0;
	if ((opening || operation == OP_TRUNCATE) &&
	    held_as_stdio((__u64)BPF_CORE_READ(dentry, d_inode), access))
		return 0;
	if (reason == REASON_POLICY && !(access & (ACCESS_SOCKET | ACCESS_DEVICE))) {
		int result = make_exception(slot, dentry, operation, search->walk.verdict, known);

		if (result <= 0)
			return hook_result(result);
	}
	return refuse_name(slot, dentry, operation, access, reason, EACCES);
}

INLINE int check(struct slot *slot, struct dentry *dentry, enum operation operation, __u32 access)
{
	return check_knowing(slot, dentry, operation, access, (struct circumstances){0});
}

/* The same for a hook that has not yet looked whether the task is in a sandbox. */
INLINE int check_current(struct dentry *dentry, enum operation operation, __u32 access)
{
	struct slot *slot = current_sandbox();

	return slot ? check(slot, dentry, operation, access) : 0;
}

/* Moves the position into the folder. Fails if a mount's root would move along with it. */
INLINE bool enter_folder(struct walk *walk)
{
	walk->name_left = 0;
	walk->compares = false;
	return !(walk->position.node & ~NODE_FOLDS_CASE) && walk_name(walk, 0);
}

/* Whether every state of `some` is among those of `all`. */
GLOBAL int states_within(const struct position *some, const struct position *all)
{
	__u32 missing = 0;

	if (!some || !all)
		return false;
	for (int i = 0; i < MAX_NAMES; i++) {
		__u64 absent = -(__u64)some->states[i]; /* The top bit, with no branch to verify. */

		for (int j = 0; j < MAX_NAMES; j++)
			absent &= -(__u64)(some->states[i] ^ all->states[j]);
		missing |= absent >> 63;
	}
	return !missing;
}

/* What a new name would give. For a folder that cannot be entered, no table matches. */
struct prospect {
	struct position position;
	__u32 table;
	bool reachable;
};

INLINE struct prospect prospect_of(struct walk *walk, __u32 access)
{
	bool reachable = decide(walk->verdict, ACCESS_SOCKET);

	if (!(access & ACCESS_NOT_FOLDER) && !enter_folder(walk))
		return (struct prospect){.table = ~0U};
	return (struct prospect){walk->position, walk->table, reachable};
}

/*
 * Judges a second name for a file. Both must be writable, and so readable: the file gains
 * nothing, unless it is a socket that the new name would let be reached. A folder must also leave
 * every name below it with the same rules, which equal states prove. EXDEV makes mv and package
 * managers fall back on a copy, which is judged file by file.
 */
INLINE int check_new_name(struct slot *slot, struct dentry *from, struct dentry *to,
			  enum operation operation)
{
	__u32 access = ACCESS_WRITE | kind_of(from->d_inode);
	union effort effort = {.search = {0}};
	struct search *search = &effort.search;

	if (acting_for_mounter() || (S_ISREG(BPF_CORE_READ(from, d_inode, i_mode)) &&
				     allowed_at_a_glance(slot, to, access, &effort.glance) &&
				     allowed_at_a_glance(slot, from, access, &effort.glance)))
		return 0;
	enum reason reason = judge(slot, to, access, search);
	if (reason)
		return refuse_name(slot, to, operation, access, reason, EACCES);
	struct prospect target = prospect_of(&search->walk, access);

	reason = judge(slot, from, access, search);
	if (reason)
		return refuse_name(slot, from, operation, access, reason,
				   operation == OP_LINK ? EXDEV : EACCES);
	bool keeps_rules;
	if (access & ACCESS_NOT_FOLDER)
		keeps_rules = !target.reachable || decide(search->walk.verdict, ACCESS_SOCKET) ||
			      !S_ISSOCK(BPF_CORE_READ(from, d_inode, i_mode));
	else
		keeps_rules = target.table == search->walk.table && enter_folder(&search->walk) &&
			      states_within(&target.position, &search->walk.position) &&
			      states_within(&search->walk.position, &target.position);
	return keeps_rules
		       ? 0
		       : refuse_name(slot, from, operation, access, REASON_CHANGES_RULES, EXDEV);
}
