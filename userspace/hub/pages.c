/* What the dashboard's pages ask for. */
#include "hub/pages.h"

#include "base/text.h"
#include "hub/bounds.h"
#include "hub/tallies.h"

#define END_OF_TIME (INT64_C(1) << 52)

int serve_health(struct request *request)
{
	AUTO_JSON *answer = cJSON_CreateObject();
	int err = db_run(hub_db(request->hub), "SELECT pruned FROM progress", NO_VALUES);

	if (!err)
		reply_json(request, MHD_HTTP_OK, answer);
	return err;
}

int page_overview(struct request *request, cJSON *page)
{
	const char *range = request_argument(request, "range");

	return tallies_overview(hub_db(request->hub), *range ? range : "24h", page);
}

int search_from_url(struct request *request, struct search *search)
{
	struct position since = {0}, until = {END_OF_TIME, 0};
	int err = request_number(request, "since", &since.time)
			  ?: request_number(request, "until", &until.time);

	for (int filter = 0; filter < FILTERS; filter++) {
		const char *text = request_argument(request, filter_name(filter));

		search->filters[filter] = *text ? text : NULL;
	}
	if (search->filters[FILTER_TEXT] && strlen(search->filters[FILTER_TEXT]) > MAX_TEXT_BYTES)
		return fail(-ERANGE, "q is longer than the limit of %d bytes", MAX_TEXT_BYTES);
	search->oldest_first = *request_argument(request, "oldest");
	search->from = search->oldest_first ? since : until;
	search->to = search->oldest_first ? until : since;
	return err ?: request_number(request, "from_time", &search->from.time)
		       ?: request_number(request, "from_id", &search->from.id);
}

int page_events(struct request *request, cJSON *page)
{
	struct search search = {.page_rows = PAGE_ROWS};
	cJSON *rows = cJSON_AddArrayToObject(page, "events");
	int64_t deadline = now() + SEARCH_TIME;
	int err = search_from_url(request, &search);

	do
		err = err ?: search_step(hub_db(request->hub), &search, rows);
	while (!err && search.partial && now() < deadline);
	cJSON_AddBoolToObject(page, "partial", search.partial);
	if (!search.finished) {
		cJSON *next = cJSON_AddObjectToObject(page, "next");

		cJSON_AddNumberToObject(next, "from_time", (double)search.from.time);
		cJSON_AddNumberToObject(next, "from_id", (double)search.from.id);
	}
	return err;
}

static int add_one(struct request *request, cJSON *page, const char *key, const char *sql,
		   const struct value *values, size_t count)
{
	cJSON *row = NULL;
	int err = db_row(hub_db(request->hub), &row, sql, values, count);

	cJSON_AddItemToObject(page, key, row);
	return err || row ? err : fail(-ENOENT, "there is no such %s, or it has expired", key);
}

int page_event(struct request *request, cJSON *page)
{
	int64_t id = 0;

	return request_number(request, "id", &id)
		       ?: add_one(request, page, "event", "SELECT * FROM events WHERE id = ?",
				  VALUES(NUMBER(id)));
}

int page_sandboxes(struct request *request, cJSON *page)
{
	const char *host = request_argument(request, "host");
	const char *user = request_argument(request, "user");
	const char *from_id = request_argument(request, "from_id");
	int64_t from_time = END_OF_TIME;
	int err = request_number(request, "from_time", &from_time);
	/* Where a host is given, its key is the way in: no index serves the order. */
	AUTO_FREE char *sql = xformat(
		"SELECT * FROM sandboxes WHERE (started%s, id) < (?, ?) AND %s = ? AND %s = ?"
		" ORDER BY started%s DESC, id DESC LIMIT ?",
		*host ? " + 0" : "", *host ? "host" : "''", *user ? "username" : "''",
		*host ? " + 0" : "");

	cJSON_AddNumberToObject(page, "page_rows", PAGE_ROWS);
	return err
		       ?: db_rows(hub_db(request->hub), cJSON_AddArrayToObject(page, "sandboxes"),
				  sql,
				  VALUES(NUMBER(from_time), TEXT(from_id), TEXT(host), TEXT(user),
					 NUMBER(PAGE_ROWS)));
}

int page_sandbox(struct request *request, cJSON *page)
{
	const char *host = request_argument(request, "host"), *id = request_argument(request, "id");

	return add_one(request, page, "sandbox",
		       "SELECT * FROM sandboxes WHERE host = ? AND id = ?",
		       VALUES(TEXT(host), TEXT(id)));
}

int page_policy(struct request *request, cJSON *page)
{
	const char *host = request_argument(request, "host");
	const char *hash = request_argument(request, "hash");

	return db_rows(
		hub_db(request->hub), cJSON_AddArrayToObject(page, "parts"),
		"SELECT parts, rules FROM policies WHERE host = ? AND hash = ? ORDER BY part",
		VALUES(TEXT(host), TEXT(hash)));
}

/* A host has drifted if its managed settings are not the commonest in the fleet. */
int page_hosts(struct request *request, cJSON *page)
{
	return db_rows(
		hub_db(request->hub), cJSON_AddArrayToObject(page, "hosts"),
		"SELECT name, seen, sequence, hash, fault, lost, version, managed,"
		" settings_error, sandboxes,"
		" CASE WHEN token = '' THEN 'revoked' WHEN seen = 0 THEN 'new'"
		" WHEN stopped = 1 THEN 'stopped' WHEN seen < ? THEN 'silent'"
		" WHEN auditing > 0 OR audited > ? THEN 'auditing' ELSE 'enforcing' END AS state,"
		" CASE WHEN token <> '' AND version <> '' AND managed <> (SELECT managed"
		" FROM hosts WHERE token <> '' AND version <> '' GROUP BY managed"
		" ORDER BY count(*) DESC, managed DESC LIMIT 1) THEN 1 ELSE 0 END AS drifted"
		" FROM hosts ORDER BY name",
		VALUES(NUMBER(now() - SILENT_AFTER), NUMBER(now() - AUDITING_FOR)));
}
