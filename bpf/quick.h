/*
 * The common case of naming.h, cut to the bone: a short name in a folder that is in the cache, or
 * whose parent is. It reads through typed pointers, which is cheap to run but dear to verify, so it
 * serves the busiest hooks only. Whatever it does not allow goes the whole way.
 */
#pragma once

#include "naming.h"

#define QUICK_DEPTH 20
#define QUICK_NAME_SIZE 64
#define QUICK_NAMES 2 /* WSL2 mounts its root twice */

/* Numbers only, so that a global function can take it. */
struct glance {
	__u64 folder, print;
	__u32 count, unused; /* the file's, from before the print */
	union rules rules;
	union {
		char bytes[8 + QUICK_NAME_SIZE]; /* "/" is the last of the first eight */
		__u64 words[1 + QUICK_NAME_SIZE / 8];
	};
};

/*
 * A program has 512 bytes for its deepest chain of calls, so the two share their place. They also
 * start alike, so that a search after a glance has the folder's print, and is spared the climb.
 */
union effort {
	struct glance glance;
	struct search search;
};

/* Global, since only there is the folder's address a number. */
GLOBAL __u64 glance_key(const struct glance *glance)
{
	return glance ? cache_key(glance->folder, glance->print, glance->rules.view) : 0;
}

/*
 * Gives 0, which permits nothing, unless the folder is in the cache. With a `key`, the name is a
 * folder's, and its position is stored under that.
 */
GLOBAL __u32 glance_verdict(const struct glance *glance, __u32 length, __u64 key)
{
	union cached_position folder;
	__u32 verdict = 0;

	if (!glance ||
	    !cache_read(cache_key(glance->folder, glance->print, glance->rules.view), &folder))
		return 0;
	/* The mask changes nothing. Unlike a comparison, it bounds copies on the stack too. */
	__u64 size = (length + 1) & (QUICK_NAME_SIZE - 1);
	if (folder.position.node || !folder.position.states[0] ||
	    folder.position.states[QUICK_NAMES])
		return 0;
#pragma unroll
	for (int i = 0; i < QUICK_NAMES; i++) {
		__u32 state = folder.position.states[i];

		if (state && !match(glance->rules.table, &glance->bytes[7], size, &state, &verdict))
			return 0;
		folder.position.states[i] = state;
	}
	if (key)
		cache_write(key, folder);
	return FOLLOWS_BINDINGS ? join_namespaces(verdict) : verdict;
}

/* Short names lie within the dentry, from where they can be read without a call. */
INLINE bool copy_name(struct glance *glance, struct dentry *file, __u64 length)
{
	const unsigned char *name = READ_ONCE(file->d_name.name);

	if (bpf_core_field_exists(file->d_iname) && length <= sizeof(file->d_iname) &&
	    name == file->d_iname) {
		const __u64 *words = (const __u64 *)file->d_iname;

		barrier_var(words); /* or libbpf would try to fit each load to the array's size */
#pragma unroll
		for (__u64 i = 0; i < sizeof(file->d_iname) / 8; i++)
			if (i == 0 || 8 * i < length)
				glance->words[1 + i] = READ_ONCE(words[i]);
		return true;
	}
	barrier_var(length);
	return length < QUICK_NAME_SIZE - 1 &&
	       !bpf_probe_read_kernel(&glance->bytes[8], length, name);
}

/* No print in the cache has an odd count in it or stops short of the root, so neither is checked.
 */
INLINE bool take_print(struct dentry *at, __u64 *print)
{
	__u64 seed = print_seed;

	*print = 0;
#pragma unroll
	for (int height = 0; height < QUICK_DEPTH; height++) {
		struct dentry *parent = READ_ONCE(at->d_parent);

		if (parent == at)
			return true;
		__u32 count = READ_ONCE(at->d_seq.seqcount.sequence);
		*print += link_print(seed, count, (char *)parent - (char *)at);
		at = parent;
	}
	return false;
}

INLINE bool is_plain(struct dentry *dentry, struct dentry *parent, __u32 count)
{
	return parent != dentry && !(count & 1) && !(dentry->d_flags & DCACHE_OP_COMPARE);
}

/*
 * Puts the glance's folder into the cache, and overwrites the name. If the folder has moved since
 * its print was taken, the subtraction gives no known print.
 */
INLINE bool cache_from_parent(struct glance *glance, struct dentry *folder, __u64 print)
{
	linger();
	__u64 key = glance_key(glance);
	__u32 count = READ_ONCE(folder->d_seq.seqcount.sequence);
	struct dentry *parent = READ_ONCE(folder->d_parent);
	__u32 length = READ_ONCE(folder->d_name.len);

	linger();
	glance->folder = (__u64)parent;
	glance->print = print - link_print(print_seed, count, (char *)parent - (char *)folder);
	bool cached = is_plain(folder, parent, count) && copy_name(glance, folder, length) &&
		      READ_ONCE(folder->d_seq.seqcount.sequence) == count &&
		      glance_verdict(glance, length, key);
	glance->folder = (__u64)folder;
	glance->print = print;
	return cached;
}

/* Not inlined, so that its stack is free again for a search. */
static __attribute__((noinline)) bool allowed_at_a_glance(const struct slot *slot,
							  struct dentry *file, __u32 access,
							  struct glance *glance)
{
	union rules rules = {.word = READ_ONCE(slot->rules.word)};
	__u32 count = READ_ONCE(file->d_seq.seqcount.sequence);
	struct dentry *folder = READ_ONCE(file->d_parent);
	__u64 print;

	linger();
	if (!is_plain(file, folder, count) ||
	    ((access & ACCESS_WRITE) && steers_kernel(file->d_sb->s_magic)) ||
	    !take_print(folder, &print))
		return false;
	linger();
	*glance = (struct glance){(__u64)folder, print, count, 0, rules, {.bytes[7] = '/'}};
	__u32 length = READ_ONCE(file->d_name.len);

	if (!copy_name(glance, file, length))
		return false;
	__u32 verdict = glance_verdict(glance, length, 0);

	if (__builtin_expect(!verdict, 0) && cache_from_parent(glance, folder, print) &&
	    copy_name(glance, file, length))
		verdict = glance_verdict(glance, length, 0);
	return decide(verdict, access) && READ_ONCE(file->d_seq.seqcount.sequence) == count &&
	       READ_ONCE(slot->rules.word) == rules.word;
}
