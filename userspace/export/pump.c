#include "export/pump.h"

#include <inttypes.h>
#include <signal.h>
#include <sodium.h>
#include <sys/stat.h>

#include "audit/reader.h"
#include "base/paths.h"
#include "base/text.h"
#include "export/cursor.h"

#define MAX_BATCH_SIZE (1 << 20)
#define IDLE_MILLISECONDS 250
#define FIRST_BACKOFF_MILLISECONDS 500
#define LONGEST_BACKOFF_MILLISECONDS 30000

struct pump {
	const struct pump_plan *plan;
	struct log_reader *reader;
	struct cursor cursor;
	ARRAY(struct record) batch;
	bool stopping;
};

bool pause_or_stop(uint64_t milliseconds)
{
	const struct timespec timeout = {(time_t)(milliseconds / 1000),
					 (long)(milliseconds % 1000) * 1000000};
	sigset_t ending;

	sigemptyset(&ending);
	sigaddset(&ending, SIGTERM);
	sigaddset(&ending, SIGINT);
	return sigtimedwait(&ending, NULL, &timeout) > 0;
}

/*
 * Goes to just after the cursor's record. If the log no longer has that, everything is sent again:
 * so a receiver gets to see a rewritten log, and misses nothing of a new one.
 */
static int resume(struct pump *pump)
{
	const struct cursor *cursor = &pump->cursor;
	struct log_line line;
	struct link link = {0};
	int result = log_reader_seek_sequence(pump->reader, cursor->sequence);

	if (result || !cursor->sequence)
		return result;
	while (link.sequence <= cursor->sequence && (result = log_reader_next(pump->reader, &line)))
		if (result > 0 && chain_parse(line.text, line.size, &link) == 0 &&
		    equals(link.hash, cursor->hash))
			return 0;
	say("%s: record %" PRIu64 " is no longer in the log, so all that is there will be sent",
	    pump->plan->name, cursor->sequence);
	return log_reader_seek_sequence(pump->reader, 0);
}

static int fill_batch(struct pump *pump)
{
	struct log_line line;
	struct link link;

	for (size_t size = 0; size < MAX_BATCH_SIZE && pump->batch.count < MAX_BATCH_RECORDS;) {
		int result = log_reader_next(pump->reader, &line);

		if (result == 0 || (result < 0 && result != -EBADMSG))
			return result;
		if (result < 0) {
			say("%s: %s", pump->plan->name, last_error());
		} else if (chain_parse(line.text, line.size, &link)) {
			say("%s: %s:%" PRIu64 ": %s", pump->plan->name,
			    segment_name(line.segment).text, line.number, last_error());
		} else {
			*PUSH(&pump->batch) =
				(struct record){xstrdup(line.text), link, cJSON_Parse(line.text)};
			size += line.size;
		}
	}
	return 0;
}

static void drop_records(struct pump *pump, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		free(pump->batch.items[i].line);
		cJSON_Delete(pump->batch.items[i].event);
	}
	pump->batch.count -= count;
	if (count)
		memmove(pump->batch.items, pump->batch.items + count,
			pump->batch.count * sizeof(struct record));
}

static void advance(struct pump *pump, const struct delivery *delivery)
{
	struct cursor *cursor = &pump->cursor;

	if (delivery->rejected)
		say("%s: %" PRIu64 " of records %" PRIu64 " to %" PRIu64 " were rejected: %s",
		    pump->plan->name, delivery->rejected, pump->batch.items[0].link.sequence,
		    pump->batch.items[delivery->done - 1].link.sequence, last_error());
	cursor->rejected += delivery->rejected;
	for (size_t i = 0; i < delivery->done; i++) {
		const struct link *link = &pump->batch.items[i].link;

		if (cursor->sequence && link->sequence > cursor->sequence + 1) {
			say("%s: records %" PRIu64 " to %" PRIu64
			    " left the log before they were sent",
			    pump->plan->name, cursor->sequence + 1, link->sequence - 1);
			cursor->skipped += link->sequence - cursor->sequence - 1;
		}
		cursor->sequence = link->sequence;
		memcpy(cursor->hash, link->hash, sizeof(cursor->hash));
	}
	drop_records(pump, delivery->done);
}

/* With jitter, so that a fleet does not come back all at once. */
static uint64_t next_pause(uint64_t *backoff, uint64_t least)
{
	*backoff = *backoff ? 2 * *backoff : FIRST_BACKOFF_MILLISECONDS;
	if (*backoff > LONGEST_BACKOFF_MILLISECONDS)
		*backoff = LONGEST_BACKOFF_MILLISECONDS;
	return (least ?: *backoff / 2) + randombytes_uniform((uint32_t)*backoff / 2);
}

/* Stays alive, since the daemon would take an exit for a crash and start over. */
static int halt(const struct pump_plan *plan, int err)
{
	say("%s: halted, and records wait in the log: %s\n"
	    "Fix: correct the token or the endpoint. If the receiver was at fault, "
	    "run `touch " HOST_CONFIG_FILE "` once it is mended.",
	    plan->name, last_error());
	while (!pause_or_stop(INT32_MAX))
		continue;
	return fail(err, "stopped with records still to send");
}

static int deliver_batch(struct pump *pump)
{
	const struct pump_plan *plan = pump->plan;
	uint64_t backoff = 0;

	log_reader_sync(pump->reader);
	while (pump->batch.count) {
		struct delivery delivery = {0};
		int err = plan->sink->send(plan->sink, pump->batch.items, pump->batch.count,
					   &delivery);

		advance(pump, &delivery);
		pump->cursor.failures += err != 0;
		pump->cursor.halted = delivery.halts;
		int unsaved = cursor_save(plan->cursor, &pump->cursor);
		if (unsaved || (err && pump->stopping))
			return unsaved ?: err;
		if (delivery.halts)
			return halt(plan, err);
		if (err && !backoff)
			say("%s: records wait in the log: %s", plan->name, last_error());
		if (err && pause_or_stop(next_pause(&backoff, delivery.pause)))
			return fail(err, "stopped with records still to send");
	}
	if (backoff)
		say("%s: records are being sent again", plan->name);
	return 0;
}

/* Whoever restarts this process will find the folder that has taken its place. */
static int check_folder(int folder)
{
	struct stat status;

	if (fstat(folder, &status) == 0 && status.st_nlink)
		return 0;
	return fail(-ENOENT, "the log's folder has been removed");
}

int pump_run(const struct pump_plan *plan)
{
	AUTO(log_reader) *reader = log_reader_new(plan->folder);
	struct pump pump = {.plan = plan, .reader = reader, .stopping = plan->once};

	log_reader_sync(reader);
	cursor_load(plan->cursor, &pump.cursor);
	pump.cursor.halted = false;
	int err = cursor_save(plan->cursor, &pump.cursor) ?: resume(&pump);
	while (!err && !(err = fill_batch(&pump)) && (pump.batch.count || !pump.stopping)) {
		bool is_idle = !pump.batch.count;

		err = is_idle ? check_folder(plan->folder) : deliver_batch(&pump);
		/* A second signal means that there is no time to finish. */
		if (pause_or_stop(is_idle ? IDLE_MILLISECONDS : 0) && EXCHANGE(pump.stopping, true))
			break;
	}
	drop_records(&pump, pump.batch.count);
	free(pump.batch.items);
	return err;
}
