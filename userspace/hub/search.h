/* Finds events, a page at a time, at a cost that does not grow with their number. */
#pragma once

#include "hub/db.h"

/* Those that an index serves come first, the most selective at the top. */
enum filter {
	FILTER_SANDBOX,
	FILTER_CREDENTIAL,
	FILTER_HOST,
	FILTER_USER,
	FILTER_KIND,
	FILTER_OPERATION,
	FILTER_RULE,
	FILTER_TARGET,
	FILTER_TEXT,
	FILTERS,
};

struct position {
	int64_t time, id;
};

struct search {
	const char *filters[FILTERS]; /* NULL for any */
	bool oldest_first, with_lines;
	size_t page_rows;
	/* What is left to search lies strictly between these. */
	struct position from, to;
	bool finished;
	bool partial; /* The last step stopped at its bound, before its page was full. */
};

/* The name of a filter in a URL. */
const char *filter_name(enum filter filter);

/* Appends the next matches until `rows` holds a page, and moves `from` past what it has read. */
int search_step(struct db *db, struct search *search, cJSON *rows);
