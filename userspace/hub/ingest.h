#pragma once

#include "hub/db.h"
#include "hub/otlp.h"

struct delivery {
	const char *host; /* as its token says */
	struct batch *batch;
};

/* Stores each record that is new, and follows each host's chain, in one durable transaction. */
int ingest(struct db *db, const struct delivery *deliveries, size_t count);
