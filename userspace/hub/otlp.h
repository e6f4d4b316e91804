/* OTLP/HTTP logs, as JSON, whose bodies are lines of a host's log. */
#pragma once

#include "audit/chain.h"
#include "base/cleanup.h"
#include "base/json.h"

/* What the hub needs of one line. No text is NULL, and all of it is safe to store and show. */
struct record {
	const char *line;
	struct link link;
	bool edited;
	char identity[HASH_DIGITS + 1]; /* the link's hash, unless the line was edited */

	int64_t time, count;
	bool credential;
	const char *kind; /* refused, recorded, notice or alert */
	const char *operation, *program, *rule, *target;
	const char *sandbox, *user, *mode, *policy;
	cJSON *notice; /* the whole event, unless it is a violation */
};

struct batch {
	ARRAY(struct record) records;
	struct strings text;
	size_t bytes;
	size_t rejected;
	char *first_rejection;
};

void batch_free(struct batch *batch);
DEFINE_AUTO(batch)

/*
 * Fails with -EFBIG beyond a limit of size, -EPROTO for a record of a later release, and -EBADMSG
 * for anything else. A record that is no line of a log is only counted in `rejected`.
 */
int otlp_parse(const char *body, size_t size, bool gzip, struct batch **out);

/* A member as safe text of at most `limit` bytes and an ellipsis. The batch owns it. */
NEVER_NULL const char *batch_text(struct batch *batch, const cJSON *object, const char *key,
				  size_t limit);
/* How much of `text` fits `limit` bytes without splitting a character. */
size_t text_fitting(const char *text, size_t limit);

static inline cJSON *member(const cJSON *object, const char *key)
{
	return cJSON_GetObjectItemCaseSensitive(object, key);
}

/* A count from a host, capped so that sums of them cannot overflow. */
static inline int64_t bounded_number(const cJSON *object, const char *key)
{
	uint64_t number = json_number(object, key);

	return number < INT32_MAX ? (int64_t)number : INT32_MAX;
}
