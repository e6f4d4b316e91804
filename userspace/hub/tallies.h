/* Counts by time and subject, kept as events arrive, so that the overview reads no events. */
#pragma once

#include "hub/db.h"

/* These numbers are stored. */
enum dimension {
	BY_KIND,
	BY_CREDENTIAL,
	BY_RULE,
	BY_TARGET,
	BY_USER,
	BY_HOST,
	DIMENSIONS,
};

struct tally {
	enum dimension dimension;
	int64_t bucket, count;
	const char *value;
};

struct tallies {
	struct tally *items;
	size_t count, capacity;
};

/* `value` must last until the tallies are stored. */
void tallies_add(struct tallies *tallies, enum dimension dimension, int64_t time, const char *value,
		 int64_t count);
int tallies_store(struct db *db, struct tallies *tallies);
/* Deletes what no overview shows, what is older than `cutoff`, and a crowded bucket's rarest. */
int tallies_prune(struct db *db, int64_t cutoff);

/* Fills `page` with the series and the top lists. Fails with -ERANGE for an unknown range. */
int tallies_overview(struct db *db, const char *range, cJSON *page);
