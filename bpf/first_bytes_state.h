/* What the parsers of a connection's first bytes keep between two bytes, and the name they fill. */
#pragma once

#include "portable.h"

#define HOST_NAME_SIZE 256
#define HOST_NAME_LIMIT 254     /* the longest name in DNS, with a final dot */
#define FIRST_BYTES_LIMIT 65536 /* a hello or a request head that is longer is refused */

/* What a byte completed. Anything after FOUND_NAME refuses the connection. */
enum finding {
	FOUND_NOTHING,
	FOUND_NAME, /* the caller must judge `name` and `port` before this byte may leave */
	FOUND_NO_NAME,
	FOUND_MALFORMED,
	FOUND_NO_TUNNEL, /* a proxy is asked for something other than a tunnel */
};

enum stage {
	STAGE_START,
	STAGE_DONE, /* nothing more to see */
	STAGE_RECORD,

	TLS_LENGTH,
	TLS_SESSION,
	TLS_CIPHERS,
	TLS_COMPRESSION,
	TLS_EXTENSIONS,
	TLS_EXTENSION_TYPE,
	TLS_EXTENSION_SIZE,
	TLS_SNI_SIZE,
	TLS_SNI_LIST,
	TLS_SNI_TYPE,
	TLS_SNI_NAME_SIZE,
	TLS_SNI_NAME,

	HTTP_BLANK,
	HTTP_METHOD,
	HTTP_TARGET,
	HTTP_SCHEME,
	HTTP_SLASHES,
	HTTP_AUTHORITY,
	HTTP_LINE,
	HTTP_FIELD,
	HTTP_HOST,
	HTTP_HOST_END,
	HTTP_NO_BODY,
	HTTP_VALUE,
};

enum name_part {
	PART_HOST,
	PART_BRACKETS,
	PART_CLOSED,
	PART_PORT,
};

struct first_bytes {
	/* The caller sets these three, and zeroes the rest. A CONNECT changes them. */
	__u16 port;
	bool may_be_nameless;
	bool to_proxy;

	bool in_tunnel;
	bool named; /* `name` is complete, and has been handed to the caller */
	__u8 stage;
	__u32 seen;
	__u32 count;  /* bytes of the current field */
	__u64 recent; /* its last eight */

	struct {
		__u32 message_left;
		__u32 skip;
		__u16 record_left;
		__u16 sni_left;
		__u8 header_seen;
		bool has_sni;
	} tls;
	struct request_head {
		bool is_connect;
		bool odd_method; /* not all capitals */
		bool has_path;
		bool has_authority;
		bool odd_target;
		bool has_version;
		bool has_host;
		bool after_return;
	} http;

	__u32 name_size;
	__u32 name_port;
	__u8 name_part;
	bool name_has_letter;
	char name[HOST_NAME_SIZE];
};

INLINE bool is_digit(__u8 byte)
{
	return (__u8)(byte - '0') < 10;
}

INLINE __u8 lower_case(__u8 byte)
{
	return (__u8)(byte - 'A') < 26 ? byte | 0x20 : byte;
}

INLINE bool is_letter(__u8 byte)
{
	return (__u8)((byte | 0x20) - 'a') < 26;
}

INLINE bool is_name_byte(__u8 byte)
{
	return is_letter(byte) || is_digit(byte) || byte == '.' || byte == '-' || byte == '_';
}

INLINE void enter_stage(struct first_bytes *parser, enum stage stage)
{
	parser->stage = stage;
	parser->count = 0;
	parser->recent = 0;
}

INLINE void remember(struct first_bytes *parser, __u8 byte)
{
	parser->recent = parser->recent << 8 | byte;
	parser->count++;
}

INLINE void name_begin(struct first_bytes *parser)
{
	parser->named = false;
	parser->name_size = 0;
	parser->name_port = 0;
	parser->name_part = PART_HOST;
	parser->name_has_letter = false;
}

INLINE char *name_at(struct first_bytes *parser, __u64 index)
{
	/* Keeps the compiler from dropping a mask that the verifier needs. */
	__asm__ volatile("" : "+r"(index));
	return &parser->name[index % HOST_NAME_SIZE];
}

INLINE bool name_append(struct first_bytes *parser, __u8 byte)
{
	if (parser->name_size >= HOST_NAME_LIMIT)
		return false;
	*name_at(parser, parser->name_size++) = (char)lower_case(byte);
	return true;
}

/* One byte of a plain name, as in a hello. */
INLINE bool name_take(struct first_bytes *parser, __u8 byte)
{
	if (!is_digit(byte) && byte != '.')
		parser->name_has_letter = true;
	return is_name_byte(byte) && name_append(parser, byte);
}

/* One byte of "host", "host:port" or "[address]:port". */
INLINE bool authority_take(struct first_bytes *parser, __u8 byte)
{
	if (parser->name_part == PART_PORT) {
		parser->name_port = parser->name_port * 10 + byte - '0';
		return is_digit(byte) && parser->name_port <= 0xffff;
	}
	if (parser->name_part == PART_BRACKETS) {
		if (byte != ']')
			return (is_name_byte(byte) || byte == ':') && name_append(parser, byte);
		parser->name_part = PART_CLOSED;
		return true;
	}
	if (byte == ':' || (byte == '[' && !parser->name_size)) {
		parser->name_part = byte == ':' ? PART_PORT : PART_BRACKETS;
		return true;
	}
	return parser->name_part == PART_HOST && name_take(parser, byte);
}

INLINE void name_end(struct first_bytes *parser)
{
	if (parser->name_size && *name_at(parser, parser->name_size - 1) == '.')
		parser->name_size--;
	*name_at(parser, parser->name_size) = '\0';
}

INLINE bool name_is_localhost(const struct first_bytes *parser)
{
	const char localhost[] = "localhost";
	__u8 difference = 0;

	for (unsigned i = 0; i < sizeof(localhost); i++)
		difference |= parser->name[i] ^ localhost[i];
	return !difference;
}

INLINE enum finding no_name_found(const struct first_bytes *parser)
{
	return parser->may_be_nameless ? FOUND_NOTHING : FOUND_NO_NAME;
}

/* An address picks no tenant of a server, so it counts as no name at all. */
INLINE enum finding name_found(struct first_bytes *parser)
{
	name_end(parser);
	if (!parser->name_has_letter || name_is_localhost(parser))
		return no_name_found(parser);
	parser->named = true;
	return FOUND_NAME;
}
