/*
 * Finds a file's position from its superblock and its chain of parents, never from the path that
 * the task used. Bind mounts and pivot_root inside a sandbox therefore change nothing.
 *
 * The walk takes no lock. It takes the folder's print, climbs to the nearest folder whose position
 * is known, and matches the names from there down. If their links add up to the same print,
 * nothing in the chain moved meanwhile.
 */
#pragma once

#include "folder_cache.h"
#include "linger.h"

#define TRAIL_LENGTH 2
/* How much repeated work a file may cost while its name keeps changing, in dentries read. */
#define RETRY_BUDGET (1 << 20)
/* The fields that name a dentry lie at its start, and one read is much cheaper than four. */
#define DENTRY_HEAD_SIZE 56

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 16384);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(pinning, LIBBPF_PIN_BY_NAME);
	__type(key, __u32);
	__type(value, __u32);
} unmounts SEC(".maps");

enum outcome {
	OUTCOME_CHANGED = 0xff, /* try again; every other value is an enum reason */
};

/* A search for one file's position. Numbers only, so that global functions can take it. */
struct search {
	__u64 folder, folder_print; /* the file's parent; 0 until its print has been taken */
	__u32 count;                /* of the dentry that was read last */
	__u8 outcome;
	struct walk walk; /* with that dentry's name */
	__u64 parent;     /* and its parent */
	__u64 at, print;  /* how far the search has got */
	/* The way down is found by climbing, a few folders at a time. */
	__u64 trail[TRAIL_LENGTH];
	__u16 height, left;
	__u32 spent;
};

#define HEAD_FIELD(head, type, field)                                                              \
	(*(type *)((head) + bpf_core_field_offset(struct dentry, field)))

/* Returns false for the top of a chain. The count comes first in memory, and so is read first. */
GLOBAL int read_dentry(struct search *search, __u64 address)
{
	char head[DENTRY_HEAD_SIZE] __attribute__((aligned(8)));

	if (!search)
		return false;
	bpf_probe_read_kernel(head, sizeof(head), (void *)address);
	search->count = HEAD_FIELD(head, __u32, d_seq.seqcount.sequence);
	search->parent = HEAD_FIELD(head, __u64, d_parent);
	search->walk.name = HEAD_FIELD(head, __u64, d_name.name);
	search->walk.name_left = HEAD_FIELD(head, __u32, d_name.len);
	search->walk.compares = HEAD_FIELD(head, __u32, d_flags) & DCACHE_OP_COMPARE;
	search->spent++;
	return search->parent && search->parent != address;
}

INLINE __u64 last_link(const struct search *search, __u64 address)
{
	return link_print(print_seed, search->count, search->parent - address);
}

/* Matches the name of the dentry that was read last, and checks that it has not moved since. */
INLINE __u8 match_dentry(struct search *search, __u64 address)
{
	struct dentry *dentry = (struct dentry *)address;
	bool matched = !(search->count & 1) && walk_name(&search->walk, search->parent);

	if ((search->count & 1) || BPF_CORE_READ(dentry, d_seq.seqcount.sequence) != search->count)
		return OUTCOME_CHANGED;
	return matched ? REASON_NONE : REASON_NO_NAME;
}

INLINE __u32 unmount_tick(__u32 key)
{
	const __u32 *tick = bpf_map_lookup_elem(&unmounts, &key);

	return tick ? *tick : 0;
}

/* Sets the position for the top of a chain, which must be the root of a superblock in the view. */
GLOBAL int start_at_root(struct walk *walk, __u64 address)
{
	struct dentry *top = (struct dentry *)address;
	struct super_block *sb = BPF_CORE_READ(top, d_sb);

	if (!walk || BPF_CORE_READ(sb, s_root) != top)
		return REASON_NO_NAME;
	walk->position = (struct position){0};
	walk->verdict = 0;
	walk->key.parent = 0;
	__builtin_memset(walk->key.piece, 0, PIECE_SIZE);
	walk->key.device = device_key(BPF_CORE_READ(sb, s_magic), BPF_CORE_READ(sb, s_dev));

	const struct view_node *node = view_lookup(walk);
	if (!node || unmount_tick(walk->key.device) > node->clock ||
	    unmount_tick(UNMOUNT_UNRECORDED) > node->clock)
		return REASON_UNKNOWN_FILESYSTEM;
	if (!walk_view(walk))
		return REASON_NO_NAME;
	if (node->flags & VIEW_FOLDS_CASE)
		walk->position.node |= NODE_FOLDS_CASE;
	return REASON_NONE;
}

static long add_link(__u32 height, struct search **context)
{
	struct search *search = *context;

	if (!read_dentry(search, search->at))
		return 1;
	search->folder_print += last_link(search, search->at);
	search->at = search->parent;
	return 0;
}

