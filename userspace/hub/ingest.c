#include "hub/ingest.h"

#include <inttypes.h>

#include "base/text.h"
#include "hub/bounds.h"
#include "hub/hosts.h"
#include "hub/runs.h"
#include "hub/schema.h"
#include "hub/tallies.h"

#define EVENT_COLUMNS 15

/* Rows wait here, since many in one statement cost far less. */
struct commit {
	struct db *db;
	int64_t last_event, pruned;
	struct values events, receipts;
	struct tallies tallies;
	struct runs runs;
	struct hosts hosts;
};

static int flush(struct commit *commit)
{
	int err = db_append(commit->db,
			    "events (id, time, host, sandbox, username, kind, credential,"
			    " count, operation, program, rule, target, policy, hash, line)",
			    EVENT_COLUMNS, &commit->events)
			  ?: db_insert(commit->db, "receipts (time, host, hash)", 3,
				       &commit->receipts, "ON CONFLICT DO NOTHING");

	commit->events.count = commit->receipts.count = 0;
	return err;
}

static void add_event(struct commit *commit, const char *host, const struct record *record,
		      const char *identity)
{
	commit->last_event++;
	values_add(&commit->events,
		   VALUES(NUMBER(commit->last_event), NUMBER(record->time), TEXT(host),
			  TEXT(record->sandbox), TEXT(record->user), TEXT(record->kind),
			  NUMBER(record->credential), NUMBER(record->count),
			  TEXT(record->operation), TEXT(record->program), TEXT(record->rule),
			  TEXT(record->target), TEXT(record->policy), TEXT(identity),
			  TEXT(record->line)));
}

static void count_violation(struct tallies *tallies, const char *host, const struct record *record)
{
	const char *values[DIMENSIONS] = {
		[BY_KIND] = record->kind,
		[BY_CREDENTIAL] = record->credential ? record->target : NULL,
		[BY_RULE] = record->rule,
		[BY_TARGET] = record->target,
		[BY_USER] = record->user,
		[BY_HOST] = host};

	for (int dimension = 0; dimension < DIMENSIONS; dimension++)
		if (values[dimension])
			tallies_add(tallies, dimension, record->time, values[dimension],
				    record->count);
	if (record->credential)
		tallies_add(tallies, BY_KIND, record->time, "credential", record->count);
}

static bool is_routine(const struct record *record)
{
	return record->notice &&
	       (equals(record->operation, "heartbeat") || equals(record->operation, "policy") ||
		equals(record->operation, "log-trimmed"));
}

static int add_record(struct commit *commit, struct host *host, const struct record *record)
{
	if (is_routine(record))
		values_add(&commit->receipts,
			   VALUES(NUMBER(record->time), TEXT(host->name), TEXT(record->identity)));
	else
		add_event(commit, host->name, record, record->identity);

	if (equals(record->mode, "audit") && record->time > host->audited)
		host->audited = record->time;
	if (!record->notice) {
		count_violation(&commit->tallies, host->name, record);
	} else if (equals(record->operation, "events-lost")) {
		host->lost += record->count;
		tallies_add(&commit->tallies, BY_KIND, record->time, "lost", record->count);
	} else if (member(member(record->notice, "unmapped"), "host")) {
		host->status = record;
	}
	return runs_note(commit->db, &commit->runs, host->name, host->batch, record);
}

/* What is wrong with a record that the hub has not seen before, or NULL. */
static char *find_fault(const struct link *head, const struct record *record)
{
	const struct link *link = &record->link;

	if (record->edited)
		return xformat("record %" PRIu64 " was edited", link->sequence);
	if (!head->sequence || chain_follows(head, link))
		return NULL;
	if (!equals(head->log, link->log))
		return xformat("the log was replaced after record %" PRIu64, head->sequence);
	if (link->sequence > head->sequence + 1)
		return xformat("records %" PRIu64 " to %" PRIu64 " are missing", head->sequence + 1,
			       link->sequence - 1);
	return xformat("the log was rewritten or shortened: record %" PRIu64
		       " does not continue what the hub has up to record %" PRIu64,
		       link->sequence, head->sequence);
}

