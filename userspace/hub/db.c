#include "hub/db.h"

#include "base/text.h"
#include "hub/db_driver.h"

/* Rows in one INSERT. Few sizes mean few statements to prepare. */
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

static char *insert_statement(const char *head, size_t width, size_t rows, const char *tail)
{
	struct buffer sql = {0};

	buffer_format(&sql, "%s VALUES (?", head);
	for (size_t i = 1; i < rows * width; i++)
		buffer_append(&sql, i % width ? ",?" : "),(?", i % width ? 2 : 4);
	buffer_format(&sql, ") %s", tail);
	return sql.data;
}

int db_insert(struct db *db, const char *head, size_t width, const struct values *values,
	      const char *tail)
{
	size_t done = 0;
	int err = 0;

	for (size_t i = 0; i < COUNT_OF(chunk_sizes) && done < values->count; i++) {
		AUTO_FREE char *sql = insert_statement(head, width, chunk_sizes[i], tail);
		size_t step = chunk_sizes[i] * width;

		for (; !err && done + step <= values->count; done += step)
			err = db_run(db, sql, values->items + done, step);
	}
	return err;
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
