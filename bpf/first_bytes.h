/*
 * Finds the host name in the first bytes of a connection: TLS SNI, HTTP Host or CONNECT. It takes
 * one byte at a time, so packet boundaries mean nothing. Every finding comes no later than the
 * byte that would let a server act. The kernel and the native tests both run this code.
 */
#pragma once

#include "first_bytes_http.h"
#include "first_bytes_tls.h"

/* Not to be called at STAGE_DONE, nor after a finding that refuses. */
INLINE enum finding first_bytes_take(struct first_bytes *parser, __u8 byte)
{
	if (++parser->seen > FIRST_BYTES_LIMIT)
		return http_is_unlikely(parser) ? other_protocol(parser) : FOUND_MALFORMED;
	if (parser->stage == STAGE_START)
		parser->stage =
			may_start_record(byte) && !parser->to_proxy ? STAGE_RECORD : HTTP_BLANK;
	if (parser->stage >= HTTP_BLANK)
		return http_take(parser, byte);
	return parser->stage == STAGE_RECORD ? tls_recognise(parser, byte) : tls_take(parser, byte);
}

/* How many of the next bytes the caller need not read. They count as taken. */
INLINE __u32 first_bytes_skip(struct first_bytes *parser, __u32 available)
{
	__u32 size = tls_skip(parser, available);

	parser->seen += size;
	return size;
}
