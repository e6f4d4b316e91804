/*
 * Reads the head of an HTTP/1 request (RFC 9112). It recognises whatever a lenient server would
 * take for a request, and then refuses whatever two servers might read differently.
 */
#pragma once

#include "first_bytes_state.h"

/* Lower-case words, as remember() holds them. */
#define WORD_CONNECT 0x636f6e6e656374ULL
#define WORD_VERSION 0x20687474702fULL /* " http/" */
#define WORD_VERSION_MASK 0xffffffffffffULL
#define WORD_HOST 0x686f7374ULL
#define END_OF_CONTENT_LENGTH 0x742d6c656e677468ULL
#define END_OF_TRANSFER_ENCODING 0x656e636f64696e67ULL

INLINE bool is_blank(__u8 byte)
{
	return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

INLINE bool is_visible(__u8 byte)
{
	return byte > ' ' && byte < 0x7f;
}

INLINE enum finding other_protocol(struct first_bytes *parser)
{
	parser->stage = STAGE_DONE;
	return parser->to_proxy ? FOUND_NO_TUNNEL : FOUND_NOTHING;
}

/* Without a version it is HTTP/0.9, unless it looks like a command of some other protocol. */
INLINE bool is_request(const struct first_bytes *parser)
{
	const struct request_head *head = &parser->http;

	if (head->has_version)
		return true;
	if (head->is_connect)
		return head->has_authority && !head->odd_target && parser->name_port;
	return !head->odd_method && (head->has_path || head->has_authority);
}

INLINE enum finding http_open_tunnel(struct first_bytes *parser)
{
	name_end(parser);
	if (!parser->http.has_authority || !parser->name_size || !parser->name_port)
		return FOUND_MALFORMED;
	parser->port = parser->name_port;
	parser->may_be_nameless = !parser->name_has_letter;
	parser->named = true;
	return FOUND_NAME;
}

INLINE enum finding http_line_ends(struct first_bytes *parser)
{
	if (!is_request(parser))
		return other_protocol(parser);
	enter_stage(parser, HTTP_FIELD);
	parser->http.after_return = false;
	if (parser->http.odd_target)
		return FOUND_MALFORMED;
	if (parser->http.is_connect)
		return http_open_tunnel(parser);
	/* A proxy that refused the tunnel is still listening, and would serve an absolute target.
	 */
	if (parser->to_proxy || (parser->in_tunnel && parser->http.has_authority))
		return FOUND_NO_TUNNEL;
	if (parser->http.has_authority)
		return name_found(parser);
	/* A server answers HTTP/0.9 without waiting for a Host field. */
	return parser->http.has_version ? FOUND_NOTHING : no_name_found(parser);
}

INLINE void http_rest_of_line(struct first_bytes *parser, __u8 byte)
{
	parser->stage = HTTP_LINE;
	if (parser->http.after_return)
		parser->http.odd_target = true;
	parser->http.after_return = byte == '\r';
	remember(parser, is_blank(byte) ? ' ' : lower_case(byte));
	if ((parser->recent & WORD_VERSION_MASK) == WORD_VERSION)
		parser->http.has_version = true;
}

/* Returns false at the first byte that belongs to neither the scheme nor the authority. */
INLINE bool http_target(struct first_bytes *parser, __u8 byte)
{
	struct request_head *head = &parser->http;

	if (parser->stage == HTTP_TARGET) {
		if (is_blank(byte))
			return true;
		head->has_path = byte == '/';
		if (!head->is_connect && (byte == '/' || byte == '*'))
			return false;
		enter_stage(parser, head->is_connect ? HTTP_AUTHORITY : HTTP_SCHEME);
	}
	if (parser->stage == HTTP_AUTHORITY) {
		if (!head->has_authority)
			name_begin(parser);
		head->has_authority = true;
		if (is_blank(byte) || (!head->is_connect && (byte == '/' || byte == '?')))
			return false;
		head->odd_target = !authority_take(parser, byte);
	} else if (parser->stage == HTTP_SLASHES) {
		head->odd_target = byte != '/';
		if (++parser->count == 2)
			parser->stage = HTTP_AUTHORITY;
	} else if (byte == ':') {
		parser->stage = HTTP_SLASHES;
	} else {
		head->odd_target = !is_letter(byte);
	}
	return !head->odd_target;
}

INLINE enum finding http_method(struct first_bytes *parser, __u8 byte)
{
	if (is_visible(byte)) {
		parser->stage = HTTP_METHOD;
		remember(parser, lower_case(byte));
		if (lower_case(byte) == byte)
			parser->http.odd_method = true;
		return FOUND_NOTHING;
	}
	if (!is_blank(byte) || (byte == '\n' && parser->stage == HTTP_METHOD))
		return other_protocol(parser);
	if (parser->stage == HTTP_METHOD) {
		parser->http.is_connect = parser->recent == WORD_CONNECT;
		enter_stage(parser, HTTP_TARGET);
	}
	return FOUND_NOTHING;
}

INLINE enum finding http_head_ends(struct first_bytes *parser)
{
	if (!parser->http.is_connect) {
		parser->stage = STAGE_DONE;
		return parser->http.has_host || parser->http.has_authority ? FOUND_NOTHING
									   : no_name_found(parser);
	}
	/* What follows is a connection's first bytes once more. */
	parser->http = (struct request_head){0};
	parser->to_proxy = false;
	parser->in_tunnel = true;
	parser->seen = 0;
	enter_stage(parser, STAGE_START);
	return FOUND_NOTHING;
}

INLINE enum finding http_field_name(struct first_bytes *parser, __u8 byte)
{
	__u64 word = parser->recent;

	if (byte == '\n' && !parser->count)
		return http_head_ends(parser);
	if (!is_visible(byte))
		return FOUND_MALFORMED;
	if (byte != ':') {
		remember(parser, lower_case(byte));
		return FOUND_NOTHING;
	}
	parser->stage = HTTP_VALUE;
	if (parser->http.is_connect) {
		/* A body would hide the next request from this parser, but not from the proxy. */
		if (word == END_OF_CONTENT_LENGTH || word == END_OF_TRANSFER_ENCODING)
			parser->stage = HTTP_NO_BODY;
	} else if (word == WORD_HOST) {
		if (parser->http.has_host)
			return FOUND_MALFORMED;
		parser->http.has_host = true;
		name_begin(parser);
		enter_stage(parser, HTTP_HOST);
	}
	return FOUND_NOTHING;
}

INLINE enum finding http_field(struct first_bytes *parser, __u8 byte)
{
	__u8 stage = parser->stage;

	if (parser->http.after_return && byte != '\n')
		return FOUND_MALFORMED;
	parser->http.after_return = byte == '\r';
	if (byte == '\r')
		return FOUND_NOTHING;
	if (stage == HTTP_FIELD)
		return http_field_name(parser, byte);
	if (byte == '\n') {
		enter_stage(parser, HTTP_FIELD);
		return stage == HTTP_HOST || stage == HTTP_HOST_END ? name_found(parser)
								    : FOUND_NOTHING;
	}
	if (stage == HTTP_VALUE)
		return FOUND_NOTHING;
	if (is_blank(byte)) {
		if (stage == HTTP_HOST && parser->count)
			parser->stage = HTTP_HOST_END;
		return FOUND_NOTHING;
	}
	if (stage == HTTP_NO_BODY)
		return byte == '0' ? FOUND_NOTHING : FOUND_MALFORMED;
	parser->count++;
	return stage == HTTP_HOST && authority_take(parser, byte) ? FOUND_NOTHING : FOUND_MALFORMED;
}

INLINE enum finding http_take(struct first_bytes *parser, __u8 byte)
{
	if (parser->stage >= HTTP_FIELD)
		return http_field(parser, byte);
	if (parser->stage <= HTTP_METHOD)
		return http_method(parser, byte);
	if (byte == '\n')
		return http_line_ends(parser);
	if (parser->stage == HTTP_LINE || !http_target(parser, byte))
		http_rest_of_line(parser, byte);
	return FOUND_NOTHING;
}

/* At the limit, only text that never began to look like a request is some other protocol. */
INLINE bool http_is_unlikely(const struct first_bytes *parser)
{
	return parser->stage >= HTTP_METHOD && parser->stage <= HTTP_LINE &&
	       !parser->http.has_path && !parser->http.has_authority && !parser->http.has_version &&
	       parser->stage != HTTP_TARGET;
}
