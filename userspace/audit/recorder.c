#include "audit/recorder.h"

#include <sodium.h>

#include "audit/line.h"
#include "base/clock.h"

#define TRACKED_REPEATS 32
#define BATCH_SIZE (128 << 10)
/* Some 200,000 events. Past this they are only counted. */
#define MAX_SPOOL_SIZE (256L << 20)
#define DAY_SECONDS 86400
/* Or else a long flood would fill the log with these. */
#define SECONDS_BETWEEN_LOSSES 10

/* A violation that was seen lately. */
struct repeat {
	uint64_t key;
	uint64_t seen;
	bool seen_since_tick;
	/* Once it is being folded. */
	char *body;
	bool credential;
	uint64_t *counter;
	struct occurrence folded;
};

static uint64_t now_seconds(void)
{
	return clock_milliseconds(CLOCK_BOOTTIME) / 1000;
}

int recorder_open(struct recorder *recorder, struct trail *trail, uint32_t slot,
		  const char *spool_path, bool adopted)
{
	struct debt *debt = &trail->counters->debts[slot];

	if (!adopted)
		*debt = (struct debt){0};
	*recorder = (struct recorder){.trail = trail,
				      .debt = debt,
				      .logged.lost = debt->to_log,
				      .spooled.lost = debt->to_spool,
				      .refilled_at = now_seconds()};
	recorder->spool.fd = -1;
	recorder->has_spool = spool_path;
	return spool_path ? spool_open(spool_path, &recorder->spool) : 0;
}

static void forget_repeats(struct recorder *recorder)
{
	for (size_t i = 0; recorder->repeats && i < TRACKED_REPEATS; i++)
		free(recorder->repeats[i].body);
	free(MOVE(recorder->repeats));
}

void recorder_close(struct recorder *recorder)
{
	if (!recorder->trail)
		return;
	trail_flush(recorder->trail);
	recorder->trail = NULL;
	forget_repeats(recorder);
	fd_close(&recorder->spool.fd);
}

static void await_flush(struct recorder *recorder)
{
	if (!EXCHANGE(recorder->is_unflushed, true))
		LIST_INSERT_HEAD(&recorder->trail->unflushed, recorder, link);
}

void recorder_flush(struct recorder *recorder, bool log_written)
{
	uint64_t logged = EXCHANGE(recorder->logged.waiting, 0);
	uint64_t spooled = EXCHANGE(recorder->spooled.waiting, 0);

	/* Lines that the log could not write stay with it, so they are no longer this one's debt.
	 */
	if (!log_written)
		recorder->trail->counters->held_violations += logged;
	recorder->debt->to_log -= logged;
	if (spool_append(&recorder->spool, &recorder->spool_lines))
		recorder->spooled.lost += spooled;
	else
		recorder->debt->to_spool -= spooled;
	buffer_clear(&recorder->spool_lines);
	recorder->is_unflushed = false;
	LIST_REMOVE(recorder, link);
}

static void add_to_spool(struct recorder *recorder, const struct buffer *event, uint64_t count)
{
	if (!recorder->has_spool)
		return;
	if (recorder->spool.size > MAX_SPOOL_SIZE) {
		recorder->spooled.lost += count;
		return;
	}
	buffer_append(&recorder->spool_lines, event->data, event->size);
	line_raw(&recorder->spool_lines, "\n");
	recorder->spooled.waiting += count;
	await_flush(recorder);
}

static void add_to_log(struct recorder *recorder, const struct buffer *event, uint64_t count,
		       bool credential)
{
	struct trail *trail = recorder->trail;

	if (trail->counters->log_unwritable || recorder->spent[credential] >= trail->share) {
		recorder->logged.lost += count;
		return;
	}
	size_t before = log_waiting_size(trail->log);
	log_append(trail->log, event->data, event->size);
	recorder->spent[credential] += log_waiting_size(trail->log) - before;
	recorder->logged.waiting += count;
	await_flush(recorder);
}

