/* Prometheus metrics, from the daemon's counters and the other outputs' cursors. */
#pragma once

#include "audit/counters.h"
#include "export/outputs.h"

struct metrics {
	struct counters *counters;
	int cursors[OUTPUT_COUNT]; /* -1 for an output that is off */
	int listener;
};

/* Opens what needs privilege. */
int metrics_open(const struct host_config *config, const char *counters_file,
		 const char *state_folder, struct metrics *metrics);
/* Until SIGTERM or SIGINT, which must be blocked. */
int metrics_serve(struct metrics *metrics);
