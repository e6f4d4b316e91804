/* What the outputs that take records have in common. */
#pragma once

#include "audit/chain.h"
#include "base/json.h"
#include "policy/policy.h"

#define MAX_BATCH_RECORDS 1000

struct record {
	char *line; /* as it is in the log, without its line break */
	struct link link;
	cJSON *event; /* NULL if the line has been edited into something that is not JSON */
};

struct delivery {
	size_t done;       /* so many records, from the first, are never to be sent again */
	uint64_t rejected; /* so many of them were not taken; last_error() says why */
	uint64_t pause;    /* after a failure: milliseconds to wait at least */
	bool halts;        /* after a failure: only an operator may have these records sent again */
};

struct sink {
	/* Either fails, or gets on by at least one record. It may do both. */
	int (*send)(struct sink *sink, const struct record *records, size_t count,
		    struct delivery *delivery);
};

/* Each reads the files that need privilege, and connects to nothing yet. */
int otlp_open(const struct host_config *config, struct sink **out);
int syslog_open(const struct host_config *config, struct sink **out);
int journal_open(const struct host_config *config, struct sink **out);

/* Where logs go for that otlpEndpoint. Fails if they would cross a network in the clear. */
int otlp_url(const char *endpoint, char **out);