static void store(struct recorder *recorder, const struct occurrence *occurrence, const char *body,
		  bool credential)
{
	struct trail *trail = recorder->trail;

	trail->event.size = 0;
	event_write_opening(&trail->event, occurrence);
	line_raw(&trail->event, body);
	add_to_log(recorder, &trail->event, occurrence->count, credential);
	add_to_spool(recorder, &trail->event, occurrence->count);
	if (recorder->spool_lines.size > BATCH_SIZE ||
	    (log_waiting_size(trail->log) > BATCH_SIZE && !trail->counters->log_unwritable))
		trail_flush(trail);
}

static void store_folded(struct recorder *recorder, struct repeat *repeat)
{
	if (repeat->folded.count)
		store(recorder, &repeat->folded, repeat->body, repeat->credential);
	repeat->folded.count = 0;
}

static void drop_repeat(struct recorder *recorder, struct repeat *repeat)
{
	store_folded(recorder, repeat);
	free(repeat->body);
	*repeat = (struct repeat){0};
}

/* A loop starts new processes and opens new sockets, so their numbers do not count. */
static uint64_t repeat_key(const struct trail *trail, const struct report *report, const char *text)
{
	struct report same = *report;
	uint64_t of_report, of_text;

	same.time = same.peer.cookie = same.peer.local_port = 0;
	same.actor.pid = same.actor.parent = 0;
	for (size_t i = 0; i < MAX_ANCESTORS; i++)
		same.ancestors[i].pid = 0;
	crypto_shorthash((unsigned char *)&of_report, (const unsigned char *)&same, sizeof(same),
			 trail->fold_key);
	crypto_shorthash((unsigned char *)&of_text, (const unsigned char *)text,
			 (size_t)report->target_size + report->detail_size, trail->fold_key);
	return of_report + of_text;
}

/* A new one takes the place of the one that was seen least. */
static struct repeat *find_repeat(struct recorder *recorder, uint64_t key)
{
	if (!recorder->repeats)
		recorder->repeats = xcalloc(TRACKED_REPEATS, sizeof(struct repeat));
	/* Starting at a random place keeps newcomers from always displacing each other. */
	struct repeat *rarest = &recorder->repeats[key % TRACKED_REPEATS];

	for (struct repeat *repeat = recorder->repeats;
	     repeat < recorder->repeats + TRACKED_REPEATS; repeat++) {
		if (repeat->key == key)
			return repeat;
		if (repeat->seen < rarest->seen)
			rarest = repeat;
	}
	drop_repeat(recorder, rarest);
	rarest->key = key;
	return rarest;
}

static uint64_t *counter_for(struct counters *counters, const struct violation *violation)
{
	enum ocsf_class class = violation->operation->class;
	enum subject subject = class == OCSF_FILE      ? SUBJECT_FILE
			       : class == OCSF_NETWORK ? SUBJECT_NETWORK
			       : class == OCSF_DNS     ? SUBJECT_DNS
						       : SUBJECT_PROCESS;

	return &counters->violations[subject][!!(violation->report->flags & REPORT_ALLOWED)];
}

/* Leaves the event's body in the trail's buffer. */
static bool describe(struct recorder *recorder, const struct report_setting *setting,
		     const struct report *report, const char *text, struct repeat *repeat)
{
	const struct policy *policy = setting->context.policy;
	struct trail *trail = recorder->trail;
	AUTO_VIOLATION violation = {0};
	char name[TASK_NAME_SIZE + 1] = "";

	if (!violation_describe(&setting->context, report, text, &violation))
		return false;
	memcpy(name, report->actor.name, TASK_NAME_SIZE);
	bool muted = policy && (policy_mutes(policy, name, violation.target) ||
				policy_mutes(policy, setting->command, violation.target) ||
				policy_expects(policy, violation.target,
					       report->actor.parent == setting->launcher));
	trail->body.size = 0;
	event_write_body(&trail->body, &setting->origin, &violation, muted);
	repeat->credential = violation.why.credential;
	repeat->counter = counter_for(trail->counters, &violation);
	return true;
}

static void owe(struct recorder *recorder, uint64_t count)
{
	recorder->debt->to_log += count;
	recorder->debt->to_spool += count;
}

