#include "hub/schema.h"

#define WHOLE " BIGINT NOT NULL DEFAULT 0"

/* Released versions never change: tests/hub/schema-1.sql stands for the databases that exist. */
static const char *const version_1[] = {
	/* Events from before `pruned` may have been deleted. */
	"CREATE TABLE progress (last_event" WHOLE ", pruned" WHOLE ")",
	"INSERT INTO progress DEFAULT VALUES",

	"CREATE TABLE users (name {text} PRIMARY KEY, password {text})",
	"CREATE TABLE sessions (token {text} PRIMARY KEY, username {text}, expires" WHOLE ")",
	"CREATE TABLE logins (address {text} PRIMARY KEY, since" WHOLE ", attempts" WHOLE ")",

	/* `log`, `sequence` and `hash` are the chain's head; `highest` is how far it has been. */
	"CREATE TABLE hosts (name {text} PRIMARY KEY, token {text}, seen" WHOLE ", log {text},"
	" sequence" WHOLE ", hash {text}, highest" WHOLE ", fault {text}, lost" WHOLE ","
	" version {text}, managed {text}, settings_error {text}, sandboxes" WHOLE ","
	" auditing" WHOLE ", audited" WHOLE ", stopped" WHOLE ") {updatable}",
	"CREATE INDEX hosts_by_token ON hosts (token)",

	"CREATE TABLE events (id {id}, time" WHOLE ", host {text}, sandbox {text}, username {text},"
	" kind {text}, credential" WHOLE ", count" WHOLE ", operation {text}, program {text},"
	" rule {text}, target {text}, policy {text}, hash {text}, line {text})",
	"CREATE INDEX events_by_time ON events (time, id)",
	"CREATE INDEX events_by_host ON events (host, time, id)",
	"CREATE INDEX events_by_sandbox ON events (sandbox, time, id)",
	"CREATE INDEX events_by_user ON events (username, time, id)",
	"CREATE INDEX events_by_kind ON events (kind, time, id) WHERE kind <> 'refused'",
	"CREATE INDEX events_on_credentials ON events (time, id) WHERE credential = 1",

	/* Heartbeats and parts of policies are no events, but a resent one must be known. */
	"CREATE TABLE receipts (time" WHOLE ", host {text}, hash {text},"
	" PRIMARY KEY (time, host, hash)) {updatable}",

	"CREATE TABLE sandboxes (host {text}, id {text}, username {text}, command {text},"
	" folder {text}, mode {text}, policy {text}, started" WHOLE ", latest" WHOLE ","
	" ended" WHOLE ", violations" WHOLE ", credentials" WHOLE ", lost" WHOLE ","
	" PRIMARY KEY (host, id)) {updatable}",
	"CREATE INDEX sandboxes_by_time ON sandboxes (started, id)",
	"CREATE INDEX sandboxes_by_user ON sandboxes (username, started, id)",

	"CREATE TABLE policies (host {text}, hash {text}, part" WHOLE ", parts" WHOLE ","
	" used" WHOLE ", rules {text}, PRIMARY KEY (host, hash, part))",
	"CREATE INDEX policies_by_use ON policies (used)",

	"CREATE TABLE tallies (span" WHOLE ", dimension" WHOLE ", bucket" WHOLE ", value {text},"
	" count" WHOLE ", PRIMARY KEY (span, dimension, bucket, value)) {updatable}",
	NULL,
};

const migration migrations[] = {version_1};
const size_t schema_version = COUNT_OF(migrations);

int schema_check(size_t version, size_t known)
{
	if (version > known)
		return fail(
			-EPROTO,
			"the database has schema %zu and this hub knows only up to %zu; upgrade paddock-hub",
			version, known);
	return 0;
}

static int migrate(struct db *db, const migration *steps, size_t count)
{
	AUTO_JSON *row = NULL;
	int err = db_run(db, "CREATE TABLE IF NOT EXISTS migrations (version {id})", NO_VALUES)
			  ?: db_row(db, &row, "SELECT max(version) AS version FROM migrations",
				    NO_VALUES);
	size_t version = json_number(row, "version");

	for (err = err ?: schema_check(version, count); !err && version < count; version++) {
		for (migration sql = steps[version]; !err && *sql; sql++)
			err = db_run(db, *sql, NO_VALUES);
		err = err
			      ?: db_run(db, "INSERT INTO migrations VALUES (?)",
					VALUES(NUMBER(version + 1)));
		if (err)
			set_error("cannot migrate to schema %zu: %s", version + 1, last_error());
	}
	return err;
}

int schema_migrate(struct db *db, const migration *steps, size_t count)
{
	return db_end(db, db_begin(db) ?: migrate(db, steps, count));
}
