/*
 * The common case of naming.h, cut to the bone: a short name in a folder that is in the cache. It
 * reads through typed pointers, which is cheap to run but dear to verify, so it serves the busiest
 * hooks only. Whatever it does not allow goes the whole way.
 */
#pragma once

#include "naming.h"

#define QUICK_DEPTH 20
#define QUICK_NAME_SIZE 48

/* Tells a verdict that permits nothing from one that could not be had. */
#define VERDICT_JUDGED (1U << 30)

/* Numbers only, so that a global function can take it. */
struct glance {
	__u64 folder, print;
	union rules rules;
	char bytes[QUICK_NAME_SIZE];
};

GLOBAL __u32 glance_match(const struct glance *glance, __u32 state, __u32 length)
{
	__u32 verdict = VERDICT_JUDGED;

	return glance && match(glance->rules.table, glance->bytes, length, QUICK_NAME_SIZE, &state,
			       &verdict)
		       ? verdict
		       : 0;
}

GLOBAL __u32 glance_verdict(struct glance *glance, __u64 name, __u64 length)
{
	union cached_position folder;
	__u32 verdict = 0;

	if (!glance || length >= QUICK_NAME_SIZE ||
	    bpf_probe_read_kernel(glance->bytes + 1, length, (void *)name) ||
	    !cache_read(cache_key(glance->folder, glance->print, glance->rules.view), &folder) ||
	    folder.position.node)
		return 0;
#pragma nounroll
	for (int i = 0; i < MAX_NAMES && folder.position.states[i]; i++) {
		__u32 more = glance_match(glance, folder.position.states[i], length + 1);

		if (!more)
			return 0;
		verdict |= more;
	}
	return verdict;
}

/* No print in the cache has an odd count in it or stops short of the root, so neither is checked.
 */
INLINE bool take_print(struct dentry *at, __u64 *print)
{
	__u64 seed = print_seed;

	*print = 0;
#pragma unroll
	for (int height = 0; height < QUICK_DEPTH; height++) {
		__u32 count = READ_ONCE(at->d_seq.seqcount.sequence);
		struct dentry *parent = READ_ONCE(at->d_parent);

		if (parent == at)
			return true;
		*print += link_print(seed, count, (char *)parent - (char *)at);
		at = parent;
	}
	return false;
}

/*
 * Sets the folder and its print in `search`, which spares a search the climb. Not inlined, so that
 * its stack is free again by then: a program has 512 bytes for its deepest chain of calls.
 */
static __attribute__((noinline)) bool allowed_at_a_glance(const struct slot *slot,
							  struct dentry *file, __u32 access,
							  struct search *search)
{
	union rules rules = {.word = READ_ONCE(slot->rules.word)};
	__u32 count = READ_ONCE(file->d_seq.seqcount.sequence);
	struct dentry *folder = READ_ONCE(file->d_parent);
	__u64 print;

	if (folder == file || (count & 1) || (file->d_flags & DCACHE_OP_COMPARE) ||
	    ((access & ACCESS_WRITE) && steers_kernel(file->d_sb->s_magic)) ||
	    !take_print(folder, &print))
		return false;
	struct glance glance = {(__u64)folder, print, rules, "/"};

	search->folder = (__u64)folder;
	search->folder_print = print;
	return decide(glance_verdict(&glance, (__u64)READ_ONCE(file->d_name.name),
				     READ_ONCE(file->d_name.len)),
		      access) &&
	       READ_ONCE(file->d_seq.seqcount.sequence) == count &&
	       READ_ONCE(slot->rules.word) == rules.word;
}
