/* Running totals, in a mapped file: they outlive the daemon, and other processes can read them. */
#pragma once

#include "audit/chain.h"
#include "base/paths.h"
#include "records.h"

#define COUNTERS_FILE RUN_FOLDER "/counters"

enum subject {
	SUBJECT_FILE,
	SUBJECT_PROCESS,
	SUBJECT_NETWORK,
	SUBJECT_DNS,
	SUBJECT_COUNT,
};

/* Violations of one sandbox that have been neither stored nor declared lost. */
struct debt {
	uint64_t to_log, to_spool;
};

struct counters {
	uint64_t format;
	uint64_t violations[SUBJECT_COUNT][2]; /* refused, then recorded only */
	uint64_t credential_attempts;
	uint64_t unreported; /* violations that the kernel could only count */
	uint64_t lost;       /* those, and the ones that the log had no room for */
	uint64_t sandboxes_started, sandboxes, auditing;
	uint64_t policy_errors, settings_unusable;
	uint64_t log_unwritable;
	uint64_t last_tick; /* in seconds since 1970 */

	struct link head; /* the last record that reached the log's file */
	/* While the log cannot be written: what would go unrecorded if the daemon ended. */
	uint64_t held_violations, held_notices;
	uint64_t dropped_violations, dropped_notices;

	uint64_t spare[64];
	struct debt debts[SLOT_COUNT];
};

/* For writing, creates the file if need be. */
int counters_map(const char *path, bool for_writing, struct counters **out);
void counters_free(struct counters *counters);

uint64_t counters_all_violations(const struct counters *counters);
