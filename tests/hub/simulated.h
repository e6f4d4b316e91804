/* A made-up host, whose log has the shape and size of a real one. */
#pragma once

#include "hub/ingest.h"

struct simulated {
	char name[32], user[32];
	char *token;
	struct link head;
	unsigned seed;
};

/* Adds the host to the hub, or gives it a new token and continues from its head there. */
int simulated_enrol(struct db *db, unsigned number, struct simulated *host);
/* The host's next records, from `time` on, as the hub would have parsed them. */
NEVER_NULL struct batch *simulated_batch(struct simulated *host, int64_t time, size_t count);
/* The compressed OTLP request that carries them. */
void simulated_request(const struct batch *batch, struct buffer *out);
