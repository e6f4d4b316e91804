/* Events in the Open Cybersecurity Schema Framework. policy-schema/event.schema.json has them. */
#pragma once

#include "audit/violation.h"

/* What all of a sandbox's events say about it. */
struct event_origin {
	const char *sandbox;
	const char *user;
	uid_t uid;
	const char *policy_hash;
	bool audit_mode;
};

/* `muted` marks an event that ignoreViolations keeps out of summaries. */
cJSON *event_for_violation(const struct event_origin *origin, const struct violation *violation,
			   bool muted);

/* Something that happened to the sandbox, such as "policy-error". `count` is left out if 0. */
cJSON *event_for_notice(const struct event_origin *origin, const char *operation,
			const char *message, uint64_t count);
