/* What differs between the databases. Only db.c uses this. */
#pragma once

#include "hub/db.h"

struct db_driver {
	const char *id;        /* {id}: a whole-number primary key */
	const char *text;      /* {text}: a column that compares byte by byte */
	const char *like;      /* {like}: LIKE that ignores ASCII case */
	const char *updatable; /* {updatable}: options for a table that changes in place */
	const char *insert;    /* {insert}: INSERT whose failure will end the transaction anyway */
	const char *mark;      /* what precedes the number of a value */
	const char *begin;

	int (*connect)(const char *location, void **link);
	void (*disconnect)(void *link);
	int (*script)(void *link, const char *sql);
	int (*prepare)(void *link, const char *sql, const struct value *values, size_t count,
		       void **statement);
	int (*execute)(void *link, void *statement, const struct value *values, size_t count,
		       cJSON *rows);
	void (*forget)(void *statement);
	/* For db_append(), where there is a faster way than INSERT. */
	int (*append)(void *link, const char *table, size_t width, const struct values *values);
};

extern const struct db_driver sqlite_driver, postgres_driver;
