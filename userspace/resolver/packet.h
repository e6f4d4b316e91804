/* DNS packets in, DNS packets out. Only the resolver's process runs this. */
#pragma once

#include "resolver/message.h"

/* Responds to a request without asking anyone. A look-up gets its question, as if it were read. */
void packet_respond(const struct dns_message *request, struct dns_message *response);

/* Makes the reply to a look-up from upstream's. `upstream` is NULL if none came. */
void packet_relay(const struct dns_message *request, const uint8_t *upstream, size_t size,
		  struct dns_message *response);
