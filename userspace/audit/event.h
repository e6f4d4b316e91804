/* Events in the Open Cybersecurity Schema Framework. policy-schema/event.schema.json has them. */
#pragma once

#include "audit/violation.h"

enum severity {
	SEVERITY_INFO = 1,
	SEVERITY_LOW,
	SEVERITY_MEDIUM,
	SEVERITY_HIGH,
};

enum action {
	ACTION_ALLOWED = 1,
	ACTION_DENIED,
};

/* What all of a sandbox's events say about it. */
struct event_origin {
	const char *sandbox;
	const char *user;
	uid_t uid;
	const char *policy_hash;
	bool audit_mode;
	const cJSON *container; /* NULL unless the sandbox is one */
};

/* Something that happened to a sandbox or to the host, other than a violation. */
struct notice {
	const char *operation; /* such as "policy-error" */
	enum severity severity;
	const char *message;
	uint64_t count;     /* left out if 0 */
	const char *detail; /* more members of `unmapped`, each after a comma, or NULL */
};

/* When a violation happened, and how often. Times are those of reports. */
struct occurrence {
	uint64_t first, last, count;
};

/*
 * A violation's event is its opening and then its body. They are apart so that repeats can share
 * the body. `muted` marks an event that ignoreViolations keeps out of summaries.
 */
void event_write_opening(struct buffer *out, const struct occurrence *occurrence);
void event_write_body(struct buffer *out, const struct event_origin *origin,
		      const struct violation *violation, bool muted);

/* `origin` is NULL for the host's own notices. */
void event_write_notice(struct buffer *out, const struct event_origin *origin,
			const struct notice *notice);

/* Events carry the host name that the last call found. */
void event_learn_host_name(void);

/* These find a member without parsing the event, by the order in which it is written. */
uint64_t event_time(const char *line);
bool event_is_of_user(const char *line, uid_t uid);
/* `member` is "sandbox" or "operation". Yields the start of its text, or "". */
const char *event_own_text(const char *line, const char *member);
