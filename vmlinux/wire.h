/* Part of vmlinux.h: layouts that standards fix, so they need no relocation. */
#pragma once

#define ETH_P_IP 0x0800
#define IPPROTO_HOPOPTS 0
#define IPPROTO_TCP 6
#define IPPROTO_UDP 17

#define PLAIN_IPV4 0x45 /* version 4, with no options */
#define UDP_HEADER_SIZE 8

#define TCP_SYN 0x02
#define TCP_RST 0x04
#define TCP_ACK 0x10
#define TCP_URG 0x20

struct ip_header {
	__u8 version;
	__u8 unused[8];
	__u8 protocol;
	__be16 checksum;
	__be32 source, destination;
};

struct ip6_header {
	__u8 version;
	__u8 unused[5];
	__u8 next;
	__u8 hop_limit;
	__be32 source[4], destination[4];
};

/* A UDP header starts with the same two ports. */
struct tcp_header {
	__be16 source, destination;
	__be32 sequence, acknowledged;
	__u8 size; /* in words, in the upper half */
	__u8 flags;
	__be16 window;
};

/* struct sockaddr_in and struct sockaddr_in6, one over the other. */
struct inet_name {
	__u16 family;
	__be16 port;
	__be32 v4;
	__be32 v6[4];
};
