/* Asks the daemon for things. */
#pragma once

#include "base/json.h"

/* Returns a socket. Fails with -ENOENT if no daemon is listening. */
int control_connect(void);

NEVER_NULL cJSON *control_request(const char *name);

/*
 * Sends the request, with `fd` unless that is -1, and waits for the reply. `reply` and `reply_fd`
 * may be NULL. A refusal gives -EREMOTEIO and the daemon's message.
 */
int control_call(int socket, const cJSON *request, int fd, cJSON **reply, int *reply_fd);
