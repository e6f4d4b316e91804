/* The parts of `paddock report`: claims drawn from a policy, and probes that check them. */
#pragma once

#include "policy/policy.h"

enum topic {
	TOPIC_READ,
	TOPIC_WRITE,
	TOPIC_HOST,
	TOPIC_PROGRAM,
	TOPIC_COUNT,
};

enum finding {
	FINDING_NONE, /* the kernel could not be asked, as for a file that is not there */
	FINDING_ALLOWED,
	FINDING_REFUSED,
};

struct claim {
	enum topic topic;
	char *subject; /* a path, "host:port" or a program's name */
	bool of_client;
	struct explanation why;
	enum finding finding;
};

struct claims {
	struct claim *items;
	size_t count, capacity;
};

/* Fails if there would be more than anyone reads. */
int claims_draw(const struct policy *policy, struct claims *claims);
void claims_clear(struct claims *claims);
/* Fills in each finding, from a real sandbox. */
int claims_probe(int daemon, const struct policy_request *request, struct claims *claims);
