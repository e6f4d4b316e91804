/* Writes the host's log: chained records in files that are rotated, compressed and aged out. */
#pragma once

#include "audit/chain.h"
#include "audit/event.h"

struct log;

/*
 * Opens the log in that folder, or starts one. `known` is the last record that is known to have
 * been written, if its sequence is not 0. Whatever has to be repaired is recorded.
 */
int log_open(const char *path, const struct link *known, struct log **out);
/* Writes nothing more, and waits for compression to end. */
void log_free(struct log *log);
DEFINE_AUTO(log)

/* Old files are removed to stay within this size. Until it is set, none is. */
void log_set_limit(struct log *log, uint64_t bytes);

/* Records wait in memory for log_flush(), also after that has failed. */
void log_append(struct log *log, const char *event, size_t size);
void log_notice(struct log *log, const struct event_origin *origin, const struct notice *notice);
int log_flush(struct log *log);
size_t log_waiting_size(const struct log *log);
/* The last record that was appended. */
const struct link *log_head(const struct log *log);
/* The first record of the file that is being written. */
uint64_t log_segment(const struct log *log);

/* To be called now and then. Compresses rotated files, in a child process. */
void log_tidy(struct log *log);
