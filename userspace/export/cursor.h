/* How far an output has got through the log. It is stored, so that a restart goes on from there. */
#pragma once

#include <stdint.h>

#include "audit/chain.h"
#include "export/outputs.h"

struct cursor {
	uint64_t sequence; /* of the last record that was delivered; 0 at first */
	char hash[HASH_DIGITS + 1];
	uint64_t rejected; /* records that the receiver would not take */
	uint64_t skipped;  /* records that had left the log before they could be sent */
	uint64_t failures; /* attempts that failed */
	bool halted;       /* the output waits for an operator */
};

/* Opens or creates the output's file in that folder. Returns a descriptor. */
int cursor_open(const char *folder, enum output output);
/* A new or damaged file gives a cursor at the start, which at worst sends records twice. */
void cursor_load(int fd, struct cursor *cursor);
int cursor_save(int fd, const struct cursor *cursor);