bool recorder_report(struct recorder *recorder, const struct report_setting *setting,
		     const struct report *report, const char *text)
{
	struct trail *trail = recorder->trail;
	struct repeat *repeat = find_repeat(recorder, repeat_key(trail, report, text));

	if (!repeat->folded.count && !describe(recorder, setting, report, text, repeat))
		return false;
	owe(recorder, 1);
	++*repeat->counter;
	trail->counters->credential_attempts += repeat->credential;
	repeat->seen_since_tick = true;
	if (++repeat->seen <= SHOWN_REPEATS) {
		store(recorder, &(struct occurrence){report->time, report->time, 1},
		      trail->body.data, repeat->credential);
	} else if (!repeat->folded.count) {
		free(EXCHANGE(repeat->body, xstrdup(trail->body.data)));
		repeat->folded = (struct occurrence){report->time, report->time, 1};
	} else {
		repeat->folded.count++;
		if (report->time > repeat->folded.last)
			repeat->folded.last = report->time;
	}
	return true;
}

void recorder_lose(struct recorder *recorder, uint64_t count)
{
	owe(recorder, count);
	recorder->logged.lost += count;
	recorder->spooled.lost += count;
	recorder->trail->counters->unreported += count;
}

static void spool_notice(struct recorder *recorder, const struct event_origin *origin,
			 const struct notice *notice)
{
	AUTO_BUFFER event = {0};

	event_write_notice(&event, origin, notice);
	add_to_spool(recorder, &event, notice->count);
}

void recorder_notice(struct recorder *recorder, const struct event_origin *origin,
		     const struct notice *notice)
{
	trail_notice(recorder->trail, origin, notice);
	spool_notice(recorder, origin, notice);
}

static struct notice loss_of(uint64_t count)
{
	return (struct notice){"events-lost", SEVERITY_MEDIUM, "events were lost", count, NULL};
}

static void declare_losses(struct recorder *recorder, const struct event_origin *origin,
			   bool in_log)
{
	const struct notice spooled = loss_of(EXCHANGE(recorder->spooled.lost, 0));

	if (spooled.count)
		spool_notice(recorder, origin, &spooled);
	if (!in_log || !recorder->logged.lost)
		return;
	const struct notice logged = loss_of(EXCHANGE(recorder->logged.lost, 0));
	trail_notice(recorder->trail, origin, &logged);
	recorder->debt->to_log -= logged.count;
	recorder->trail->counters->lost += logged.count;
	recorder->losses_logged_at = now_seconds();
}

static void refill(struct recorder *recorder, uint64_t now)
{
	uint64_t bytes = (now - EXCHANGE(recorder->refilled_at, now)) *
			 (recorder->trail->share / DAY_SECONDS);

	for (size_t i = 0; i < COUNT_OF(recorder->spent); i++)
		recorder->spent[i] -= bytes < recorder->spent[i] ? bytes : recorder->spent[i];
}

void recorder_tick(struct recorder *recorder, const struct event_origin *origin)
{
	uint64_t now = now_seconds();
	bool is_quiet = true;

	refill(recorder, now);
	for (size_t i = 0; recorder->repeats && i < TRACKED_REPEATS; i++) {
		struct repeat *repeat = &recorder->repeats[i];

		if (EXCHANGE(repeat->seen_since_tick, false)) {
			store_folded(recorder, repeat);
			is_quiet = false;
		} else {
			drop_repeat(recorder, repeat);
		}
	}
	if (is_quiet)
		forget_repeats(recorder);
	declare_losses(recorder, origin,
		       !recorder->trail->counters->log_unwritable &&
			       now >= recorder->losses_logged_at + SECONDS_BETWEEN_LOSSES);
}

void recorder_settle(struct recorder *recorder, const struct event_origin *origin)
{
	for (size_t i = 0; recorder->repeats && i < TRACKED_REPEATS; i++)
		store_folded(recorder, &recorder->repeats[i]);
	declare_losses(recorder, origin, true);
	trail_flush(recorder->trail);
}
