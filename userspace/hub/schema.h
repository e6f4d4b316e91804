#pragma once

#include "hub/db.h"

/* The statements that take a database to the next version, ending in NULL. */
typedef const char *const *migration;

extern const migration migrations[];
extern const size_t schema_version;

/* Runs those of `steps` that the database lacks, all or none. Refuses a later version. */
int schema_migrate(struct db *db, const migration *steps, size_t count);
/* Fails with -EPROTO if the database's version is later than `known`. */
int schema_check(size_t version, size_t known);
