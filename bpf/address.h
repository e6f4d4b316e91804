/* IP addresses, and the kinds that no name leads to. For the kernel and for userspace. */
#pragma once

#include "portable.h"

/* IPv4 is v4-mapped. */
union address {
	__u8 bytes[16];
	__u32 words[4]; /* network byte order */
};

#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#define WORD(value) __builtin_bswap32(value)
#else
#define WORD(value) (value)
#endif

#define ADDRESS_V4(word) ((union address){.words = {0, 0, WORD(0xffff), (word)}})
#define LOOPBACK_V4 ADDRESS_V4(WORD(0x7f000001))
#define LOOPBACK_BROADCAST WORD(0x7fffffff)
#define LOOPBACK_V6 ((union address){.words = {0, 0, 0, WORD(1)}})

INLINE bool address_equals(const union address *a, const union address *b)
{
	return !((a->words[0] ^ b->words[0]) | (a->words[1] ^ b->words[1]) |
		 (a->words[2] ^ b->words[2]) | (a->words[3] ^ b->words[3]));
}

INLINE bool address_is_v4(const union address *address)
{
	return !(address->words[0] | address->words[1] | (address->words[2] ^ WORD(0xffff)));
}

/* The unspecified address counts too, because connecting to it reaches loopback. */
INLINE bool address_is_loopback(const union address *address)
{
	if (address_is_v4(address))
		return address->bytes[12] == 127 || !address->words[3];
	return !(address->words[0] | address->words[1] | address->words[2] |
		 (address->words[3] & ~WORD(1)));
}

INLINE bool v4_is_guarded(__u32 word)
{
	__u32 v4 = WORD(word);

	return v4 >> 24 == 0 || v4 >> 24 == 127 || v4 >> 16 == 0xa9fe /* link-local */ ||
	       v4 >> 29 == 7 /* multicast, reserved, broadcast */ ||
	       v4 == 0x646464c8 /* Alibaba's metadata */ || v4 == 0xa83f8110 /* Azure's */ ||
	       v4 == 0xc00000c0 /* Oracle's */;
}

/* Loopback, link-local, multicast and cloud metadata: open only to a rule with that address. */
INLINE bool address_is_guarded(const union address *address)
{
	__u32 first = WORD(address->words[0]);

	/* These carry an IPv4 address: mapped, compatible and NAT64 at the end, 6to4 further up. */
	if (!address->words[1] && (first == 0 || first == 0x0064ff9b))
		return v4_is_guarded(address->words[3]);
	if (first >> 16 == 0x2002)
		return v4_is_guarded(WORD(first << 16 | WORD(address->words[1]) >> 16));
	return first >> 22 == 0x3fa /* link-local */ || first >> 24 == 0xff /* multicast */ ||
	       first == 0xfd000ec2 /* AWS's metadata */ || first == 0xfd2000ce /* Google's */;
}
