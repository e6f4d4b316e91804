/*
 * A sandbox's events, as JSON lines in a file that its launcher reads at its own pace. So a
 * launcher that stalls costs the daemon nothing, and neither of them loses events by a restart.
 */
#pragma once

#include <sys/types.h>

#include "base/memory.h"

struct spool {
	int fd;
	off_t size;
};

/* Opens the file or creates it. A line that a crash left unfinished is cut off. */
int spool_open(const char *path, struct spool *spool);
/* Appends all of the lines or none. */
int spool_append(struct spool *spool, const struct buffer *lines);

struct spool_reader {
	int fd;
	off_t offset;
};

/* Hands over each whole line that is new, with its line break. */
int spool_read(struct spool_reader *reader,
	       void (*take)(void *context, const char *line, size_t size), void *context);
