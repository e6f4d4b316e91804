/* A resolver: a child of the daemon, with no privilege, that runs while it is needed. */
#pragma once

#include <systemd/sd-event.h>

#include "resolver/message.h"

struct resolver;

/* `message` is NULL when the child has ended, and with it every request that was under way. */
typedef void resolver_handler(void *owner, struct dns_message *message);

/* The descriptors are borrowed. */
struct resolver_setup {
	sd_event *loop;
	int program;  /* from resolver_open_program() */
	int netns_fd; /* -1 for the daemon's own */
	resolver_handler *handler;
	void *owner;
};

/* Held open, the program stays the one that suits this daemon, even if it is upgraded. */
int resolver_open_program(void);

struct resolver *resolver_new(const struct resolver_setup *setup);
void resolver_free(struct resolver *resolver);
/* Never blocks. */
int resolver_send(struct resolver *resolver, const struct dns_message *message);
