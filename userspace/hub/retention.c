#include "hub/retention.h"

#include "hub/bounds.h"
#include "hub/tallies.h"

#define SWEEP_ROWS 5000

static const char *const sweeps[] = {
	"DELETE FROM events WHERE id IN (SELECT id FROM events WHERE time < ? LIMIT ?) RETURNING 1",
	"DELETE FROM receipts WHERE (time, host, hash) IN"
	" (SELECT time, host, hash FROM receipts WHERE time < ? LIMIT ?) RETURNING 1",
	"DELETE FROM sandboxes WHERE (host, id) IN (SELECT host, id FROM sandboxes,"
	" (SELECT ? AS cutoff) AS given WHERE started < cutoff AND latest < cutoff LIMIT ?)"
	" RETURNING 1",
	"DELETE FROM policies WHERE (host, hash, part) IN (SELECT host, hash, part FROM policies"
	" WHERE used < ? AND NOT EXISTS (SELECT 1 FROM sandboxes"
	" WHERE sandboxes.host = policies.host AND policy = hash) LIMIT ?) RETURNING 1",
};

static int sweep_once(struct db *db, int64_t cutoff, cJSON *deleted)
{
	int err = db_run(db, "UPDATE progress SET pruned = ? WHERE pruned < ?",
			 VALUES(NUMBER(cutoff), NUMBER(cutoff)));

	for (size_t i = 0; !err && i < COUNT_OF(sweeps); i++)
		err = db_rows(db, deleted, sweeps[i], VALUES(NUMBER(cutoff), NUMBER(SWEEP_ROWS)));
	err = err ?: db_run(db, "DELETE FROM sessions WHERE expires < ?", VALUES(NUMBER(now())));
	return err
		       ?: db_run(db, "DELETE FROM logins WHERE since < ?",
				 VALUES(NUMBER(now() - HOUR)));
}

int retention_sweep(struct db *db, int64_t cutoff)
{
	AUTO_JSON *deleted = cJSON_CreateArray();
	int err = db_end(db, db_begin(db) ?: sweep_once(db, cutoff, deleted));

	if (err)
		return err;
	return cJSON_GetArraySize(deleted) >= SWEEP_ROWS ? 1 : tallies_prune(db, cutoff);
}
