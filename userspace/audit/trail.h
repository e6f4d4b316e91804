/* The host's audit trail: its log and its counters, which all sandboxes' recorders share. */
#pragma once

#include "audit/counters.h"
#include "audit/log.h"
#include "base/list.h"

#define REMEMBERED_POLICIES 64

struct trail {
	struct log *log;
	struct counters *counters;
	uint64_t share; /* bytes of the log that a sandbox may fill at once, and again each day */

	/* The rest is for trail.c and recorder.c. */
	LIST_HEAD(, recorder) unflushed;
	struct buffer event, body;
	uint64_t waiting_notices;
	unsigned char fold_key[16];
	struct {
		uint64_t key, segment;
	} policies[REMEMBERED_POLICIES];
};

int trail_open(const char *log_folder, const char *counters_file, struct trail **out);
void trail_free(struct trail *trail);
DEFINE_AUTO(trail)

void trail_configure(struct trail *trail, const struct host_config *config);

/* Writes what has been recorded so far, to the log and to the spools. */
void trail_flush(struct trail *trail);

/*
 * For the log alone. `origin` is NULL for the host's own notices. While the log cannot be written
 * they wait in memory, and once that is full they are counted.
 */
void trail_notice(struct trail *trail, const struct event_origin *origin,
		  const struct notice *notice);

/* Records the rules of the policy that `origin` names, unless the current file has them. */
void trail_policy(struct trail *trail, const struct event_origin *origin,
		  const struct policy *policy);

/* "heartbeat" and its kin. `managed` is NULL if there are no usable settings. */
void trail_host_state(struct trail *trail, const char *operation, const char *message,
		      const struct managed *managed, const char *settings_error);