/* Climbs by one folder, unless the position of this one can be had. */
static long seek_known(__u32 height, struct search **context)
{
	struct search *search = *context;

	search->left = height;
	if (cache_get(&search->walk, search->at, search->print)) {
		search->outcome = REASON_NONE;
		return 1;
	}
	if (read_dentry(search, search->at)) {
		search->trail[height % TRAIL_LENGTH] = search->at;
		search->print -= last_link(search, search->at);
		search->at = search->parent;
		return 0;
	}
	search->outcome =
		search->print ? OUTCOME_CHANGED : start_at_root(&search->walk, search->at);
	if (!search->outcome)
		cache_put(&search->walk, search->at, 0);
	return 1;
}

/*
 * Matches the highest folder that is left. The trail holds it and the next few, and is filled
 * again, up to `height`, by climbing from the bottom.
 */
static long descend(__u32 step, struct search **context)
{
	struct search *search = *context;

	if (search->height < search->left) {
		if (search->height)
			read_dentry(search, search->trail[(search->height - 1U) % TRAIL_LENGTH]);
		search->trail[search->height % TRAIL_LENGTH] =
			search->height ? search->parent : search->folder;
		search->height++;
		return 0;
	}
	__u64 folder = search->trail[(search->left - 1U) % TRAIL_LENGTH];

	read_dentry(search, folder);
	search->outcome =
		search->parent == search->at ? match_dentry(search, folder) : OUTCOME_CHANGED;
	if (search->outcome)
		return 1;
	search->at = folder;
	search->print += last_link(search, folder);
	cache_put(&search->walk, folder, search->print);
	if (search->height - --search->left == TRAIL_LENGTH)
		search->height = 0;
	return !search->left;
}

INLINE __u8 find_folder(struct search *search, __u64 folder)
{
	if (search->folder != folder) {
		search->at = search->folder = folder;
		search->folder_print = 0;
		if (bpf_loop(MAX_DEPTH + 2, add_link, &search, 0) > MAX_DEPTH + 1)
			return REASON_NO_NAME;
	}
	linger();
	search->at = folder;
	search->print = search->folder_print;
	search->outcome = OUTCOME_CHANGED;
	bpf_loop(MAX_DEPTH + 1, seek_known, &search, 0);
	if (search->outcome || !search->left)
		return search->outcome;

	linger();
	search->height = search->left;
	bpf_loop(MAX_DEPTH * MAX_DEPTH / TRAIL_LENGTH, descend, &search, 0);
	if (search->outcome)
		return search->outcome;
	return search->left || search->print != search->folder_print ? OUTCOME_CHANGED
								     : REASON_NONE;
}

struct attempt_context {
	const struct slot *slot;
	struct search *search;
	__u64 file;
};

/* Returns 1 once the outcome stands, and 0 if a name or the rules changed meanwhile. */
static long attempt(__u32 index, struct attempt_context *context)
{
	struct search *search = context->search;
	union rules rules = {.word = READ_ONCE(context->slot->rules.word)};
	__u32 count_at_print = search->count;

	search->walk.table = rules.table;
	search->walk.key.view = rules.view;
	if (!read_dentry(search, context->file)) {
		search->outcome = start_at_root(&search->walk, context->file);
	} else {
		__u32 count = search->count;

		/* Or a new name would be judged in the place where the folder was before. */
		if (count != count_at_print)
			search->folder = 0;
		linger();
		search->outcome = find_folder(search, search->parent);
		linger();
		if (!search->outcome) {
			read_dentry(search, context->file);
			search->outcome = search->count == count
						  ? match_dentry(search, context->file)
						  : OUTCOME_CHANGED;
		}
	}
	rules.word = READ_ONCE(context->slot->rules.word);
	if (rules.table != search->walk.table || rules.view != search->walk.key.view)
		search->outcome = OUTCOME_CHANGED;
	search->folder = 0;
	return search->outcome != OUTCOME_CHANGED || search->spent > RETRY_BUDGET;
}

/*
 * Fills in `search->walk` for the dentry at `file`, or says why that cannot be done. A
 * caller that has just taken the folder's print may pass it in, with the file's count from before.
 */
GLOBAL int locate(const struct slot *slot, struct search *search, __u64 file)
{
	struct attempt_context context = {slot, search, file};

	if (!slot || !search)
		return REASON_NO_NAME;
	linger();
	search->spent = 0;
	bpf_loop(RETRY_BUDGET, attempt, &context, 0);
	if (FOLLOWS_BINDINGS)
		search->walk.verdict = join_namespaces(search->walk.verdict);
	return search->outcome == OUTCOME_CHANGED ? REASON_NO_NAME : search->outcome;
}