/* The event keeps the old head, which `paddock verify --head` can check a log against. */
static void add_fault(struct commit *commit, struct host *host, char *fault)
{
	struct record alert = {.time = now(), .count = 1, .kind = "alert", .target = fault};

	*PUSH(&host->batch->text) = fault;
	alert.operation = "chain-broken";
	alert.program = alert.rule = alert.sandbox = alert.user = alert.policy = "";
	alert.line = *PUSH(&host->batch->text) = xformat(
		"{\"time\":%" PRId64 ",\"category_uid\":0,\"class_uid\":0,\"activity_id\":99,"
		"\"activity_name\":\"chain-broken\",\"type_uid\":99,\"severity_id\":4,"
		"\"message\":\"%s\",\"metadata\":{\"product\":{\"name\":\"paddock-hub\","
		"\"vendor_name\":\"paddock\"},\"version\":\"" OCSF_VERSION "\"},\"unmapped\":{"
		"\"operation\":\"chain-broken\",\"log_id\":\"%s\",\"head\":\"%" PRIu64 ":%s\"}}",
		alert.time, fault, host->head.log, host->head.sequence, host->head.hash);
	add_event(commit, host->name, &alert, "");
	host->fault = host->fault ?: fault;
}

/* A resent record has the same time, so it needs no index of its own. */
static int is_known(struct commit *commit, const struct host *host, const struct record *record,
		    bool *known)
{
	bool same_log = equals(host->head.log, record->link.log);
	bool passed = same_log && record->link.sequence <= host->highest;
	AUTO_JSON *row = NULL;

	*known = passed && record->time < commit->pruned;
	if (*known || !host->head.sequence || (same_log && !passed))
		return 0;
	int err =
		flush(commit)
			?: db_row(commit->db, &row,
				  is_routine(record) ? "SELECT time FROM receipts"
						       " WHERE host = ? AND time = ? AND hash = ?"
						     : "SELECT time FROM events"
						       " WHERE host = ? AND time = ? AND hash = ?",
				  VALUES(TEXT(host->name), NUMBER(record->time),
					 TEXT(record->identity)));
	*known = row;
	return err;
}

static void move_head(struct host *host, const struct link *link)
{
	if (!equals(host->head.log, link->log) || link->sequence > host->highest)
		host->highest = link->sequence;
	host->head = *link;
}

static int take_record(struct commit *commit, struct host *host, const struct record *record)
{
	bool known;
	int err = is_known(commit, host, record, &known);

	if (err || known) {
		if (known && chain_follows(&host->head, &record->link))
			move_head(host, &record->link);
		return err;
	}
	char *fault = find_fault(&host->head, record);
	if (fault)
		add_fault(commit, host, fault);
	/* Following the new branch reports a break once, not with each record after it. */
	move_head(host, &record->link);
	return add_record(commit, host, record);
}

static int take_delivery(struct commit *commit, const struct delivery *delivery)
{
	struct host *host = hosts_find(&commit->hosts, delivery->host);
	int err = 0;

	FOR_EACH(record, &delivery->batch->records) {
		host->batch = delivery->batch;
		err = err ?: take_record(commit, host, record);
	}
	return err;
}

/* A newer hub may have migrated the database since this one started. */
static int load_progress(struct commit *commit)
{
	AUTO_JSON *row = NULL;
	int err = db_row(commit->db, &row,
			 "SELECT last_event, pruned,"
			 " (SELECT max(version) FROM migrations) AS version FROM progress",
			 NO_VALUES);

	commit->last_event = (int64_t)json_number(row, "last_event");
	commit->pruned = (int64_t)json_number(row, "pruned");
	return err ?: schema_check(json_number(row, "version"), schema_version);
}

int ingest(struct db *db, const struct delivery *deliveries, size_t count)
{
	struct commit commit = {.db = db};
	int err = db_begin(db) ?: load_progress(&commit) ?: hosts_load(db, deliveries, count, &commit.hosts);

	for (size_t i = 0; !err && i < count; i++)
		err = take_delivery(&commit, &deliveries[i]);
	err = err ?: flush(&commit);
	err = err ?: hosts_store(db, &commit.hosts);
	err = err ?: runs_store(db, &commit.runs);
	err = err ?: tallies_store(db, &commit.tallies);
	err = err
		      ?: db_run(db, "UPDATE progress SET last_event = ?",
				VALUES(NUMBER(commit.last_event)));

	values_clear(&commit.events);
	values_clear(&commit.receipts);
	free(commit.tallies.items);
	free(commit.hosts.items);
	runs_clear(&commit.runs);
	return db_end(db, err);
}
