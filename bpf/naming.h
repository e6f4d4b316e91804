/*
 * Finds a file's position from its superblock and its chain of parents, never from the path that
 * the task used. Bind mounts and pivot_root inside a sandbox therefore change nothing.
 *
 * The walk takes no lock. Moving a dentry changes its sequence count, so a hash of the counts up
 * the chain (a "print") shows whether the chain has changed. That one fact both checks a walk
 * and keys the cache of folder positions, so no rename needs to invalidate anything.
 */
#pragma once

#include "position.h"

/* Tests and benchmarks compare against a build that never fills the cache. */
#ifndef FOLDER_CACHE
#define FOLDER_CACHE 1
#endif

#define CACHE_BITS 14
#define TRAIL_LENGTH 4
/* How much repeated work a file may cost while its name keeps changing, in folders visited. */
#define RETRY_BUDGET (1 << 20)

/* Random for each load, so that nobody can arrange for two prints to be equal. */
const volatile __u64 print_seed SEC(".rodata.seed");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 16384);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(pinning, LIBBPF_PIN_BY_NAME);
	__type(key, __u32);
	__type(value, __u32);
} unmounts SEC(".maps");

union cached_position {
	struct position position;
	__u64 words[3];
};

/* Written without a lock. A torn entry fails its seal, as an entry for another folder does. */
static struct cached_folder {
	union cached_position content;
	__u64 seal;
} cached_folders[1 << CACHE_BITS];

/* Dentry addresses get reused, so a folder's key counts the folders made at its address. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1 << CACHE_BITS);
	__uint(pinning, LIBBPF_PIN_BY_NAME);
	__type(key, __u32);
	__type(value, __u32);
} births SEC(".maps");

INLINE __u64 mix(__u64 hash, __u64 value)
{
	hash = (hash ^ value) * GOLDEN_RATIO;
	return hash ^ hash >> 32;
}

INLINE __u32 *births_at(__u64 dentry)
{
	__u32 index = (dentry * GOLDEN_RATIO) >> (64 - CACHE_BITS);

	return bpf_map_lookup_elem(&births, &index);
}

/* A search for one file's position. Numbers only, so that global functions can take it. */
struct search {
	struct walk walk;
	__u64 file;
	__u64 folder; /* the file's parent */
	__u64 print;  /* of the folder */
	__u16 depth;  /* of the folder; 0 for the root */
	/* The way down from the root is found by climbing, a few folders at a time. */
	__u16 height, left;
	__u8 moving; /* a dentry in the chain is being moved */
	__u8 reason;
	__u64 trail[TRAIL_LENGTH];
	__u32 spent;
};

INLINE __u64 cache_key(__u64 folder, __u64 print, __u32 view)
{
	const __u32 *born = births_at(folder);

	return mix(mix(print, folder), (__u64)(born ? *born : 0) << 32 | view);
}

INLINE __u64 seal(__u64 key, const __u64 words[3])
{
	return mix(mix(mix(key, words[0]), words[1]), words[2]);
}

INLINE bool cache_read(__u64 key, union cached_position *out)
{
	const struct cached_folder *entry = &cached_folders[key >> (64 - CACHE_BITS)];

	for (int i = 0; i < 3; i++)
		out->words[i] = READ_ONCE(entry->content.words[i]);
	return entry->seal == seal(key, out->words);
}

GLOBAL int cache_get(struct search *search)
{
	union cached_position found;

	if (!search ||
	    !cache_read(cache_key(search->folder, search->print, search->walk.key.view), &found))
		return false;
	search->walk.position = found.position;
	return true;
}

GLOBAL int cache_put(struct search *search)
{
	if (!search)
		return false;
	__u64 key = cache_key(search->folder, search->print, search->walk.key.view);
	struct cached_folder *entry = &cached_folders[key >> (64 - CACHE_BITS)];
	const union cached_position content = {search->walk.position};

	entry->content = content;
	entry->seal = seal(key, content.words);
	return true;
}

INLINE __u32 unmount_tick(__u32 key)
{
	const __u32 *tick = bpf_map_lookup_elem(&unmounts, &key);

	return tick ? *tick : 0;
}

/* Sets the position to the root of the folder's superblock, if the view knows it. */
GLOBAL int search_superblock(struct search *search)
{
	if (!search)
		return REASON_NO_NAME;
	struct walk *walk = &search->walk;
	struct dentry *folder = (struct dentry *)search->folder;
	struct super_block *sb = BPF_CORE_READ(folder, d_sb);

	walk->position = (struct position){0};
	walk->verdict = 0;
	walk->key.parent = 0;
	__builtin_memset(walk->key.piece, 0, PIECE_SIZE);
	walk->key.device = device_key(BPF_CORE_READ(sb, s_magic), BPF_CORE_READ(sb, s_dev));

	const struct view_node *node = view_lookup(walk);
	if (!node || unmount_tick(walk->key.device) > node->clock ||
	    unmount_tick(UNMOUNT_UNRECORDED) > node->clock)
		return REASON_UNKNOWN_FILESYSTEM;
	return walk_view(walk) ? REASON_NONE : REASON_NO_NAME;
}

