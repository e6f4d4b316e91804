/*
 * Part of position.h: folders that ignore case. There the kernel keeps whichever spelling was
 * looked up first, so a file has all spellings as its names.
 */
#pragma once

/* Moves every name on by the piece's first byte, in both of its cases. */
INLINE bool walk_letter(struct walk *walk)
{
	struct position before = walk->position;
	__u8 lower = walk->key.piece[0] | 0x20;
	__u8 flip = lower >= 'a' && lower <= 'z' ? 0x20 : 0;

	walk->position = (struct position){.node = before.node};
	walk->verdict = 0;
#pragma nounroll
	for (__u32 i = 0; i < 2 * MAX_NAMES && before.states[i / 2]; i++) {
		walk->key.piece[0] ^= flip;
		if (!walk_match(walk, before.states[i / 2], 1))
			return false;
	}
	return true;
}

/* Step 0 is the "/". A failure leaves the position with no state. */
static long fold_byte(__u32 index, struct walk **context)
{
	struct walk *walk = *context;
	bool is_last = index == walk->name_left;

	walk->key.piece[0] = '/';
	if ((index &&
	     (bpf_probe_read_kernel(walk->key.piece, 2, (void *)(walk->name + index - 1)) ||
	      has_hidden_spellings((__u8 *)walk->key.piece, is_last))) ||
	    !walk_letter(walk)) {
		walk->position.states[0] = 0;
		return 1;
	}
	return is_last;
}

INLINE bool walk_folded_name(struct walk *walk)
{
	bpf_loop(MAX_PIECES * PIECE_SIZE, fold_byte, &walk, 0);
	return walk->position.states[0];
}
