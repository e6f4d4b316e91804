/*
 * What the daemon and the resolver say to each other. The resolver parses and asks upstream; the
 * daemon holds the sockets and decides. Each request gets one response, with the same ticket.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "address.h"
#include "first_bytes_state.h"

#define MAX_QUERY_SIZE 1024
#define MAX_REPLY_SIZE 16384
#define MAX_ADDRESSES 64 /* in one reply; further ones are left out */

enum message_kind {
	/* Requests. The packet is the query. */
	MESSAGE_READ, /* gets a question, or a reply if the query is unusable */
	MESSAGE_REFUSE,
	MESSAGE_LOOK_UP, /* `addresses` are the servers to ask; with none, resolv.conf has them */
	MESSAGE_ANSWER_LOOPBACK,
	MESSAGE_FILTER, /* the packet is a reply, and `addresses` are those to keep */

	MESSAGE_QUESTION,
	MESSAGE_REPLY, /* with an empty packet if there is nothing to reply to */
};

struct dns_message {
	uint64_t ticket;
	uint32_t kind;
	uint32_t over_tcp;
	uint32_t type;     /* of the record that is asked for */
	uint32_t lifetime; /* seconds for which a reply may be repeated */
	uint32_t address_count;
	uint32_t size;
	char name[HOST_NAME_SIZE]; /* in lower case, with no final dot, and odd bytes escaped */
	union address addresses[MAX_ADDRESSES];
	uint8_t packet[MAX_REPLY_SIZE];
};

#define MESSAGE_HEADER_SIZE offsetof(struct dns_message, packet)

static inline void message_begin(struct dns_message *message, enum message_kind kind,
				 uint64_t ticket)
{
	__builtin_memset(message, 0, MESSAGE_HEADER_SIZE);
	message->kind = kind;
	message->ticket = ticket;
}

static inline bool message_is_whole(const struct dns_message *message, size_t received)
{
	return received >= MESSAGE_HEADER_SIZE && received == MESSAGE_HEADER_SIZE + message->size &&
	       message->address_count <= MAX_ADDRESSES && !message->name[HOST_NAME_SIZE - 1];
}
