/* Reads a TLS ClientHello (RFC 8446, 4.1.2) to its last byte, across any number of records. */
#pragma once

#include "first_bytes_state.h"

enum {
	RECORD_CHANGE_CIPHER = 20,
	RECORD_HANDSHAKE = 22,
	RECORD_DATA = 23,
	RECORD_HEADER_SIZE = 5,
	CLIENT_HELLO = 1,
	VERSION_AND_RANDOM_SIZE = 34,
};

INLINE bool may_start_record(__u8 byte)
{
	return (byte >= RECORD_CHANGE_CIPHER && byte <= RECORD_DATA) || byte >= 0x80;
}

/*
 * The first six bytes tell TLS from a protocol that starts with a length. Some servers take any
 * version, and skip warnings and empty records before a hello, so those count as TLS too.
 */
INLINE enum finding tls_recognise(struct first_bytes *parser, __u8 byte)
{
	remember(parser, byte);
	if (parser->count <= RECORD_HEADER_SIZE)
		return FOUND_NOTHING;

	__u8 type = parser->recent >> 40, major = parser->recent >> 32;
	__u8 minor = parser->recent >> 24;
	__u16 size = parser->recent >> 8;

	enter_stage(parser, STAGE_DONE);
	if (type >= 0x80) /* A hello in the format of SSL 2 has no room for a name. */
		return minor == CLIENT_HELLO && size >> 8 == 3 ? no_name_found(parser)
							       : FOUND_NOTHING;
	if (byte != CLIENT_HELLO && !(major == 3 && ((minor >= 1 && minor <= 4) || !size)))
		return FOUND_NOTHING;
	if (type != RECORD_HANDSHAKE || byte != CLIENT_HELLO || !size)
		return FOUND_MALFORMED;
	parser->tls.record_left = size - 1;
	parser->tls.message_left = FIRST_BYTES_LIMIT;
	enter_stage(parser, TLS_LENGTH);
	return FOUND_NOTHING;
}

INLINE bool tls_record_header(struct first_bytes *parser, __u8 byte)
{
	__u8 at = parser->tls.header_seen++;

	if (at == 0)
		return byte == RECORD_HANDSHAKE;
	if (at >= 3)
		parser->tls.record_left = parser->tls.record_left << 8 | byte;
	if (at < RECORD_HEADER_SIZE - 1)
		return true;
	parser->tls.header_seen = 0;
	return parser->tls.record_left != 0;
}

INLINE __u32 tls_field_size(__u8 stage)
{
	if (stage == TLS_LENGTH)
		return 3;
	return stage == TLS_SESSION || stage == TLS_COMPRESSION || stage == TLS_SNI_TYPE ? 1 : 2;
}

/* Acts on a number that is complete. The extension must hold one name and nothing else. */
INLINE bool tls_number(struct first_bytes *parser, __u32 number)
{
	__u8 stage = parser->stage;

	enter_stage(parser, stage + 1);
	switch (stage) {
	case TLS_LENGTH:
		parser->tls.message_left = number;
		parser->tls.skip = VERSION_AND_RANDOM_SIZE;
		return true;
	case TLS_EXTENSIONS:
		return number == parser->tls.message_left;
	case TLS_EXTENSION_TYPE:
		if (number != 0)
			return true;
		if (parser->tls.has_sni)
			return false;
		parser->tls.has_sni = true;
		name_begin(parser);
		parser->stage = TLS_SNI_SIZE;
		return true;
	case TLS_EXTENSION_SIZE:
		parser->tls.skip = number;
		parser->stage = TLS_EXTENSION_TYPE;
		return true;
	case TLS_SNI_SIZE:
		parser->tls.sni_left = number;
		return true;
	case TLS_SNI_LIST:
		return number + 2 == parser->tls.sni_left;
	case TLS_SNI_TYPE:
		return number == 0;
	case TLS_SNI_NAME_SIZE:
		if (!number || number + 5 != parser->tls.sni_left)
			return false;
		parser->tls.sni_left = number;
		return true;
	default:
		parser->tls.skip = number;
		return true;
	}
}

INLINE bool tls_message(struct first_bytes *parser, __u8 byte)
{
	if (parser->tls.skip) {
		parser->tls.skip--;
		return true;
	}
	if (parser->stage == TLS_SNI_NAME) {
		if (--parser->tls.sni_left == 0)
			enter_stage(parser, TLS_EXTENSION_TYPE);
		return name_take(parser, byte);
	}
	remember(parser, byte);
	return parser->count < tls_field_size(parser->stage) ||
	       tls_number(parser, (__u32)parser->recent);
}

INLINE enum finding tls_take(struct first_bytes *parser, __u8 byte)
{
	if (parser->tls.header_seen || !parser->tls.record_left)
		return tls_record_header(parser, byte) ? FOUND_NOTHING : FOUND_MALFORMED;
	parser->tls.record_left--;
	parser->tls.message_left--;
	if (!tls_message(parser, byte))
		return FOUND_MALFORMED;
	if (parser->tls.message_left)
		return FOUND_NOTHING;
	if (parser->tls.skip || parser->count ||
	    (parser->stage != TLS_EXTENSIONS && parser->stage != TLS_EXTENSION_TYPE))
		return FOUND_MALFORMED;
	parser->stage = STAGE_DONE;
	return parser->tls.has_sni ? name_found(parser) : no_name_found(parser);
}

/* Passes over bytes that say nothing. The last of a message is always left to tls_take(). */
INLINE __u32 tls_skip(struct first_bytes *parser, __u32 available)
{
	__u32 size = parser->tls.skip;

	if (!size || parser->tls.header_seen)
		return 0;
	size = size < available ? size : available;
	size = size < parser->tls.record_left ? size : parser->tls.record_left;
	size = size < parser->tls.message_left ? size : parser->tls.message_left - 1;
	parser->tls.skip -= size;
	parser->tls.record_left -= size;
	parser->tls.message_left -= size;
	return size;
}
