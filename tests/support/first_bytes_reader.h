/* Drives the parser of first bytes natively, as the kernel does. */
#pragma once

#include "first_bytes.h"
#include "support/openings.h"

static inline struct first_bytes parser_for(enum destination destination)
{
	return (struct first_bytes){.port = 7,
				    .may_be_nameless = destination == TO_LISTED,
				    .to_proxy = destination == TO_PROXY};
}

static inline bool name_passes(const struct first_bytes *parser)
{
	return !strcmp(parser->name, GOOD) ||
	       (!strcmp(parser->name, PORTED) && parser->port == 443);
}

/* Takes one packet. Without `skips`, it looks at every byte. */
static inline enum finding read_packet(struct first_bytes *parser, const void *packet, size_t size,
				       bool skips)
{
	for (size_t at = 0; parser->stage != STAGE_DONE; at++) {
		at += skips ? first_bytes_skip(parser, size - at) : 0;
		if (at == size)
			break;
		enum finding finding = first_bytes_take(parser, ((const __u8 *)packet)[at]);
		if (finding != FOUND_NOTHING && !(finding == FOUND_NAME && name_passes(parser)))
			return finding;
	}
	return FOUND_NOTHING;
}
