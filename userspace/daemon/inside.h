/* What `paddock run` asks on behalf of its sandbox. */
#pragma once

#include "control/server.h"
#include "sandbox/sandbox.h"

/* Replies with a descriptor of the packed policy. */
int reply_with_policy(struct client *client, const struct sandbox *sandbox);
/* Logs that the client's MCP servers have changed, and replies with that event. */
int record_server_change(struct client *client, const struct sandbox *sandbox, const char *file);
