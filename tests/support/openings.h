/* First bytes of connections and their verdicts, for the native parser and for the kernel. */
#pragma once

#include <string.h>

#include "base/memory.h"
#include "first_bytes_state.h"

/* The tests allow GOOD on every port and PORTED on port 443, and nothing else. */
#define GOOD "api.example.test"
#define PORTED "ported.example.test"
#define BAD "tenant.example.test"

enum destination {
	TO_NAME, /* an address that was granted for GOOD */
	TO_LISTED,
	TO_PROXY,
};

struct hello {
	const char *name, *second_name;
	size_t padding;     /* bytes of an extension before the name, such as a key share */
	size_t record_size; /* 0 for one record */
	bool encrypted;     /* with BAD inside */
	bool present;
};

struct opening {
	const char *title;
	enum destination destination;
	enum finding finding; /* FOUND_NOTHING if it passes, FOUND_NAME if a name is refused */
	const char *text;
	size_t text_size;
	struct hello hello; /* follows the text */
};

#define TEXT(bytes) .text = bytes, .text_size = sizeof(bytes) - 1
#define HELLO(...) .hello = {.present = true, __VA_ARGS__}
#define GET(fields) "GET / HTTP/1.1\r\n" fields "\r\n\r\n"
#define TUNNEL(to) "CONNECT " to " HTTP/1.1\r\nHost: " to "\r\n\r\n"
#define PASSES FOUND_NOTHING

static const struct opening openings[] = {
	{"hello", TO_NAME, PASSES, HELLO(.name = GOOD)},
	{"hello for another tenant", TO_NAME, FOUND_NAME, HELLO(.name = BAD)},
	{"hello in capitals, with a dot", TO_NAME, PASSES, HELLO(.name = "API.Example.TEST.")},
	{"hello with a longer name", TO_NAME, FOUND_NAME, HELLO(.name = GOOD "x")},
	{"hello for another port", TO_NAME, FOUND_NAME, HELLO(.name = PORTED)},
	{"post-quantum hello", TO_NAME, PASSES, HELLO(.name = GOOD, .padding = 2400)},
	{"post-quantum hello, denied", TO_NAME, FOUND_NAME, HELLO(.name = BAD, .padding = 2400)},
	{"hello in tiny records", TO_NAME, PASSES, HELLO(.name = GOOD, .record_size = 1)},
	{"hello in records, denied", TO_NAME, FOUND_NAME, HELLO(.name = BAD, .record_size = 7)},
	{"two names", TO_NAME, FOUND_MALFORMED, HELLO(.name = GOOD, .second_name = GOOD)},
	{"odd byte in a name", TO_NAME, FOUND_MALFORMED, HELLO(.name = GOOD ":7")},
	{"encrypted hello", TO_NAME, PASSES, HELLO(.name = GOOD, .encrypted = true)},
	{"encrypted hello, denied", TO_NAME, FOUND_NAME, HELLO(.name = BAD, .encrypted = true)},
	{"hello with no name", TO_NAME, FOUND_NO_NAME, HELLO()},
	{"hello with no name, listed address", TO_LISTED, PASSES, HELLO()},
	{"denied hello, listed address", TO_LISTED, FOUND_NAME, HELLO(.name = BAD)},
	{"warning before a hello", TO_NAME, FOUND_MALFORMED, TEXT("\25\3\1\0\2\1\132"),
	 HELLO(.name = BAD)},
	{"empty record before a hello", TO_NAME, FOUND_MALFORMED, TEXT("\26\3\1\0\0"),
	 HELLO(.name = BAD)},
	{"SSL 2 hello", TO_NAME, FOUND_NO_NAME, TEXT("\200\56\1\3\1\0\25")},

	{"request", TO_NAME, PASSES, TEXT(GET("Accept: */*\r\nhOST:  " GOOD ":7 "))},
	{"request for another tenant", TO_NAME, FOUND_NAME, TEXT(GET("Host: " BAD))},
	{"port in Host", TO_NAME, FOUND_NAME, TEXT(GET("Host: " PORTED ":443"))},
	{"similar field", TO_NAME, FOUND_NO_NAME, TEXT(GET("X-Host: " GOOD))},
	{"two Host fields", TO_NAME, FOUND_MALFORMED, TEXT(GET("Host: " GOOD "\r\nHost: " BAD))},
	{"two names in Host", TO_NAME, FOUND_MALFORMED, TEXT(GET("Host: " GOOD " " BAD))},
	{"folded field", TO_NAME, FOUND_MALFORMED, TEXT(GET("Host: " GOOD "\r\n .x"))},
	{"bare return", TO_NAME, FOUND_MALFORMED, TEXT(GET("A: b\rHost: " BAD "\r\nHost: " GOOD))},
	{"blank before the colon", TO_NAME, FOUND_MALFORMED, TEXT(GET("Host : " BAD))},
	{"leading blank lines", TO_NAME, FOUND_NAME, TEXT("\r\n\n" GET("Host: " BAD))},
	{"bare line feeds", TO_NAME, PASSES, TEXT("GET / HTTP/1.0\nHost: " GOOD "\n\n")},
	{"odd method and blanks", TO_NAME, FOUND_NAME, TEXT("x1\t /a b  http/1.1\nHost:" BAD "\n")},
	{"absolute target", TO_NAME, PASSES, TEXT("GET http://" GOOD "/a HTTP/1.0\r\n\r\n")},
	{"absolute target, denied", TO_NAME, FOUND_NAME,
	 TEXT("GET http://" BAD "/ HTTP/1.1\r\nHost: " GOOD "\r\n\r\n")},
	{"user in the target", TO_NAME, FOUND_MALFORMED,
	 TEXT("GET http://" GOOD "@" BAD "/ HTTP/1.1\r\n")},
	{"address in Host", TO_NAME, FOUND_NO_NAME, TEXT(GET("Host: 198.51.100.12"))},
	{"address in Host, listed", TO_LISTED, PASSES, TEXT(GET("Host: [2001:db8:7::12]:7"))},
	{"HTTP/0.9", TO_NAME, FOUND_NO_NAME, TEXT("GET /\r\n")},
	{"HTTP/2 in the clear", TO_NAME, FOUND_NO_NAME, TEXT("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")},
	{"body", TO_NAME, PASSES, TEXT("POST / HTTP/1.1\r\nHost: " GOOD "\r\n\r\nHost: " BAD "\n")},

	{"SSH", TO_NAME, PASSES, TEXT("SSH-2.0-OpenSSH_9.2p1 Debian-2\r\n\0\0\5\334")},
	{"PostgreSQL", TO_NAME, PASSES, TEXT("\0\0\0\10\4\322\26\57")},
	{"Redis", TO_NAME, PASSES, TEXT("GET key\r\n\1")},
	{"NATS", TO_NAME, PASSES, TEXT("CONNECT {\"verbose\":false}\r\n\1")},
	{"a length that looks like TLS", TO_NAME, PASSES, TEXT("\26\1\0\0\7\0\0\0")},

	{"tunnel", TO_PROXY, PASSES, TEXT(TUNNEL(PORTED ":443")), HELLO(.name = PORTED)},
	{"tunnel for SSH", TO_PROXY, PASSES, TEXT(TUNNEL(GOOD ":22") "SSH-2.0-x\r\n")},
	{"tunnel, denied", TO_PROXY, FOUND_NAME, TEXT(TUNNEL(BAD ":443"))},
	{"tunnel to another port", TO_PROXY, FOUND_NAME, TEXT(TUNNEL(PORTED ":4430"))},
	{"tunnel to an address", TO_PROXY, FOUND_NAME, TEXT(TUNNEL("198.51.100.66:443"))},
	{"denied hello in a tunnel", TO_PROXY, FOUND_NAME, TEXT(TUNNEL(GOOD ":443")),
	 HELLO(.name = BAD)},
	{"second try, as after 407", TO_PROXY, PASSES,
	 TEXT(TUNNEL(GOOD ":443") TUNNEL(GOOD ":443")), HELLO(.name = GOOD)},
	{"second try, denied", TO_PROXY, FOUND_NAME, TEXT(TUNNEL(GOOD ":443") TUNNEL(BAD ":443"))},
	{"plain request after 407", TO_PROXY, FOUND_NO_TUNNEL,
	 TEXT(TUNNEL(GOOD ":80") "GET http://" GOOD "/ HTTP/1.1\r\n")},
	{"tunnel with a body", TO_PROXY, FOUND_MALFORMED,
	 TEXT("CONNECT " GOOD ":443 HTTP/1.1\r\nContent-Length: 1\r\n\r\n\1")},
	{"plain request to a proxy", TO_PROXY, FOUND_NO_TUNNEL,
	 TEXT("GET http://" GOOD "/ HTTP/1.1\r\n")},
	{"SOCKS", TO_PROXY, FOUND_NO_TUNNEL, TEXT("\5\1\0")},
	{"tunnel through an allowed host", TO_NAME, FOUND_NAME, TEXT(TUNNEL(BAD ":443"))},
};

