/* The hosts that take part in a commit. Each is read once and written once, among many. */
#pragma once

#include "hub/ingest.h"

struct host {
	const char *name;
	struct link head;
	uint64_t highest; /* sequence number that its log has had */

	/* What the commit adds. */
	struct batch *batch; /* the latest with a record, or NULL */
	int64_t lost;
	int64_t audited;             /* the latest time at which a sandbox was in audit mode */
	const char *fault;           /* the first */
	const struct record *status; /* the last that describes the host */
};

struct hosts {
	struct host *items;
	size_t count, capacity;
};

int hosts_load(struct db *db, const struct delivery *deliveries, size_t count, struct hosts *hosts);
struct host *hosts_find(const struct hosts *hosts, const char *name);
int hosts_store(struct db *db, const struct hosts *hosts);
