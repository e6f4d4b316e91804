#include "resolver/addresses.h"

#include <arpa/inet.h>
#include <string.h>

struct address_name address_name(const union address *address)
{
	struct address_name out = {""};

	if (address_is_v4(address))
		inet_ntop(AF_INET, &address->words[3], out.text, sizeof(out.text));
	else
		inet_ntop(AF_INET6, address, out.text, sizeof(out.text));
	return out;
}

bool address_parse(const char *text, union address *address)
{
	*address = ADDRESS_V4(0);
	return inet_pton(AF_INET, text, &address->words[3]) == 1 ||
	       inet_pton(AF_INET6, text, address) == 1;
}

union socket_address socket_address(const union address *address, uint16_t port)
{
	union socket_address out = {.v6 = {.sin6_family = AF_INET6, .sin6_port = htons(port)}};

	if (address_is_v4(address)) {
		out.v4.sin_family = AF_INET;
		out.v4.sin_addr.s_addr = address->words[3];
	} else {
		memcpy(&out.v6.sin6_addr, address, sizeof(*address));
	}
	return out;
}

socklen_t socket_address_size(const union socket_address *socket)
{
	return socket->any.sa_family == AF_INET ? sizeof(socket->v4) : sizeof(socket->v6);
}

uint16_t socket_address_split(const union socket_address *socket, union address *address)
{
	if (socket->any.sa_family == AF_INET)
		*address = ADDRESS_V4(socket->v4.sin_addr.s_addr);
	else
		memcpy(address, &socket->v6.sin6_addr, sizeof(*address));
	return ntohs(socket->v4.sin_port); /* Both families keep it in the same place. */
}
