/* One thread that stores all waiting batches in one commit, so that they share its flush. */
#pragma once

#include <sys/queue.h>

#include "hub/ingest.h"

struct job {
	struct delivery delivery;
	int outcome;
	void (*done)(struct job *job); /* called on the writer's thread */
	STAILQ_ENTRY(job) link;
};

struct writer;

int writer_start(const char *database, struct writer **out);
/* Every job is done in the end. After writer_stop() that is at once, with a failure. */
void writer_submit(struct writer *writer, struct job *job);
/* Finishes the jobs that wait. */
void writer_stop(struct writer *writer);
void writer_free(struct writer *writer);
DEFINE_AUTO(writer)
