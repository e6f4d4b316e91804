/*
 * One way to talk to SQLite and PostgreSQL. Statements use ? for values, and the words in braces
 * that `struct db_driver` lists where the two differ. A connection belongs to one thread.
 *
 * -EINVAL means that the database refused the statement; other failures, that it is away or busy.
 */
#pragma once

#include "base/cleanup.h"
#include "base/json.h"

struct db;

struct value {
	const char *text; /* NULL for a number */
	int64_t number;
};

#define TEXT(string) ((struct value){.text = (string)})
#define NUMBER(integer) ((struct value){.number = (int64_t)(integer)})
#define VALUES(...)                                                                                \
	(const struct value[]){__VA_ARGS__},                                                       \
		sizeof((const struct value[]){__VA_ARGS__}) / sizeof(struct value)
#define NO_VALUES NULL, 0

/* Values in the order of their question marks. It does not own their text. */
struct values {
	struct value *items;
	size_t count, capacity;
};

void values_add(struct values *list, const struct value *values, size_t count);
void values_clear(struct values *list);
#define AUTO_VALUES __attribute__((cleanup(values_clear))) struct values

bool db_is_postgres(const char *location);
/* `location` is a postgresql:// URI or a file. It connects when first used, and after a break. */
NEVER_NULL struct db *db_new(const char *location);
void db_free(struct db *db);
DEFINE_AUTO(db)

int db_run(struct db *db, const char *sql, const struct value *values, size_t count);
/* Appends an object for each row to the array `rows`. */
int db_rows(struct db *db, cJSON *rows, const char *sql, const struct value *values, size_t count);
/* The first row, or NULL if there is none. */
int db_row(struct db *db, cJSON **row, const char *sql, const struct value *values, size_t count);

/*
 * Runs "INSERT INTO TABLE VALUES (...), (...) TAIL" for all `values`, which are rows of `width`
 * each. `table` lists the columns too. Only within a transaction, which a failure must end.
 */
int db_insert(struct db *db, const char *table, size_t width, const struct values *values,
	      const char *tail);

/* The same for rows that cannot conflict, which may be faster. */
int db_append(struct db *db, const char *table, size_t width, const struct values *values);
/* The rows of "HEAD IN (...)" for all `keys`, which must differ. */
int db_rows_in(struct db *db, cJSON *rows, const char *head, const struct values *keys);

/* Transactions run one at a time, across all hubs, so they cannot deadlock or interleave. */
int db_begin(struct db *db);
/* Commits durably if `err` is zero and rolls back otherwise. Returns the outcome. */
int db_end(struct db *db, int err);
