/* Moves records from the log to a sink, at least once each and in order. */
#pragma once

#include "export/sink.h"

struct pump_plan {
	const char *name;
	int folder, cursor;
	struct sink *sink;
	bool once; /* end with the log, or at the first failure */
};

/* SIGTERM and SIGINT must be blocked. After either, it goes on as with `once`. */
int pump_run(const struct pump_plan *plan);

/* Waits that long, or less if one of those signals comes. Returns whether it did. */
bool pause_or_stop(uint64_t milliseconds);
