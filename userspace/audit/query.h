/* Picks records out of a log. */
#pragma once

#include <stdio.h>
#include <sys/types.h>

#include "audit/reader.h"

struct query {
	bool only_user;
	uid_t uid;
	uint64_t since;      /* in milliseconds since 1970 */
	const char *sandbox; /* the start of an id, or NULL */
	bool with_routine;   /* heartbeats, lists of rules and the like */
	bool follow;
};

struct query_output {
	FILE *stream;
	/* Gets each record, without its line break. NULL prints it as it is. */
	void (*print)(FILE *stream, const char *record);
};

/*
 * Following ends with -EPIPE once nothing reads the stream. A damaged record or file does not end
 * the query, but makes it fail at the end.
 */
int query_run(int folder, const struct query *query, const struct query_output *output);
