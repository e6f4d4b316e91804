/* Everything that a client can ask of the daemon. The context of each is a struct daemon. */
#pragma once

#include "control/server.h"

extern const struct request_type request_types[];

int admit_client(void *context, const struct client *client, size_t count);
