/*
 * Lets a user read their own events. A child without privilege searches the log and writes to a
 * pipe, so neither a long search nor a slow reader holds up the daemon.
 */
#pragma once

#include "control/server.h"

struct feed;

/* Replies with the pipe. The records in it are followed by an empty line, or by an error. */
int handle_events(void *context, struct client *client, const cJSON *request, int fd);
/* Ends the child. */
void feed_free(struct feed *feed);
