/* What a commit adds to the table of sandboxes, and to their policies. */
#pragma once

#include "hub/db.h"
#include "hub/otlp.h"

struct runs {
	void *tree;
};

/* The batch and `host` must last until the runs are stored. */
int runs_note(struct db *db, struct runs *runs, const char *host, struct batch *batch,
	      const struct record *record);
int runs_store(struct db *db, const struct runs *runs);
void runs_clear(struct runs *runs);
