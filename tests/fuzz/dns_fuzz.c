/* Each input serves as a sandbox's query, and as upstream's reply to a good one. */
#include <stdlib.h>
#include <string.h>

#include "resolver/packet.h"

static const char good_query[] = "\1\2\1\0\0\1\0\0\0\0\0\0\1a\4test\0\0\1\0\1";
static struct dns_message request, response;

static void set_request(enum message_kind kind, const void *packet, size_t size)
{
	message_begin(&request, kind, 1);
	request.size = size;
	memcpy(request.packet, packet, size);
}

static void check_response(size_t limit)
{
	if (response.size > limit ||
	    !message_is_whole(&response, MESSAGE_HEADER_SIZE + response.size))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	for (int kind = MESSAGE_READ; size <= MAX_QUERY_SIZE && kind <= MESSAGE_FILTER; kind++) {
		set_request(kind, data, size);
		packet_respond(&request, &response);
		check_response(MAX_REPLY_SIZE);
	}

	set_request(MESSAGE_LOOK_UP, good_query, sizeof(good_query) - 1);
	packet_relay(&request, data, size, &response);
	check_response(512);

	/* With no address to keep, none may be left. */
	set_request(MESSAGE_FILTER, response.packet, response.size);
	packet_respond(&request, &response);
	if (response.address_count)
		abort();
	return 0;
}
