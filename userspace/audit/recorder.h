/*
 * One sandbox's way into the log and into its own spool. In each of the two, the counts of its
 * violations and of its "events-lost" notices add up to what the kernel reported.
 */
#pragma once

#include "audit/spool.h"
#include "audit/trail.h"

/* Identical violations in quick succession get an event each up to this many. */
#define SHOWN_REPEATS 16

/* Where violations stand with the log, or with the spool. */
struct account {
	uint64_t waiting; /* for the next flush */
	uint64_t lost;    /* and not yet declared so */
};

struct recorder {
	struct trail *trail;
	struct debt *debt;
	struct account logged, spooled;
	struct spool spool;
	bool has_spool; /* only `paddock run` reads one */
	struct buffer spool_lines;

	struct repeat *repeats; /* NULL while the sandbox is quiet */
	/* Bytes of its share that are used up. Attempts on credentials have a share of their own.
	 */
	uint64_t spent[2];
	uint64_t refilled_at, losses_logged_at;
	bool is_unflushed;
	LIST_ENTRY(recorder) link;
};

/* All that is needed to put a sandbox's report into words. */
struct report_setting {
	struct event_origin origin;
	struct violation_context context;
	const char *command;
	uint32_t launcher; /* the parent of the first process */
};

/*
 * For an `adopted` sandbox, what the last daemon took from the kernel and did not store counts as
 * lost. If the spool cannot be opened this fails, but the recorder works with the log alone.
 */
int recorder_open(struct recorder *recorder, struct trail *trail, uint32_t slot,
		  const char *spool_path, bool adopted);
/* Call recorder_settle() first. A recorder that was never opened may be closed too. */
void recorder_close(struct recorder *recorder);

/* `text` is what follows a report in the ring. Returns false if it was no violation after all. */
bool recorder_report(struct recorder *recorder, const struct report_setting *setting,
		     const struct report *report, const char *text);
/* For violations that the kernel could only count. */
void recorder_lose(struct recorder *recorder, uint64_t count);
/* For the log and the spool. */
void recorder_notice(struct recorder *recorder, const struct event_origin *origin,
		     const struct notice *notice);

/* To be called each second. Records folded repeats and, though not each time, losses. */
void recorder_tick(struct recorder *recorder, const struct event_origin *origin);
/* Records and writes everything that is outstanding. */
void recorder_settle(struct recorder *recorder, const struct event_origin *origin);

/* For trail_flush(), once it has tried to write the log. */
void recorder_flush(struct recorder *recorder, bool log_written);
