#include "hub/hosts.h"

#include <stdio.h>

#include "base/text.h"
#include "hub/bounds.h"

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct host *)a)->name, ((const struct host *)b)->name);
}

struct host *hosts_find(const struct hosts *hosts, const char *name)
{
	return bsearch(&(struct host){.name = name}, hosts->items, hosts->count,
		       sizeof(struct host), compare_names);
}

static void list_each_once(const struct delivery *deliveries, size_t count, struct hosts *hosts)
{
	size_t kept = 0;

	for (size_t i = 0; i < count; i++)
		PUSH(hosts)->name = deliveries[i].host;
	if (count)
		qsort(hosts->items, hosts->count, sizeof(struct host), compare_names);
	FOR_EACH(host, hosts)
		if (!kept || compare_names(host, &hosts->items[kept - 1]))
			hosts->items[kept++] = *host;
	hosts->count = kept;
}

int hosts_load(struct db *db, const struct delivery *deliveries, size_t count, struct hosts *hosts)
{
	AUTO_JSON *rows = cJSON_CreateArray();
	AUTO_VALUES names = {0};
	const cJSON *row;

	list_each_once(deliveries, count, hosts);
	FOR_EACH(host, hosts)
		values_add(&names, VALUES(TEXT(host->name)));
	int err = db_rows_in(db, rows,
			     "SELECT name, log, sequence, hash, highest FROM hosts WHERE name",
			     &names);
	if (err || (size_t)cJSON_GetArraySize(rows) != hosts->count)
		return err ?: fail(-EINVAL, "a host is no longer in the database");
	cJSON_ArrayForEach(row, rows) {
		struct host *host = hosts_find(hosts, json_text(row, "name"));

		snprintf(host->head.log, sizeof(host->head.log), "%s", json_text(row, "log"));
		snprintf(host->head.hash, sizeof(host->head.hash), "%s", json_text(row, "hash"));
		host->head.sequence = json_number(row, "sequence");
		host->highest = json_number(row, "highest");
	}
	return 0;
}

static int store_status(struct db *db, const struct host *host)
{
	const cJSON *event = host->status->notice;
	const cJSON *status = member(member(event, "unmapped"), "host");
	const char *version = batch_text(host->batch, member(member(event, "metadata"), "product"),
					 "version", MAX_NAME_BYTES);
	const char *managed = batch_text(host->batch, status, "managed_hash", MAX_NAME_BYTES);
	const char *error = batch_text(host->batch, status, "settings_error", MAX_KEY_BYTES);

	return db_run(
		db,
		"UPDATE hosts SET version = ?, managed = ?, settings_error = ?, sandboxes = ?,"
		" auditing = ?, stopped = ? WHERE name = ?",
		VALUES(TEXT(version), TEXT(managed), TEXT(error),
		       NUMBER(bounded_number(status, "sandboxes")),
		       NUMBER(bounded_number(status, "auditing")),
		       NUMBER(equals(host->status->operation, "daemon-stop")), TEXT(host->name)));
}

int hosts_store(struct db *db, const struct hosts *hosts)
{
	AUTO_VALUES rows = {0};
	int err = 0;

	FOR_EACH(host, hosts) {
		if (!host->batch)
			continue;
		values_add(&rows, VALUES(TEXT(host->name), NUMBER(now()), TEXT(host->head.log),
					 NUMBER(host->head.sequence), TEXT(host->head.hash),
					 NUMBER(host->highest), NUMBER(host->lost),
					 TEXT(host->fault ?: ""), NUMBER(host->audited)));
		if (!err && host->status)
			err = store_status(db, host);
	}
	/* Every row exists. This is how both databases update many at once. */
	return err
		       ?: db_insert(
				  db,
				  "hosts (name, seen, log, sequence, hash, highest, lost, fault, audited)",
				  9, &rows,
				  "ON CONFLICT (name) DO UPDATE SET seen = excluded.seen, log = excluded.log,"
				  " sequence = excluded.sequence, hash = excluded.hash,"
				  " highest = excluded.highest, lost = hosts.lost + excluded.lost,"
				  " fault = coalesce(nullif(hosts.fault, ''), excluded.fault),"
				  " audited = coalesce(nullif(excluded.audited, 0), hosts.audited)");
}
