/* Moves a file's position, in the automaton and in the view, down by one name. */
#pragma once

#include "automaton.h"
#include "decide.h"
#include "names.h"
#include "sandbox.h"

#define MAX_PIECES 43 /* FUSE names reach 1,024 bytes */

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_VIEW_NODES);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(pinning, LIBBPF_PIN_BY_NAME);
	__type(key, struct view_key);
	__type(value, struct view_node);
} views SEC(".maps");

/* In a position's node: every folder of this filesystem ignores case. */
#define NODE_FOLDS_CASE (1U << 31)

struct position {
	__u32 node;              /* in the view; 0 once no mount starts further down */
	__u32 states[MAX_NAMES]; /* one for each name that differs; the first 0 ends them */
} __attribute__((aligned(8)));

/* Numbers only, so that global functions can take it. */
struct walk {
	struct position position;
	struct view_key key; /* with the piece of a name that is being matched */
	__u64 name;          /* the address of what is left of that name */
	__u32 name_left;
	__u32 table;
	__u32 verdict; /* of the position */
	bool compares; /* the dentry's filesystem has its own way to compare names */
	bool folds;    /* the name is matched in every spelling */
};

/* Returns false if there is no room. */
INLINE bool position_add(struct position *position, __u32 state)
{
#pragma nounroll
	for (int i = 0; i < MAX_NAMES; i++) {
		if (!position->states[i])
			position->states[i] = state;
		if (position->states[i] == state)
			return true;
	}
	return false;
}

/* Runs the bytes from a state that is not 0. Returns false if a page is missing. */
INLINE bool match(__u32 table_index, const char *bytes, __u64 length, __u32 *state, __u32 *verdict)
{
	struct table table;
	__u32 found;

	if (!table_open(&table, table_index))
		return false;
#pragma nounroll
	for (long left = (long)length; left > 0; left--) {
		barrier_var(left); /* Linux 6.1 sees the end only of a loop that counts down. */
		if (!table_read(&table, automaton_edge(&table, *state, *bytes++), state))
			return false;
	}
	if (!*state || !table_read(&table, *state, &found))
		return false;
	*verdict |= found;
	return true;
}

/* Runs `length` bytes of the piece, and adds the result to the position. The mask is for the
 * verifier. */
GLOBAL int walk_match(struct walk *walk, __u32 state, __u32 length)
{
	return walk && match(walk->table, walk->key.piece, length & 31, &state, &walk->verdict) &&
	       position_add(&walk->position, state);
}

/* The verifier takes a key from the stack only. */
INLINE const struct view_node *view_lookup(const struct walk *walk)
{
	struct view_key key = walk->key;

	return bpf_map_lookup_elem(&views, &key);
}

/* Follows the view's edge in `key`, and takes on the names of what is mounted from there. */
GLOBAL int walk_view(struct walk *walk)
{
	if (!walk)
		return false;
	const struct view_node *node = view_lookup(walk);

	walk->position.node &= NODE_FOLDS_CASE;
	if (!node)
		return true;
	if (node->flags & VIEW_ONLY_NAME) {
		walk->position = (struct position){.node = walk->position.node};
		walk->verdict = 0;
	}
	walk->position.node |= node->node;
#pragma nounroll
	for (int i = 0; i < MAX_NAMES && node->states[i]; i++)
		if (!walk_match(walk, node->states[i], 0))
			return false;
	return !(node->flags & VIEW_TOO_MANY_NAMES);
}

/* Moves every name on by the first `length` bytes of the piece. */
INLINE bool walk_bytes(struct walk *walk, __u32 length)
{
	struct position before = walk->position;

	walk->position = (struct position){.node = before.node};
	walk->verdict = 0;
#pragma nounroll
	for (int i = 0; i < MAX_NAMES && before.states[i]; i++)
		if (!walk_match(walk, before.states[i], length))
			return false;
	return true;
}

enum progress {
	WALK_FAILED,
	WALK_DONE,
	WALK_GOES_ON,
};

/* Matches the name's next piece. `skip` is 1 for the first, which starts with "/". */
GLOBAL int walk_piece(struct walk *walk, __u64 skip)
{
	if (!walk || skip > 1)
		return WALK_FAILED;
	__u64 size = walk->name_left < PIECE_SIZE - skip ? walk->name_left : PIECE_SIZE - skip;

	__builtin_memset(walk->key.piece, 0, PIECE_SIZE);
	walk->key.piece[0] = skip * '/';
	barrier_var(size);
	if (size > PIECE_SIZE ||
	    (size && bpf_probe_read_kernel(walk->key.piece + skip, size, (void *)walk->name)) ||
	    (!walk->folds && !walk_bytes(walk, size + skip)))
		return WALK_FAILED;
	walk->name += size;
	walk->name_left -= size;
	return size + skip < PIECE_SIZE ? WALK_DONE : WALK_GOES_ON;
}

#include "folding.h"

/*
 * Moves on by "/" and the name, in the folder whose dentry is at `address`. Returns false if that
 * cannot be judged.
 */
GLOBAL int walk_name(struct walk *walk, __u64 address)
{
	struct dentry *folder = (struct dentry *)address;
	enum progress progress = WALK_GOES_ON;

	if (!walk)
		return false;
	walk->folds = (walk->position.node & NODE_FOLDS_CASE) ||
		      (walk->compares && (BPF_CORE_READ(folder, d_inode, i_flags) & S_CASEFOLD));
	/* Folding moves the states, which leaves only the view for the pieces. */
	if (walk->folds && walk->position.states[0] && !walk_folded_name(walk))
		return false;
#pragma nounroll
	for (int i = 0; i < MAX_PIECES && progress == WALK_GOES_ON; i++) {
		progress = walk_piece(walk, i == 0);
		walk->key.parent = walk->position.node & ~NODE_FOLDS_CASE;
		if (walk->key.parent && !walk_view(walk))
			return false;
	}
	return progress == WALK_DONE;
}
