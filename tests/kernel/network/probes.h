/* Each probe tries one route to a target, and returns 0 or an errno. */
#pragma once

#include "resolver/addresses.h"
#include "support/openings.h"

#define SHARED_V4 "198.51.100.10"
#define SHARED_V6 "2001:db8:7::10"
#define INTERNAL_V4 "198.51.100.11"
#define LISTED_V4 "198.51.100.12"
#define LISTED_V6 "2001:db8:7::12"
#define PORTED_V4 "198.51.100.13"
#define DNS_V4 "198.51.100.53"
#define PROXY_V4 DNS_V4
#define UNLISTED_V4 "198.51.100.66"
#define UNLISTED_V6 "2001:db8:7::66"
#define ECHO_PORT 7

struct target {
	const char *host;   /* an address, or a name to look up */
	int number;         /* a port, a record type or a protocol */
	const char *server; /* for DNS; the default is the one in resolv.conf */
	int family, type;
};

typedef int probe(const struct target *target);

/* "::ffff:a.b.c.d" stays an IPv6 name. */
union socket_address name_of(const char *address, int port);
/* Its operations time out. */
int patient_socket(int family, int type);
/* Returns a socket, or a negative errno. */
int connected(const char *address, int port, int type);
int expect_echo(int fd, const void *bytes, size_t size);
/* Sends the bytes before `split` in a packet of their own. */
int send_opening(const struct opening *opening, size_t split);

probe create, tcp, udp, udp_connected, udp_unspecified, udp_batch, fast_open, deferred_fast_open,
	through_ring, inherited_send, inherited_reconnect, routing_header, ip_options, own_tcp,
	own_udp, own_in_new_namespace, reused_socket, urgent_byte, every_split, bulk;
/* ENOENT for a name that does not exist, ENODATA for no records, EMSGSIZE if cut short. */
probe dns_udp, dns_unconnected, dns_tcp, dns_edns, dns_count, dns_flood, system_lookup,
	upstream_heard;
