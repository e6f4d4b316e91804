/* The resolver: a child of the daemon, with no privilege, that is started when it is needed. */
#pragma once

#include <systemd/sd-event.h>

#include "resolver/message.h"

#define RESOLVER_COMMAND "resolver"

/* The child's main function. It talks to the daemon on standard input. */
int command_resolver(int argc, char **argv);

/* The daemon's end. */
struct resolver;

/* `message` is NULL when the child has died, and with it every request that was under way. */
typedef void resolver_handler(void *owner, struct dns_message *message);

struct resolver *resolver_new(sd_event *loop, resolver_handler *handler, void *owner);
void resolver_free(struct resolver *resolver);
/* Never blocks. */
int resolver_send(struct resolver *resolver, const struct dns_message *message);
