/* The files of a log. Each is named by the sequence number of its first record. */
#pragma once

#include <stdint.h>

#include "base/memory.h"
#include "base/paths.h"

/*
 * Only root may enter AUDIT_FOLDER, and anyone may read what is in LOG_FOLDER. So an open
 * descriptor of LOG_FOLDER is all that a process without privilege needs, and nobody else has one.
 */
#define AUDIT_FOLDER STATE_FOLDER "/audit"
#define LOG_FOLDER AUDIT_FOLDER "/log"
#define SEGMENT_MODE 0644

struct segment {
	uint64_t first;
	bool compressed;
};

/* Oldest first. */
struct segments {
	struct segment *items;
	size_t count, capacity;
};

struct segment_name {
	char text[48];
};

struct segment_name segment_name(struct segment segment);

/* Returns a descriptor. */
int segments_open_folder(const char *path);
/* Replaces what is in `list`. While a segment is being compressed, it is listed once. */
int segments_list(int folder, struct segments *list);
void segments_clear(struct segments *list);
#define AUTO_SEGMENTS __attribute__((cleanup(segments_clear))) struct segments

/* Compresses every segment that starts before that record. Slow, and safe to interrupt. */
int segments_compress(int folder, uint64_t before);

/* How many of the oldest have to go for the rest to fit. The newest always stays. */
size_t segments_excess(int folder, const struct segments *list, uint64_t bytes);
void segment_remove(int folder, uint64_t first);
