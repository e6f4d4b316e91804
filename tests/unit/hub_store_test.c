/* On SQLite, or on the empty PostgreSQL database in $HUB_TEST_POSTGRES, which hub.bats sets. */
#include <inttypes.h>
#include <sodium.h>

#include "base/text.h"
#include "hub/accounts.h"
#include "hub/bounds.h"
#include "hub/ingest.h"
#include "hub/retention.h"
#include "hub/schema.h"
#include "hub/search.h"
#include "hub/tallies.h"
#include "support/unit.h"

#define OK(call)                                                                                   \
	do {                                                                                       \
		if (call)                                                                          \
			fail_msg("%s: %s", #call, last_error());                                   \
	} while (0)

static struct db *db;
static int64_t start;

struct log {
	struct link head;
	struct strings lines;
};

static void log_clear(struct log *log)
{
	strings_clear(&log->lines);
}
#define AUTO_LOG __attribute__((cleanup(log_clear))) struct log

static void append(struct log *log, int64_t time, const char *members)
{
	AUTO_FREE char *event = xformat("{\"time\":%" PRId64 ",%s}", time, members);
	struct buffer line = {0};

	if (!*log->head.log)
		chain_start(&log->head);
	chain_append(&log->head, event, strlen(event), &line);
	line.data[line.size - 1] = '\0';
	*PUSH(&log->lines) = line.data;
}

static void refuse(struct log *log, int64_t time, const char *target, int times)
{
	AUTO_FREE char *members = xformat("\"unmapped\":{\"sandbox\":\"s\",\"operation\":\"read\","
					  "\"target\":\"%s\",\"rule\":{\"text\":\"r\"}}",
					  target);

	while (times--)
		append(log, time, members);
}

static struct batch *parse(const struct log *log, size_t first, size_t last)
{
	AUTO_BUFFER body = {0};
	struct batch *batch = NULL;

	buffer_format(&body, "{\"resourceLogs\":[{\"scopeLogs\":[{\"logRecords\":[");
	for (size_t i = first; i <= last; i++) {
		AUTO_JSON *line = cJSON_CreateString(log->lines.items[i - 1]);
		AUTO_FREE char *text = json_print(line);

		buffer_format(&body, "{\"body\":{\"stringValue\":%s}}%s", text,
			      i < last ? "," : "]}]}]}");
	}
	OK(otlp_parse(body.data, body.size, false, &batch));
	return batch;
}

/* Sends the records with these sequence numbers. */
static void deliver(const char *host, const struct log *log, size_t first, size_t last)
{
	AUTO(batch) *batch = parse(log, first, last);

	assert_int_equal(batch->rejected, 0);
	OK(ingest(db, &(struct delivery){host, batch}, 1));
}

static void expect(const char *sql, const char *wanted)
{
	AUTO_JSON *rows = cJSON_CreateArray();
	AUTO_BUFFER found = {0};
	const cJSON *row, *cell;

	OK(db_rows(db, rows, sql, NO_VALUES));
	cJSON_ArrayForEach(row, rows)
		cJSON_ArrayForEach(cell, row)
			if (cJSON_IsString(cell))
				buffer_format(&found, " %s", cell->valuestring);
			else
				buffer_format(&found, " %.0f", cell->valuedouble);
	assert_string_equal(found.data ? found.data + 1 : "", wanted);
}

#define expect_refusals(count) expect("SELECT count(*) FROM events WHERE kind = 'refused'", #count)
#define expect_faults(text)                                                                        \
	expect("SELECT target FROM events WHERE kind = 'alert' ORDER BY id", text)

static int open_store(void **state)
{
	const char *postgres = getenv("HUB_TEST_POSTGRES");
	AUTO_FREE char *a = NULL, *b = NULL;

	(void)state;
	start = now();
	db = db_new(postgres ?: ":memory:");
	if (postgres)
		OK(db_run(db, "DROP SCHEMA public CASCADE", NO_VALUES)
			   ?: db_run(db, "CREATE SCHEMA public", NO_VALUES));
	OK(schema_migrate(db, migrations, schema_version));
	return host_add(db, "a", &a) ?: host_add(db, "b", &b);
}

static int close_store(void **state)
{
	(void)state;
	db_free(db);
	return 0;
}

#define TEST(name) static void name(__attribute__((unused)) void **state)

TEST(a_resent_record_is_stored_once_however_it_is_cut)
{
	AUTO_LOG log = {0};

	refuse(&log, start, "/x", 50);
	append(&log, start, "\"unmapped\":{\"operation\":\"heartbeat\"}");
	refuse(&log, start, "/x", 50);
	deliver("a", &log, 1, 60);
	deliver("a", &log, 1, 60);
	AUTO(batch) *first = parse(&log, 40, 80);
	AUTO(batch) *again = parse(&log, 70, 101);
	OK(ingest(db, (struct delivery[]){{"a", first}, {"a", again}}, 2));
	expect_refusals(100);
	expect_faults("");
	expect("SELECT violations FROM sandboxes", "100");
	expect("SELECT DISTINCT count FROM tallies", "100");
	expect("SELECT sequence FROM hosts ORDER BY name", "101 0");
}

TEST(one_host_cannot_suppress_the_records_of_another)
{
	AUTO_LOG log = {0};

	refuse(&log, start, "/x", 3);
	deliver("b", &log, 1, 3);
	deliver("a", &log, 1, 3);
	expect("SELECT host, violations FROM sandboxes ORDER BY host", "a 3 b 3");
}

/* 75 hosts take statements of every size. */
TEST(many_hosts_in_one_commit_keep_their_own_chains)
{
	struct delivery group[75];
	AUTO_STRINGS names = {0};

	for (size_t i = 0; i < COUNT_OF(group); i++) {
		AUTO_FREE char *token = NULL;
		AUTO_LOG log = {0};

		group[i].host = *PUSH(&names) = xformat("h%zu", i + 1);
		OK(host_add(db, group[i].host, &token));
		refuse(&log, start, "/\\\\N\\\\.é", (int)i + 1);
		group[i].batch = parse(&log, 1, i + 1);
	}
	OK(ingest(db, group, COUNT_OF(group)) ?: ingest(db, group, COUNT_OF(group)));
	group[70].host = "unknown";
	assert_int_equal(ingest(db, group, COUNT_OF(group)), -EINVAL);
	for (size_t i = 0; i < COUNT_OF(group); i++)
		batch_free(group[i].batch);
	expect("SELECT count(*) FROM hosts WHERE name = 'h' || sequence AND token <> ''", "75");
	expect("SELECT target, count(*) FROM events GROUP BY target", "/\\N\\.é 2850");
}

TEST(a_shortened_log_is_exposed_once_and_both_branches_stay)
{
	AUTO_LOG log = {0}, cut = {0};

	refuse(&log, start, "/x", 2);
	cut.head = log.head;
	refuse(&log, start, "/evidence", 3);
	refuse(&cut, start, "/innocent", 5);
	deliver("a", &log, 1, 5);
	deliver("a", &log, 1, 2);
	expect_faults("");
	deliver("a", &cut, 1, 5);
	deliver("a", &cut, 1, 5);
	expect_faults(
		"the log was rewritten or shortened: record 3 does not continue what the hub has up to record 5");
	expect_refusals(10);
	expect("SELECT name FROM hosts WHERE fault <> ''", "a");
	OK(host_accept_chain(db, "a"));
	expect("SELECT name FROM hosts WHERE fault <> ''", "");
}

TEST(a_log_rewritten_before_the_head_is_exposed)
{
	AUTO_LOG log = {0}, forged = {0};

	refuse(&log, start, "/x", 1);
	forged.head = log.head;
	refuse(&log, start, "/evidence", 1);
	refuse(&forged, start, "/innocent", 2);
	deliver("a", &log, 1, 2);
	deliver("a", &forged, 2, 2);
	expect_faults(
		"the log was rewritten or shortened: record 3 does not continue what the hub has up to record 2");
}

TEST(gaps_edits_and_new_logs_are_exposed)
{
	AUTO_LOG log = {0}, other = {0};

	refuse(&log, start, "/x", 8);
	refuse(&other, start, "/y", 1);
	deliver("a", &log, 2, 2);
	deliver("a", &log, 6, 6);
	strstr(log.lines.items[6], "/x")[1] = 'z';
	deliver("a", &log, 7, 8);
	deliver("a", &log, 7, 8);
	deliver("a", &other, 1, 1);
	deliver("a", &log, 6, 8);
	expect_faults(
		"records 3 to 5 are missing record 7 was edited the log was replaced after record 8");
	expect_refusals(5);
}

TEST(batches_out_of_order_are_stored_once)
{
	AUTO_LOG log = {0};

	refuse(&log, start, "/x", 6);
	for (size_t i = 0; i < 5; i++)
		deliver("a", &log, (size_t[]){1, 5, 3, 5, 3}[i], (size_t[]){2, 6, 4, 6, 4}[i]);
	expect_refusals(6);
}

TEST(expired_events_go_and_do_not_come_back)
{
	AUTO_LOG log = {0};

	refuse(&log, start - 5 * DAY, "/old", 6000);
	append(&log, start - 5 * DAY,
	       "\"unmapped\":{\"operation\":\"policy\",\"policy_hash\":\"unused\"}");
	append(&log, start - 5 * DAY,
	       "\"unmapped\":{\"operation\":\"sandbox-end\",\"sandbox\":\"gone\"}");
	refuse(&log, start, "/new", 1);
	deliver("a", &log, 1, 6003);
	assert_int_equal(retention_sweep(db, start - 2 * DAY), 1);
	assert_int_equal(retention_sweep(db, start - 2 * DAY), 0);
	deliver("a", &log, 5990, 6003);
	expect("SELECT target FROM events", "/new");
	expect("SELECT id FROM sandboxes", "s");
	expect("SELECT hash FROM policies UNION SELECT hash FROM receipts", "");
	expect("SELECT DISTINCT count FROM tallies", "1");
}

TEST(a_flood_of_targets_keeps_totals_exact_and_the_commonest_on_top)
{
	AUTO_LOG log = {0};
	AUTO_JSON *page = cJSON_CreateObject();

	for (size_t i = 1; i <= 1800; i++) {
		AUTO_FREE char *target = xformat("/%0*zu", i % 31 ? 4 : 3000, i);

		refuse(&log, start, i % 10 ? target : "/common", 1);
		if (i % 120 == 0)
			deliver("a", &log, i - 119, i);
	}
	OK(retention_sweep(db, 0));
	expect("SELECT DISTINCT count(*) FROM tallies WHERE dimension = 3 GROUP BY span", "500");
	OK(tallies_overview(db, "1h", page));
	assert_int_equal(json_number(member(page, "series")->child, "count"), 1800);
	assert_string_equal(json_text(member(page, "targets")->child, "value"), "/common");
	assert_int_equal(json_number(member(page, "targets")->child, "count"), 180);
}

static void expect_matches(struct search search, int matches, int partial_steps)
{
	const struct position first = {0}, last = {start + 1, 0};

	search.page_rows = 2;
	search.from = search.oldest_first ? first : last;
	search.to = search.oldest_first ? last : first;
	while (!search.finished) {
		AUTO_JSON *rows = cJSON_CreateArray();

		OK(search_step(db, &search, rows));
		matches -= cJSON_GetArraySize(rows);
		partial_steps -= search.partial;
	}
	assert_int_equal(matches, 0);
	assert_int_equal(partial_steps, 0);
}

/* All have the same time, and from either end the first event past the bound is a match. */
TEST(a_search_says_when_it_is_partial_and_misses_nothing)
{
	OK(db_run(db,
		  "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i <= ?)"
		  " INSERT INTO events (id, time, host, kind, target) SELECT i, ?, 'a', 'refused',"
		  " CASE WHEN i = 1 OR i > ? THEN '/100%_Needle!' ELSE '/100' END FROM n",
		  VALUES(NUMBER(SEARCH_ROWS), NUMBER(start), NUMBER(SEARCH_ROWS))));
	expect_matches((struct search){.filters[FILTER_TEXT] = "needle!"}, 2, 1);
	expect_matches((struct search){.filters[FILTER_TEXT] = "0%_", .oldest_first = true}, 2, 1);
	expect_matches((struct search){.filters[FILTER_TEXT] = "' OR ''='"}, 0, 1);
	expect_matches((struct search){.filters[FILTER_HOST] = "b"}, 0, 0);
	expect_matches((struct search){.filters[FILTER_KIND] = "alert"}, 0, 0);
	expect_matches(
		(struct search){.filters = {"s", "1", "a", "u", "alert", "o", "r", "t", "q"}}, 0,
		0);
}

TEST(migrations_run_once_in_order_and_all_or_none)
{
	const char *const adds[] = {"ALTER TABLE hosts ADD COLUMN later {text}", NULL};
	const char *const fills[] = {"UPDATE hosts SET later = later || name", NULL};
	const char *const fails[] = {"DELETE FROM hosts", "SELECT nonsense", NULL};
	migration steps[64];
	AUTO_LOG log = {0};

	memcpy(steps, migrations, schema_version * sizeof(migration));
	memcpy(steps + schema_version, (migration[]){adds, fills, fails}, 3 * sizeof(migration));
	assert_int_equal(schema_migrate(db, steps, schema_version + 3), -EINVAL);
	expect("SELECT name FROM hosts ORDER BY name", "a b");
	OK(schema_migrate(db, steps, schema_version + 2));
	OK(schema_migrate(db, steps, schema_version + 2));
	expect("SELECT later FROM hosts ORDER BY name", "a b");

	assert_int_equal(schema_migrate(db, migrations, schema_version), -EPROTO);
	refuse(&log, start, "/x", 1);
	AUTO(batch) *batch = parse(&log, 1, 1);
	assert_int_equal(ingest(db, &(struct delivery){"a", batch}, 1), -EPROTO);
}

TEST(a_session_needs_both_secrets_and_ends_with_its_password)
{
	AUTO_FREE char *password = NULL, *next = NULL, *cookie = NULL, *key = NULL, *user = NULL;

	OK(user_add(db, "reader", &password));
	assert_int_equal(session_open(db, "here", "reader", "guess", &cookie, &key), -EACCES);
	OK(session_open(db, "here", "reader", password, &cookie, &key));
	assert_int_equal(session_identify(db, cookie, "", &user), -EACCES);
	OK(session_identify(db, cookie, key, &user));
	assert_string_equal(user, "reader");
	OK(db_run(db, "UPDATE sessions SET expires = expires - ?", VALUES(NUMBER(SESSION_LIFE))));
	assert_int_equal(session_identify(db, cookie, key, &user), -EACCES);
	OK(user_add(db, "reader", &next));
	expect("SELECT count(*) FROM sessions", "0");
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, open_store, close_store)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(a_resent_record_is_stored_once_however_it_is_cut),
		CASE(one_host_cannot_suppress_the_records_of_another),
		CASE(many_hosts_in_one_commit_keep_their_own_chains),
		CASE(a_shortened_log_is_exposed_once_and_both_branches_stay),
		CASE(a_log_rewritten_before_the_head_is_exposed),
		CASE(gaps_edits_and_new_logs_are_exposed),
		CASE(batches_out_of_order_are_stored_once),
		CASE(expired_events_go_and_do_not_come_back),
		CASE(a_flood_of_targets_keeps_totals_exact_and_the_commonest_on_top),
		CASE(a_search_says_when_it_is_partial_and_misses_nothing),
		CASE(migrations_run_once_in_order_and_all_or_none),
		CASE(a_session_needs_both_secrets_and_ends_with_its_password),
	};

	return sodium_init() < 0 || cmocka_run_group_tests(tests, NULL, NULL);
}
