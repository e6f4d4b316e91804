#include "hub/db.h"

#include "base/text.h"
#include "hub/db_driver.h"

/* Rows in one statement. Few sizes mean few statements to prepare. */
static const size_t chunk_sizes[] = {64, 8, 1};

struct statement {
	char *sql;
	void *prepared;
};

struct db {
	const struct db_driver *driver;
	char *location;
	void *link;
	bool in_transaction;
	ARRAY(struct statement) statements;
};

void values_add(struct values *list, const struct value *values, size_t count)
{
	for (size_t i = 0; i < count; i++)
		*PUSH(list) = values[i];
}

void values_clear(struct values *list)
{
	free(list->items);
	*list = (struct values){0};
}

bool db_is_postgres(const char *location)
{
	return starts_with(location, "postgresql://") || starts_with(location, "postgres://");
}

struct db *db_new(const char *location)
{
	struct db *db = xcalloc(1, sizeof(*db));

	db->driver = db_is_postgres(location) ? &postgres_driver : &sqlite_driver;
	db->location = xstrdup(location);
	return db;
}

static void disconnect(struct db *db)
{
	FOR_EACH(statement, &db->statements) {
		db->driver->forget(statement->prepared);
		free(statement->sql);
	}
	db->statements.count = 0;
	if (db->link)
		db->driver->disconnect(MOVE(db->link));
}

void db_free(struct db *db)
{
	if (!db)
		return;
	disconnect(db);
	free(db->statements.items);
	free(db->location);
	free(db);
}

static char *translate(const struct db_driver *driver, const char *sql)
{
	const char *const words[][2] = {{"{id}", driver->id},
					{"{text}", driver->text},
					{"{insert}", driver->insert},
					{"{like}", driver->like},
					{"{updatable}", driver->updatable}};
	struct buffer out = {0};

	for (unsigned marks = 0;;) {
		size_t plain = strcspn(sql, "?{");

		buffer_append(&out, sql, plain);
		sql += plain;
		if (!*sql)
			return out.data;
		if (*sql == '?')
			buffer_format(&out, "%s%u", driver->mark, ++marks);
		for (size_t i = 0; i < COUNT_OF(words); i++)
			if (starts_with(sql, words[i][0]))
				buffer_format(&out, "%s", words[i][1]);
		sql = (*sql == '?' ? sql : strchr(sql, '}')) + 1;
	}
}

static int execute(struct db *db, cJSON *rows, const char *sql, const struct value *values,
		   size_t count)
{
	void *prepared = NULL;

	if (!sql)
		return db->driver->script(db->link, db->driver->begin);
	FOR_EACH(statement, &db->statements)
		if (equals(statement->sql, sql))
			return db->driver->execute(db->link, statement->prepared, values, count,
						   rows);

	AUTO_FREE char *native = translate(db->driver, sql);
	int err = db->driver->prepare(db->link, native, values, count, &prepared);
	if (err)
		return err;
	*PUSH(&db->statements) = (struct statement){xstrdup(sql), prepared};
	return db->driver->execute(db->link, prepared, values, count, rows);
}

/* A NULL statement begins a transaction. */
int db_rows(struct db *db, cJSON *rows, const char *sql, const struct value *values, size_t count)
{
	if (db->in_transaction)
		return execute(db, rows, sql, values, count);
	if (db->link) {
		int err = execute(db, rows, sql, values, count);

		/* An idle connection learns of a restart only now, so that is worth a new one. */
		if (err != -ECONNRESET)
			return err;
		disconnect(db);
	}
	return db->driver->connect(db->location, &db->link)
		       ?: execute(db, rows, sql, values, count);
}

int db_run(struct db *db, const char *sql, const struct value *values, size_t count)
{
	return db_rows(db, NULL, sql, values, count);
}

int db_row(struct db *db, cJSON **row, const char *sql, const struct value *values, size_t count)
{
	AUTO_JSON *rows = cJSON_CreateArray();
	int err = db_rows(db, rows, sql, values, count);

	*row = cJSON_DetachItemFromArray(rows, 0);
	return err;
}

/* `form` has what comes before the first row, between two rows, and after the last. */
static int in_chunks(struct db *db, cJSON *rows, const char *const form[3], size_t width,
		     const struct values *values)
{
	size_t done = 0;
	int err = 0;

	for (size_t i = 0; i < COUNT_OF(chunk_sizes); i++) {
		size_t step = chunk_sizes[i] * width;
		AUTO_BUFFER sql = {0};

		if (done + step > values->count)
			continue;
		for (size_t at = 0; at < step; at++) {
			const char *before = at % width ? "," : form[at > 0];

			buffer_append(&sql, before, strlen(before));
			buffer_append(&sql, "?", 1);
		}
		buffer_format(&sql, "%s", form[2]);
		for (; !err && done + step <= values->count; done += step)
			err = db_rows(db, rows, sql.data, values->items + done, step);
	}
	return err;
}

int db_insert(struct db *db, const char *table, size_t width, const struct values *values,
	      const char *tail)
{
	AUTO_FREE char *first = xformat("{insert} INTO %s VALUES (", table),
		       *last = xformat(") %s", tail);

	return in_chunks(db, NULL, (const char *[]){first, "),(", last}, width, values);
}

int db_append(struct db *db, const char *table, size_t width, const struct values *values)
{
	if (values->count && db->driver->append)
		return db->driver->append(db->link, table, width, values);
	return db_insert(db, table, width, values, "");
}

int db_rows_in(struct db *db, cJSON *rows, const char *head, const struct values *keys)
{
	AUTO_FREE char *first = xformat("%s IN (", head);

	return in_chunks(db, rows, (const char *[]){first, ",", ")"}, 1, keys);
}

int db_begin(struct db *db)
{
	int err = db_run(db, NULL, NO_VALUES);

	db->in_transaction = !err;
	if (err)
		disconnect(db);
	return err;
}

int db_end(struct db *db, int err)
{
	if (!EXCHANGE(db->in_transaction, false))
		return err;
	err = err ?: db->driver->script(db->link, "COMMIT");
	if (!err)
		return 0;
	AUTO_FREE char *cause = xstrdup(last_error());
	if (db->driver->script(db->link, "ROLLBACK"))
		disconnect(db);
	return fail(err, "%s", cause);
}
