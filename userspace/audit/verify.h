/* Checks a log's chain from its oldest record to its newest. */
#pragma once

#include "audit/chain.h"

struct verify_plan {
	int folder;
	/* A record that must be in the log unless it has aged out. Ignored if its sequence is 0. */
	struct link expected; /* an empty `hash` or `log` matches any */
	void (*complain)(void *context, const char *problem);
	void *context;
};

struct verify_result {
	uint64_t records, problems;
	uint64_t first;
	struct link head;
	size_t unfinished; /* bytes of a last line that is being written, or was torn by a crash */
};

/* Fails only if it cannot look. What it finds goes to `complain`. */
int verify_log(const struct verify_plan *plan, struct verify_result *result);
