/*
 * The hash chain of the log. A record is one line: an event whose last member is
 * unmapped.log, and whose last value is the BLAKE2b-256 hash of all the bytes before that value.
 */
#pragma once

#include <stdint.h>

#include "base/memory.h"

/* The first in which an event of no class may have an actor and a device. */
#define OCSF_VERSION "1.4.0"
#define LOG_FORMAT 1
#define LOG_ID_DIGITS 32
#define HASH_DIGITS 64
#define MAX_LINE_SIZE (512 << 10)

/* A record's place in its log. Text is lower-case hexadecimal. */
struct link {
	char log[LOG_ID_DIGITS + 1];
	uint64_t sequence;              /* from 1 */
	char previous[HASH_DIGITS + 1]; /* all zeros in the first record */
	char hash[HASH_DIGITS + 1];
};

/* Starts libsodium, which the rest needs. */
int chain_prepare(void);

/* The head of a new, empty log. */
void chain_start(struct link *head);

/*
 * Appends the event to `out` as the record after `head`, with a line break, and advances `head`.
 * The event is a JSON object that ends with its `unmapped` member, which is not empty.
 */
void chain_append(struct link *head, const char *event, size_t size, struct buffer *out);

/*
 * Reads the link of a line, given without its line break. Fails with -EBADMSG if it has none, and
 * with -EPROTO if it is of a later format. Neither this nor chain_check() parses the JSON.
 */
int chain_parse(const char *line, size_t size, struct link *link);
/* The same, and then fails with -EILSEQ, leaving `link` set, if the line has another hash. */
int chain_check(const char *line, size_t size, struct link *link);

bool chain_follows(const struct link *before, const struct link *after);
