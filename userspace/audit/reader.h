/* Reads a log line by line in constant memory, while it is written, rotated and compressed. */
#pragma once

#include "audit/segments.h"
#include "base/cleanup.h"

struct log_line {
	const char *text; /* ends with a NUL for its line break; valid until the next call */
	size_t size;
	struct segment segment;
	uint64_t number; /* within the segment, from 1 */
};

struct log_reader;

/* Starts at the oldest line. The folder is borrowed. */
NEVER_NULL struct log_reader *log_reader_new(int folder);
void log_reader_free(struct log_reader *reader);
DEFINE_AUTO(log_reader)

/* Each goes to the start of the first segment that can hold such a record. */
int log_reader_seek_sequence(struct log_reader *reader, uint64_t sequence);
int log_reader_seek_time(struct log_reader *reader, uint64_t milliseconds);

/*
 * Returns 1 with a line, or 0 if there is none for now. After an error, which names a file that
 * cannot be read to its end, the next call goes on with the next file.
 */
int log_reader_next(struct log_reader *reader, struct log_line *line);
/* After log_reader_next() gave 0: the size of a last line that has no line break yet. */
size_t log_reader_unfinished(const struct log_reader *reader);
/* Makes sure that a power cut cannot take back any line that was read since the first call. */
void log_reader_sync(struct log_reader *reader);