static inline void put_number(struct buffer *out, size_t number, int size)
{
	while (size--)
		buffer_append(out, &(__u8){number >> 8 * size}, 1);
}

static inline void put_name(struct buffer *out, size_t type, const char *name)
{
	put_number(out, type, 2);
	put_number(out, strlen(name) + 5, 2);
	put_number(out, strlen(name) + 3, 2);
	put_number(out, strlen(name), 3);
	buffer_append(out, name, strlen(name));
}

static inline void put_zeros(struct buffer *out, size_t count)
{
	while (count--)
		put_number(out, 0, 1);
}

static inline void put_hello(struct buffer *out, const struct hello *hello)
{
	static const char after_random[] = "\0\0\2\23\1\1\0"; /* session, ciphers, compression */
	AUTO_BUFFER extensions = {0};
	AUTO_BUFFER message = {0};

	put_number(&extensions, 51, 2);
	put_number(&extensions, hello->padding, 2);
	put_zeros(&extensions, hello->padding);
	if (hello->name)
		put_name(&extensions, 0, hello->name);
	if (hello->second_name)
		put_name(&extensions, 0, hello->second_name);
	if (hello->encrypted)
		put_name(&extensions, 0xfe0d, BAD);

	put_number(&message, 1, 1);
	put_number(&message, 34 + sizeof(after_random) + 1 + extensions.size, 3);
	put_number(&message, 0x0303, 2);
	put_zeros(&message, 32);
	buffer_append(&message, after_random, sizeof(after_random) - 1);
	put_number(&message, extensions.size, 2);
	buffer_append(&message, extensions.data, extensions.size);

	for (size_t at = 0, size = hello->record_size ?: message.size; at < message.size;
	     at += size) {
		size = size < message.size - at ? size : message.size - at;
		put_number(out, 0x160301, 3);
		put_number(out, size, 2);
		buffer_append(out, message.data + at, size);
	}
}

static inline void put_opening(struct buffer *out, const struct opening *opening)
{
	buffer_append(out, opening->text, opening->text_size);
	if (opening->hello.present)
		put_hello(out, &opening->hello);
}
