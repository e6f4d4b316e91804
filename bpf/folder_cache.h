/*
 * Positions of folders, keyed by their "print": a hash of each link in the chain of parents, with
 * the sequence count that the kernel changes whenever it moves that dentry. After a rename the
 * folders below have other prints, so nothing ever needs to be invalidated.
 */
#pragma once

#include "position.h"

/* Tests and benchmarks compare against a build that never fills the cache. */
#ifndef FOLDER_CACHE
#define FOLDER_CACHE 1
#endif

#define CACHE_BITS 14

/* Random for each load, so that nobody can arrange for two prints to be equal. */
const volatile __u64 print_seed SEC(".rodata.seed");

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

INLINE __u32 *births_at(__u64 dentry)
{
	__u32 index = (dentry * GOLDEN_RATIO) >> (64 - CACHE_BITS);

	return bpf_map_lookup_elem(&births, &index);
}

INLINE __u64 mix(__u64 hash, __u64 value)
{
	hash = (hash ^ value) * GOLDEN_RATIO;
	return hash ^ hash >> 32;
}

/* A print is the sum of these up to the root. `distance` is the parent's address less its own. */
INLINE __u64 link_print(__u64 seed, __u32 count, __u64 distance)
{
	return mix((seed ^ count) * GOLDEN_RATIO, distance);
}

INLINE __u64 cache_key(__u64 folder, __u64 print, __u32 view)
{
	const __u32 *born = births_at(folder);

	return (mix(print, folder) ^ ((__u64)(born ? *born : 0) << 32 | view)) * GOLDEN_RATIO;
}

INLINE __u64 seal(__u64 key, const __u64 words[3])
{
	return (((key ^ words[0]) * GOLDEN_RATIO ^ words[1]) * GOLDEN_RATIO) ^ words[2];
}

INLINE bool cache_read(__u64 key, union cached_position *out)
{
	const struct cached_folder *entry = &cached_folders[key >> (64 - CACHE_BITS)];

	for (int i = 0; i < 3; i++)
		out->words[i] = READ_ONCE(entry->content.words[i]);
	return entry->seal == seal(key, out->words);
}

/* A view that is being taken apart gives wrong entries, but nobody asks for those again. */
INLINE void cache_write(__u64 key, union cached_position content)
{
	struct cached_folder *entry = &cached_folders[key >> (64 - CACHE_BITS)];

	if (!FOLDER_CACHE)
		return;
	entry->content = content;
	entry->seal = seal(key, content.words);
}

GLOBAL int cache_get(struct walk *walk, __u64 folder, __u64 print)
{
	union cached_position found;

	if (!walk || !cache_read(cache_key(folder, print, walk->key.view), &found))
		return false;
	walk->position = found.position;
	return true;
}

GLOBAL int cache_put(const struct walk *walk, __u64 folder, __u64 print)
{
	if (!walk)
		return false;
	cache_write(cache_key(folder, print, walk->key.view),
		    (union cached_position){walk->position});
	return true;
}
