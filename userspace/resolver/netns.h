/* The sockets that the daemon needs inside a network namespace. */
#pragma once

#include <stdint.h>

#include "address.h"
#include "records.h"

/* UDP and TCP, on 127.0.0.1 and then on ::1. Those for IPv6 are -1 where the host has none. */
#define LISTENER_COUNT 4

struct netns {
	uint64_t cookie;
	uint16_t port;
	int listeners[LISTENER_COUNT];
	int routes, diagnostics; /* netlink */
};

static inline bool listener_is_tcp(unsigned index)
{
	return index % 2;
}

/* Listens on `port` if that is free, and otherwise on any other. */
int netns_open(int netns_fd, uint16_t port, struct netns *netns);
void netns_close(struct netns *netns);

/* Whether packets to the address stay on this host. True if that cannot be found out. */
bool netns_owns(const struct netns *netns, const union address *address);
/* Ends the TCP connection with ECONNABORTED. */
int netns_reset(const struct netns *netns, const struct peer *connection);
