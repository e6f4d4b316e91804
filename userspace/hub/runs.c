#include "hub/runs.h"

#include <search.h>

#include "base/text.h"
#include "hub/bounds.h"

#define MAX_POLICY_PARTS 2000

/* Empty text leaves what is stored as it is. */
struct run {
	const char *host, *id, *user, *command, *folder, *mode, *policy;
	int64_t started, latest, ended, violations, credentials, lost;
};

static int compare_runs(const void *left, const void *right)
{
	const struct run *a = left, *b = right;

	return strcmp(a->id, b->id) ?: strcmp(a->host, b->host);
}

static struct run *find_run(struct runs *runs, const char *host, const struct record *record)
{
	const struct run fresh = {.host = host,
				  .id = record->sandbox,
				  .user = record->user,
				  .command = "",
				  .folder = "",
				  .mode = record->mode,
				  .policy = record->policy,
				  .started = record->time};
	struct run **found = tfind(&fresh, &runs->tree, compare_runs);

	if (found)
		return *found;
	struct run *run = memcpy(xcalloc(1, sizeof(fresh)), &fresh, sizeof(fresh));
	if (!tsearch(run, &runs->tree, compare_runs))
		abort();
	return run;
}

static int store_policy_part(struct db *db, const char *host, const struct record *record)
{
	const cJSON *policy = member(member(record->notice, "unmapped"), "policy");
	AUTO_FREE char *rules = json_print(member(policy, "rules"));
	int64_t part = bounded_number(policy, "part");

	if (part > MAX_POLICY_PARTS)
		return 0; /* The page says that parts are missing. */
	return db_run(db,
		      "INSERT INTO policies (host, hash, part, parts, used, rules)"
		      " VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (host, hash, part) DO NOTHING",
		      VALUES(TEXT(host), TEXT(record->policy), NUMBER(part),
			     NUMBER(bounded_number(policy, "parts")), NUMBER(record->time),
			     TEXT(rules)));
}

int runs_note(struct db *db, struct runs *runs, const char *host, struct batch *batch,
	      const struct record *record)
{
	if (record->notice && equals(record->operation, "policy"))
		return store_policy_part(db, host, record);
	if (!*record->sandbox)
		return 0;

	struct run *run = find_run(runs, host, record);
	const cJSON *own = member(record->notice, "unmapped");
	run->started = record->time < run->started ? record->time : run->started;
	run->latest = record->time > run->latest ? record->time : run->latest;
	run->policy = *record->policy ? record->policy : run->policy;
	if (!record->notice) {
		run->violations += record->count;
		run->credentials += record->credential ? record->count : 0;
	} else if (equals(record->operation, "events-lost")) {
		run->lost += record->count;
	} else if (equals(record->operation, "sandbox-end")) {
		run->ended = record->time;
	} else if (equals(record->operation, "sandbox-start")) {
		run->command = batch_text(batch, own, "command", MAX_TEXT_BYTES);
		run->folder = batch_text(batch, own, "folder", MAX_TEXT_BYTES);
	}
	if (!record->notice)
		return 0;
	return db_run(db, "UPDATE policies SET used = ? WHERE host = ? AND hash = ? AND used < ?",
		      VALUES(NUMBER(record->time + DAY), TEXT(host), TEXT(record->policy),
			     NUMBER(record->time)));
}

static void add_row(const void *node, VISIT visit, void *rows)
{
	const struct run *run = *(const struct run *const *)node;

	if (visit == postorder || visit == leaf)
		values_add(rows,
			   VALUES(TEXT(run->host), TEXT(run->id), TEXT(run->user),
				  TEXT(run->command), TEXT(run->folder), TEXT(run->mode),
				  TEXT(run->policy), NUMBER(run->started), NUMBER(run->latest),
				  NUMBER(run->ended), NUMBER(run->violations),
				  NUMBER(run->credentials), NUMBER(run->lost)));
}

#define TAKE_IF(column, test)                                                                      \
	" " column " = CASE WHEN excluded." column " " test " THEN excluded." column               \
	" ELSE sandboxes." column " END,"

int runs_store(struct db *db, const struct runs *runs)
{
	AUTO_VALUES rows = {0};

	twalk_r(runs->tree, add_row, &rows);
	/* clang-format off */
	return db_insert(db,
			 "sandboxes (host, id, username, command, folder, mode, policy,"
			 " started, latest, ended, violations, credentials, lost)", 13, &rows,
			 "ON CONFLICT (host, id) DO UPDATE SET"
			 TAKE_IF("command", "<> ''")
			 TAKE_IF("folder", "<> ''")
			 TAKE_IF("policy", "<> ''")
			 TAKE_IF("latest", "> sandboxes.latest")
			 TAKE_IF("ended", "> 0")
			 " violations = sandboxes.violations + excluded.violations,"
			 " credentials = sandboxes.credentials + excluded.credentials,"
			 " lost = sandboxes.lost + excluded.lost");
	/* clang-format on */
}

void runs_clear(struct runs *runs)
{
	tdestroy(MOVE(runs->tree), free);
}
