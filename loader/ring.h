/* Reads the kernel's reports. */
#pragma once

#include "enforcer.h"

/* The sizes in `report` have been checked, and its text follows it. */
typedef void report_handler(void *context, const struct report *report);

struct report_ring;

int report_ring_open(struct enforcer *enforcer, report_handler *handler, void *context,
		     struct report_ring **out);
void report_ring_free(struct report_ring *ring);

/* Readable while reports are waiting. */
int report_ring_fd(const struct report_ring *ring);

/* As many reports as the ring can hold: reading so many gets all that were waiting. */
#define WHOLE_RING (RING_SIZE / sizeof(struct report))

/* Hands over the reports that are waiting now, up to `limit`, so that a flood cannot hold up the
 * caller. */
void report_ring_read(struct report_ring *ring, size_t limit);
