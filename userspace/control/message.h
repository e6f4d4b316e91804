/* The control protocol's framing: one JSON object in each packet, with at most one descriptor. */
#pragma once

#include "base/json.h"

#define PROTOCOL_VERSION 1
#define MAX_MESSAGE_SIZE (192 << 10)

/* `fd` may be -1. */
int message_send(int socket, const cJSON *message, int fd);
/* Fails with -ECONNRESET once the peer has gone. `*fd` is -1 if none came. */
int message_receive(int socket, cJSON **message, int *fd);
int message_parse(const char *bytes, size_t size, cJSON **message);
