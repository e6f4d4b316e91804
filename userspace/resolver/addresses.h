/* Addresses as text and as socket addresses. */
#pragma once

#include <netinet/in.h>

#include "address.h"

union socket_address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

/* As policies write it: never v4-mapped, and with no brackets. */
struct address_name {
	char text[INET6_ADDRSTRLEN];
};

struct address_name address_name(const union address *address);
bool address_parse(const char *text, union address *address);

union socket_address socket_address(const union address *address, uint16_t port);
socklen_t socket_address_size(const union socket_address *socket);
/* Returns the port. */
uint16_t socket_address_split(const union socket_address *socket, union address *address);
