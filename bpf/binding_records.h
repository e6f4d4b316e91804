/* What the kernel and the daemon share about cgroups that something else made. */
#pragma once

#include "portable.h"

#define MAX_BOUND_CGROUPS 32768
#define MAX_PATTERN_DEPTH 8
#define PATTERN_PART_SIZE 126
#define PROGRAM_NAME_SIZE 64

/* A bound sandbox has no cgroup of its own. Its slot holds its id and this bit instead. */
#define BOUND_BIT (1ULL << 63)

/* Words that the daemon sets, to spare the programs look-ups. */
enum binding_word {
	WORD_STAMP,           /* changes after each cgroup that the daemon binds */
	WORD_NO_SANDBOX_ONLY, /* 1 while that list is empty */
	WORD_COUNT,
};

/* One cgroup's name. Without a star, `star` equals `length`. */
struct pattern_part {
	__u8 length, star;
	char text[PATTERN_PART_SIZE];
};

struct kernel_pattern {
	__u32 rank; /* of the patterns that match, the highest is the innermost */
	__u32 depth;
	struct pattern_part parts[MAX_PATTERN_DEPTH]; /* from the last to the first */
};

_Static_assert(sizeof(struct kernel_pattern) == 1032, "a pinned map depends on this layout");