/* Climbs by one folder. At the highest one not yet matched, matches the last few of them. */
static long descend(__u32 step, struct search **context)
{
	struct search *search = *context;
	struct dentry *at = (struct dentry *)search->folder;

	if (search->height) {
		at = (struct dentry *)search->trail[(search->height - 1U) % TRAIL_LENGTH];
		at = BPF_CORE_READ(at, d_parent);
	}
	search->trail[search->height++ % TRAIL_LENGTH] = (__u64)at;
	if (search->height < search->left)
		return 0;

	search->height = 0;
#pragma nounroll
	for (int i = 0; i < TRAIL_LENGTH; i++) {
		at = (struct dentry *)search->trail[(search->left - 1U) % TRAIL_LENGTH];
		if (!walk_name(&search->walk, (__u64)BPF_CORE_READ(at, d_name.name),
			       BPF_CORE_READ(at, d_name.len)) ||
		    !--search->left)
			return 1;
	}
	return 0;
}

/* Sets the position to the folder's, without the cache. */
INLINE enum reason search_folder(struct search *search)
{
	enum reason reason = search_superblock(search);

	if (reason || !search->depth)
		return reason;
	search->height = 0;
	search->left = search->depth;
	search->spent += search->depth * search->depth / TRAIL_LENGTH;
	bpf_loop(MAX_DEPTH * MAX_DEPTH / TRAIL_LENGTH, descend, &search, 0);
	return search->left ? REASON_NO_NAME : REASON_NONE;
}

static long climb(__u32 height, struct search **context)
{
	struct search *search = *context;
	struct dentry *at = (struct dentry *)search->trail[0];
	__u32 count = BPF_CORE_READ(at, d_seq.seqcount.sequence);
	struct dentry *parent = BPF_CORE_READ(at, d_parent);

	search->depth = height;
	if (parent == at)
		return 1;
	search->print = mix(search->print, count);
	search->moving |= count & 1;
	search->trail[0] = (__u64)parent;
	return 0;
}

/* Sets the folder's print and depth. Returns false if its chain does not end at the root. */
GLOBAL int take_print(struct search *search)
{
	if (!search)
		return false;
	search->trail[0] = search->folder;
	search->print = print_seed;
	search->spent += bpf_loop(MAX_DEPTH + 1, climb, &search, 0);

	struct dentry *top = (struct dentry *)search->trail[0];
	return top == BPF_CORE_READ(top, d_sb, s_root);
}

struct attempt_context {
	const struct slot *slot;
	struct search *search;
};

/* Returns 1 once the outcome stands, and 0 if a name or the rules changed meanwhile. */
static long attempt(__u32 index, struct attempt_context *context)
{
	struct search *search = context->search;
	struct dentry *file = (struct dentry *)search->file;
	union rules rules = {.word = READ_ONCE(context->slot->rules.word)};
	__u32 count = BPF_CORE_READ(file, d_seq.seqcount.sequence);

	search->reason = REASON_NO_NAME;
	if (search->spent > RETRY_BUDGET)
		return 1;
	search->walk.table = rules.table;
	search->walk.key.view = rules.view;
	search->folder = (__u64)BPF_CORE_READ(file, d_parent);
	search->moving = count & 1;
	if (!take_print(search))
		return !search->moving;
	if (search->moving)
		return 0;

	if (search->folder != search->file && cache_get(search)) {
		search->reason = REASON_NONE;
	} else {
		__u64 print = search->print;

		search->reason = search_folder(search);
		if (!take_print(search) || search->print != print)
			return 0;
		/* A view that is being taken apart gives wrong entries, but nobody asks for those.
		 */
		if (FOLDER_CACHE && !search->reason)
			cache_put(search);
	}
	if (!search->reason && search->folder != search->file &&
	    !walk_name(&search->walk, (__u64)BPF_CORE_READ(file, d_name.name),
		       BPF_CORE_READ(file, d_name.len)))
		search->reason = REASON_NO_NAME;
	return BPF_CORE_READ(file, d_seq.seqcount.sequence) == count &&
	       READ_ONCE(context->slot->rules.word) == rules.word;
}

/* Fills in `search->walk` for the dentry at `file`, or says why that cannot be done. */
GLOBAL int locate(const struct slot *slot, __u64 file, struct search *search)
{
	struct attempt_context context = {slot, search};

	if (!slot || !search)
		return REASON_NO_NAME;
	search->file = file;
	search->spent = 0;
	bpf_loop(2 * RETRY_BUDGET, attempt, &context, 0);
	return search->reason;
}
