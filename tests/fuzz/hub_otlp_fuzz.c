/* Whatever the parser accepts must be storable, and storing it again must add nothing. */
#include <sodium.h>

#include "base/text.h"
#include "hub/accounts.h"
#include "hub/ingest.h"
#include "hub/schema.h"

static uint64_t last_event(struct db *db)
{
	AUTO_JSON *row = NULL;

	if (db_row(db, &row, "SELECT last_event FROM progress", NO_VALUES))
		abort();
	return json_number(row, "last_event");
}

static void store_twice(struct batch *batch)
{
	static struct db *db;
	const struct delivery delivery = {"host", batch};
	AUTO_FREE char *token = NULL;

	if (!db && (schema_migrate(db = db_new(":memory:"), migrations, schema_version) ||
		    host_add(db, "host", &token)))
		abort();
	if (db_run(db, "DELETE FROM events", NO_VALUES) ||
	    db_run(db, "DELETE FROM receipts", NO_VALUES) ||
	    db_run(db, "UPDATE hosts SET log = '', sequence = 0, highest = 0", NO_VALUES) ||
	    ingest(db, &delivery, 1))
		abort();
	uint64_t stored = last_event(db);
	if (ingest(db, &delivery, 1) || last_event(db) != stored)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(batch) *batch = NULL;

	if (sodium_init() < 0)
		abort();
	if (otlp_parse((const char *)data, size, size && data[0] == 0x1f, &batch))
		return 0;
	FOR_EACH(record, &batch->records) {
		AUTO_FREE char *safe = text_escape(record->target);

		if (!equals(safe, record->target) || strchr(record->line, '\n'))
			abort();
	}
	if (batch->records.count)
		store_twice(batch);
	return 0;
}
