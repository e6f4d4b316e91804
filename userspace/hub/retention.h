#pragma once

#include "hub/db.h"

/*
 * Deletes some of what is from before `cutoff`, in transactions too short to hold up new events.
 * Returns 1 if there is more to delete. Hosts and their chain heads stay.
 */
int retention_sweep(struct db *db, int64_t cutoff);
