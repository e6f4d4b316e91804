#include <sqlite3.h>

#include "hub/db_driver.h"

#define BUSY_MILLISECONDS 20000

/* Rare, large checkpoints write a page that changes often only once. */
static const char settings[] = "PRAGMA page_size = 8192; PRAGMA journal_mode = WAL;"
			       "PRAGMA synchronous = FULL; PRAGMA cache_size = -32768;"
			       "PRAGMA wal_autocheckpoint = 16384; PRAGMA temp_store = MEMORY;"
			       "PRAGMA journal_size_limit = 268435456; PRAGMA secure_delete = OFF";

static int outcome(sqlite3 *link, int code)
{
	if (code == SQLITE_OK || code == SQLITE_DONE)
		return 0;
	bool refused = code == SQLITE_ERROR || code == SQLITE_CONSTRAINT || code == SQLITE_TOOBIG;
	return fail(refused ? -EINVAL : -EAGAIN, "SQLite: %s", sqlite3_errmsg(link));
}

/* SQLite's own handler sleeps ever longer, and would miss the short gaps between batches. */
static int wait_for_turn(void *unused, int attempts)
{
	(void)unused;
	usleep(1000);
	return attempts < BUSY_MILLISECONDS;
}

static int script(void *link, const char *sql)
{
	return outcome(link, sqlite3_exec(link, sql, NULL, NULL, NULL));
}

static void disconnect(void *link)
{
	sqlite3_close(link);
}

/* Counting memory takes a lock that all threads share. */
__attribute__((constructor)) static void configure(void)
{
	sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}

static int open_file(const char *path, void **out)
{
	sqlite3 *link = NULL;
	int code = sqlite3_open_v2(path, &link,
				   SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX,
				   NULL);
	int err = outcome(link, code ?: sqlite3_busy_handler(link, wait_for_turn, NULL))
			  ?: script(link, settings);

	if (err) {
		disconnect(link);
		return fail(-EAGAIN, "cannot open %s: %s", path, last_error());
	}
	*out = link;
	return 0;
}

static int prepare(void *link, const char *sql, const struct value *values, size_t count,
		   void **statement)
{
	(void)values, (void)count;
	return outcome(link, sqlite3_prepare_v3(link, sql, -1, SQLITE_PREPARE_PERSISTENT,
						(sqlite3_stmt **)statement, NULL));
}

static cJSON *current_row(sqlite3_stmt *statement)
{
	cJSON *row = cJSON_CreateObject();

	for (int i = 0; i < sqlite3_column_count(statement); i++) {
		const char *name = sqlite3_column_name(statement, i);
		int type = sqlite3_column_type(statement, i);

		if (type == SQLITE_TEXT)
			cJSON_AddStringToObject(row, name,
						(const char *)sqlite3_column_text(statement, i));
		else if (type != SQLITE_NULL)
			cJSON_AddNumberToObject(row, name, sqlite3_column_double(statement, i));
	}
	return row;
}

static int execute(void *link, void *statement, const struct value *values, size_t count,
		   cJSON *rows)
{
	int code = SQLITE_OK;

	for (int i = 0; i < (int)count && code == SQLITE_OK; i++)
		code = values[i].text ? sqlite3_bind_text(statement, i + 1, values[i].text, -1,
							  SQLITE_STATIC)
				      : sqlite3_bind_int64(statement, i + 1, values[i].number);
	if (code == SQLITE_OK)
		while ((code = sqlite3_step(statement)) == SQLITE_ROW)
			if (rows)
				cJSON_AddItemToArray(rows, current_row(statement));
	int err = outcome(link, code);
	sqlite3_reset(statement);
	sqlite3_clear_bindings(statement);
	return err;
}

static void forget(void *statement)
{
	sqlite3_finalize(statement);
}

const struct db_driver sqlite_driver = {
	.id = "INTEGER PRIMARY KEY",
	.text = "TEXT NOT NULL DEFAULT ''",
	.like = "LIKE",
	.updatable = "WITHOUT ROWID",
	.mark = "?",
	/* A connection that writes needs room for a whole commit, or it writes pages twice. */
	.begin = "PRAGMA cache_size = -131072; BEGIN IMMEDIATE",
	/* With the default, ABORT, each statement would copy every page before it changed it. */
	.insert = "INSERT OR FAIL",
	.connect = open_file,
	.disconnect = disconnect,
	.script = script,
	.prepare = prepare,
	.execute = execute,
	.forget = forget,
};
