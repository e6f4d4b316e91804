#include "audit/trail.h"

#include <inttypes.h>
#include <sodium.h>

#include "audit/line.h"
#include "audit/reader.h"
#include "audit/recorder.h"
#include "audit/rule_list.h"
#include "policy/formats/host_config.h"

#define MAX_WAITING_SIZE (2 << 20)

static void tell_dropped(struct trail *trail)
{
	struct counters *counters = trail->counters;
	uint64_t violations = EXCHANGE(counters->dropped_violations, 0);
	uint64_t notices = EXCHANGE(counters->dropped_notices, 0);

	if (!violations && !notices)
		return;
	AUTO_FREE char *message =
		xformat("%" PRIu64 " violations and %" PRIu64
			" other records were lost while the log could not be written",
			violations, notices);
	log_notice(trail->log, NULL,
		   &(struct notice){"events-lost", SEVERITY_HIGH, message, violations, NULL});
	counters->held_violations += violations;
	counters->held_notices += notices;
}

static void take_off(uint64_t *total, uint64_t count)
{
	*total -= count < *total ? count : *total;
}

/* A write that failed may have got some of the held records into the file after all. */
static void discount_written(struct counters *counters, const char *log_folder)
{
	AUTO_CLOSE int folder = segments_open_folder(log_folder);
	AUTO(log_reader) *reader = log_reader_new(folder);
	struct log_line line;
	struct link link;

	if (folder < 0 || log_reader_seek_sequence(reader, counters->head.sequence + 1))
		return;
	while (log_reader_next(reader, &line) > 0) {
		if (chain_parse(line.text, line.size, &link) ||
		    !chain_follows(&counters->head, &link))
			continue;
		AUTO_JSON *event = cJSON_Parse(line.text);
		uint64_t count =
			json_number(event, "count") ?: json_number(event, "action_id") != 0;

		take_off(count ? &counters->held_violations : &counters->held_notices, count ?: 1);
		counters->head = link;
	}
}

/* What the last daemon still held in memory has gone with it. */
static void write_off_held(struct counters *counters, const char *log_folder)
{
	if (counters->held_violations || counters->held_notices)
		discount_written(counters, log_folder);
	counters->dropped_violations += EXCHANGE(counters->held_violations, 0);
	counters->dropped_notices += EXCHANGE(counters->held_notices, 0);
}

int trail_open(const char *log_folder, const char *counters_file, struct trail **out)
{
	AUTO(trail) *trail = xcalloc(1, sizeof(*trail));
	int err = counters_map(counters_file, true, &trail->counters);

	err = err ?: log_open(log_folder, &trail->counters->head, &trail->log);
	if (err)
		return err;
	trail->share = (uint64_t)DEFAULT_LOG_MEGABYTES_PER_SANDBOX << 20;
	randombytes_buf(trail->fold_key, sizeof(trail->fold_key));
	write_off_held(trail->counters, log_folder);
	trail_flush(trail);
	*out = MOVE(trail);
	return 0;
}

void trail_free(struct trail *trail)
{
	if (!trail)
		return;
	if (trail->log)
		trail_flush(trail);
	log_free(trail->log);
	counters_free(trail->counters);
	buffer_clear(&trail->event);
	buffer_clear(&trail->body);
	free(trail);
}

void trail_configure(struct trail *trail, const struct host_config *config)
{
	log_set_limit(trail->log, (uint64_t)config->log_megabytes << 20);
	trail->share = (uint64_t)config->log_megabytes_per_sandbox << 20;
}

static bool flush_log(struct trail *trail)
{
	struct counters *counters = trail->counters;
	bool failed = log_flush(trail->log) != 0;

	if (failed && !counters->log_unwritable)
		say("%s\nEnforcement goes on, and violations are only counted.", last_error());
	if (!failed && counters->log_unwritable)
		say("the log is being written again");
	counters->log_unwritable = failed;
	counters->held_notices += EXCHANGE(trail->waiting_notices, 0);
	if (!failed) {
		counters->head = *log_head(trail->log);
		counters->held_violations = counters->held_notices = 0;
	}
	return !failed;
}

void trail_flush(struct trail *trail)
{
	bool written = flush_log(trail);

	LIST_EACH(recorder, &trail->unflushed, link)
		recorder_flush(recorder, written);
	if (!written)
		return;
	tell_dropped(trail);
	flush_log(trail);
}

void trail_notice(struct trail *trail, const struct event_origin *origin,
		  const struct notice *notice)
{
	if (log_waiting_size(trail->log) > MAX_WAITING_SIZE)
		trail_flush(trail);
	if (log_waiting_size(trail->log) > MAX_WAITING_SIZE) {
		trail->counters->dropped_notices += !notice->count;
		trail->counters->dropped_violations += notice->count;
		return;
	}
	log_notice(trail->log, origin, notice);
	trail->waiting_notices += !notice->count;
	trail->counters->held_violations += notice->count;
}

static bool remember_policy(struct trail *trail, const struct event_origin *origin)
{
	uint64_t key = 0, segment = log_segment(trail->log);

	crypto_shorthash((unsigned char *)&key, (const unsigned char *)origin->policy_hash,
			 strlen(origin->policy_hash), trail->fold_key);
	key += origin->uid;
	__auto_type entry = &trail->policies[key % REMEMBERED_POLICIES];
	bool is_known = entry->key == key && entry->segment == segment;
	entry->key = key;
	entry->segment = segment;
	return is_known;
}

void trail_policy(struct trail *trail, const struct event_origin *origin,
		  const struct policy *policy)
{
	AUTO_STRINGS parts = {0};

	if (remember_policy(trail, origin))
		return;
	rule_list_parts(policy, &parts);
	for (size_t i = 0; i < parts.count; i++) {
		AUTO_FREE char *message = xformat("the rules of policy %.8s, part %zu of %zu",
						  origin->policy_hash, i + 1, parts.count);
		AUTO_BUFFER detail = {0};

		line_open(&detail, "policy");
		line_number(&detail, "part", i + 1);
		line_number(&detail, "parts", parts.count);
		line_value(&detail, "rules", parts.items[i]);
		line_raw(&detail, "}");
		trail_notice(trail, origin,
			     &(struct notice){"policy", SEVERITY_INFO, message, 0, detail.data});
	}
}

void trail_host_state(struct trail *trail, const char *operation, const char *message,
		      const struct managed *managed, const char *settings_error)
{
	const struct counters *counters = trail->counters;
	AUTO_FREE char *hash = managed_hash(managed);
	AUTO_BUFFER detail = {0};

	line_open(&detail, "host");
	line_number(&detail, "sandboxes", counters->sandboxes);
	line_number(&detail, "auditing", counters->auditing);
	line_text(&detail, "managed_hash", hash);
	line_text(&detail, "settings_error", settings_error);
	line_number(&detail, "violations", counters_all_violations(counters));
	line_number(&detail, "lost", counters->lost);
	line_raw(&detail, "}");
	trail_notice(trail, NULL,
		     &(struct notice){operation, settings_error ? SEVERITY_MEDIUM : SEVERITY_INFO,
				      message, 0, detail.data});
}
