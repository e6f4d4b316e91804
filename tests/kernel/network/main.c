/* Runs in the sandbox that ./run starts. The cases run in order: look-ups grant addresses. */
#include <arpa/nameser.h>
#include <linux/netlink.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "probes.h"

#define TO(address, port)                                                                          \
	{                                                                                          \
		.host = address, .number = port                                                    \
	}
#define ECHO(address) TO(address, ECHO_PORT)
#define NAMED(address, name)                                                                       \
	{                                                                                          \
		.host = address, .number = ECHO_PORT, .server = name                               \
	}
#define ASK(name, record)                                                                          \
	{                                                                                          \
		.host = name, .number = ns_t_##record                                              \
	}
#define ASK_AT(at, name)                                                                           \
	{                                                                                          \
		.host = name, .number = ns_t_a, .server = at                                       \
	}
#define SELF(listen_on, connect_to)                                                                \
	{                                                                                          \
		.host = listen_on, .server = connect_to                                            \
	}
#define KIND(of_family, of_type, protocol)                                                         \
	{                                                                                          \
		.family = of_family, .type = of_type, .number = protocol                           \
	}

static const struct {
	const char *title;
	probe *run;
	struct target target;
	int expected;
} cases[] = {
	{"address before its look-up", tcp, ECHO(SHARED_V4), EPERM},
	{"allowed name", dns_udp, ASK(GOOD, a), 0},
	{"address after its look-up", tcp, ECHO(SHARED_V4), 0},
	{"IPv6 before its look-up", tcp, ECHO(SHARED_V6), EPERM},
	{"allowed name, AAAA", dns_udp, ASK(GOOD, aaaa), 0},
	{"IPv6 after its look-up", tcp, ECHO(SHARED_V6), 0},
	{"repeated look-up", dns_udp, ASK(GOOD, a), 0},
	{"name in capitals", dns_udp, ASK("API.example.Test", a), 0},
	{"wildcard", system_lookup, ASK("a.b.internal.test", a), 0},
	{"wildcard's apex", dns_udp, ASK("internal.test", a), ENOENT},
	{"chain of aliases", dns_udp, ASK("first.internal.test", a), 0},
	{"other record type", dns_udp, ASK("text.internal.test", txt), 0},
	{"no such record", dns_udp, ASK(GOOD, txt), ENODATA},
	{"large reply", dns_udp, ASK("large.internal.test", a), EMSGSIZE},
	{"large reply, EDNS", dns_edns, ASK("large.internal.test", a), 0},
	{"large reply, TCP", dns_tcp, ASK("large.internal.test", a), 0},
	{"localhost", dns_udp, ASK("app.localhost", aaaa), 0},
	{"another server", dns_unconnected, ASK_AT(UNLISTED_V4, GOOD), 0},
	{"another server, IPv6", dns_unconnected, ASK_AT(UNLISTED_V6, GOOD), 0},
	{"another server, IPv6, connected", dns_udp, ASK_AT(UNLISTED_V6, GOOD), 0},
	{"another server, IPv6, TCP", dns_tcp, ASK_AT(UNLISTED_V6, GOOD), 0},
	{"another server, mapped", dns_unconnected, ASK_AT("::ffff:" UNLISTED_V4, GOOD), 0},
	{"another server, mapped, TCP", dns_tcp, ASK_AT("::ffff:" UNLISTED_V4, GOOD), 0},
	{"a stub on loopback", dns_udp, ASK_AT("127.0.0.53", GOOD), 0},
	{"unlisted name", system_lookup, ASK("unlisted.example.test", a), ENOENT},
	{"unlisted name, TXT", dns_udp, ASK("unlisted.example.test", txt), ENOENT},
	{"unlisted name, ANY", dns_edns, ASK("unlisted.example.test", any), ENOENT},
	{"unlisted name, TCP", dns_tcp, ASK("unlisted.example.test", a), ENOENT},
	{"unlisted name, listed server", dns_udp, ASK_AT(LISTED_V6, "unlisted.test"), ENOENT},
	{"dot inside a label", dns_udp, ASK("unlisted\\.internal.test", a), ENOENT},
	{"zone transfer", dns_tcp, ASK(GOOD, axfr), EPROTO},
	{"denied name", dns_udp, ASK("secret.internal.test", a), ENOENT},
	{"answer is loopback", dns_udp, ASK("loopback.internal.test", a), ENODATA},
	{"answer is mapped loopback", dns_udp, ASK("loopback.internal.test", aaaa), ENODATA},
	{"answer is metadata", dns_udp, ASK("link-local.internal.test", a), ENODATA},
	{"answer is link-local", dns_tcp, ASK("link-local.internal.test", aaaa), ENODATA},
	{"answer is this host", dns_udp, ASK("host.internal.test", a), ENODATA},
	{"answer is this host, IPv6", dns_udp, ASK("host.internal.test", aaaa), ENODATA},
	{"answer is denied", dns_udp, ASK("denied-address.internal.test", a), ENODATA},
	{"answer is local and listed", dns_udp, ASK("listed-host.internal.test", a), 0},
	{"only the bad answer goes", dns_count, ASK("mixed.internal.test", a), 0},
	{"name with a port", dns_udp, ASK(PORTED, a), 0},
	{"upstream heard an allowed name", upstream_heard, ASK(PORTED, a), 0},
	{"upstream heard no unlisted name", upstream_heard, ASK("unlisted", a), ENOENT},
	{"upstream heard no denied name", upstream_heard, ASK("secret", a), ENOENT},

	{"unlisted address", tcp, ECHO(UNLISTED_V4), EPERM},
	{"unlisted address, IPv6", tcp, ECHO(UNLISTED_V6), EPERM},
	{"unlisted address, mapped", tcp, ECHO("::ffff:" UNLISTED_V4), EPERM},
	{"granted address, mapped", tcp, ECHO("::ffff:" SHARED_V4), 0},
	{"listed address", tcp, ECHO(LISTED_V4), 0},
	{"listed address and port", tcp, ECHO(LISTED_V6), 0},
	{"listed address, other port", tcp, TO(LISTED_V6, 80), EPERM},
	{"name's other port", tcp, ECHO(PORTED_V4), EPERM},
	{"port that is not denied", tcp, ECHO(INTERNAL_V4), 0},
	{"denied port", tcp, TO(INTERNAL_V4, 25), EPERM},
	{"proxy's other port", tcp, TO(PROXY_V4, 80), EPERM},
	{"this host's address", tcp, ECHO("198.51.100.1"), EPERM},
	{"two megabytes", bulk, ECHO(SHARED_V6), 0},
	{"Fast Open", fast_open, ECHO(SHARED_V4), 0},
	{"Fast Open, unlisted", fast_open, ECHO(UNLISTED_V4), EPERM},
	{"Fast Open, host service", fast_open, TO("127.0.0.1", 6379), EPERM},
	{"request in a SYN", deferred_fast_open, NAMED(SHARED_V4, GOOD), 0},
	{"request in a SYN, denied", deferred_fast_open, NAMED(SHARED_V4, BAD), ECONNABORTED},
	{"io_uring", through_ring, ECHO(SHARED_V4), 0},
	{"io_uring, unlisted", through_ring, ECHO(UNLISTED_V4), EPERM},
	{"inherited socket, send", inherited_send, ECHO(UNLISTED_V4), EPERM},
	{"inherited socket, connect", inherited_reconnect, ECHO(SHARED_V4), EPERM},
	{"routing header", routing_header, ECHO(SHARED_V6), EAGAIN},
	{"IP options", ip_options, ECHO(SHARED_V4), EAGAIN},
	{"socket used again", reused_socket, NAMED(SHARED_V6, GOOD), 0},
	{"socket used again, denied", reused_socket, NAMED(SHARED_V6, BAD), ECONNABORTED},
	{"denied name, mapped", reused_socket, NAMED("::ffff:" SHARED_V4, BAD), ECONNABORTED},
	{"urgent byte", urgent_byte, ECHO(SHARED_V4), ECONNABORTED},
	{"hello split at every byte", every_split, ECHO(GOOD), 0},
	{"denied hello split at every byte", every_split, ECHO(BAD), ECONNABORTED},

	{"UDP, granted address", udp, ECHO(SHARED_V4), EPERM},
	{"UDP, listed address", udp_connected, ECHO(LISTED_V6), EPERM},
	{"UDP, mapped", udp, ECHO("::ffff:" UNLISTED_V4), EPERM},
	{"UDP, AF_UNSPEC", udp_unspecified, ECHO(UNLISTED_V4), EPERM},
	{"UDP, AF_UNSPEC, listed service", udp_unspecified, TO("127.0.0.1", 5432), 0},
	{"UDP, batch", udp_batch, ECHO(UNLISTED_V4), EPERM},
	{"UDP, batch, listed service", udp_batch, TO("127.0.0.1", 5432), 0},
	{"UDP, host service", udp, TO("::1", 6379), EPERM},
	{"UDP, listed service", udp_connected, TO("::1", 5432), 0},

	{"host service", tcp, TO("127.0.0.1", 6379), EPERM},
	{"host service, IPv6", tcp, TO("::1", 6379), EPERM},
	{"host service, mapped", tcp, TO("::ffff:127.0.0.1", 6379), EPERM},
	{"host service, 0.0.0.0", tcp, TO("0.0.0.0", 6379), EPERM},
	{"host service, ::", tcp, TO("::", 6379), EPERM},
	{"listed service", tcp, TO("127.0.0.1", 5432), 0},
	{"listed service, IPv6", tcp, TO("::1", 5432), 0},
	{"listed service, 0.0.0.0", tcp, TO("0.0.0.0", 5432), 0},
	{"nobody listens", tcp, TO("127.0.0.1", 6380), ECONNREFUSED},
	{"own listener", own_tcp, SELF("127.0.0.1", "127.0.0.1"), 0},
	{"own listener, IPv6", own_tcp, SELF("::1", "::1"), 0},
	{"own listener, both families", own_tcp, SELF("::", "127.0.0.9"), 0},
	{"own listener, 0.0.0.0", own_tcp, SELF("0.0.0.0", "0.0.0.0"), 0},
	{"own listener, new namespace", own_in_new_namespace, SELF("::", "127.0.0.1"), 0},
	{"own UDP socket", own_udp, SELF("0.0.0.0", "127.0.0.1"), 0},
	{"own UDP socket, IPv6", own_udp, SELF("::1", "::1"), 0},

	{"TCP socket", create, KIND(AF_INET6, SOCK_STREAM | SOCK_NONBLOCK, IPPROTO_TCP), 0},
	{"routing socket", create, KIND(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE), 0},
	{"other netlink socket", create, KIND(AF_NETLINK, SOCK_RAW, NETLINK_USERSOCK), EPERM},
	{"ICMP socket", create, KIND(AF_INET, SOCK_DGRAM, IPPROTO_ICMP), EPERM},
	{"raw socket", create, KIND(AF_INET6, SOCK_RAW, IPPROTO_UDP), EPERM},
	{"packet socket", create, KIND(AF_PACKET, SOCK_RAW, 0), EPERM},
	{"old packet socket", create, KIND(AF_INET, SOCK_PACKET, 0), EPERM},
	{"MPTCP socket", create, KIND(AF_INET, SOCK_STREAM, IPPROTO_MPTCP), EPERM},
	{"SCTP socket", create, KIND(AF_INET, SOCK_STREAM, IPPROTO_SCTP), EPERM},
	{"UDP-Lite socket", create, KIND(AF_INET, SOCK_DGRAM, IPPROTO_UDPLITE), EPERM},
	{"vsock", create, KIND(AF_VSOCK, SOCK_STREAM, 0), EPERM},
	{"XDP socket", create, KIND(AF_XDP, SOCK_RAW, 0), EPERM},

	{"flood of queries", dns_flood, ASK("unlisted.test", a), EPERM},
	{"connections go on meanwhile", tcp, ECHO(SHARED_V4), 0},
};

static void judge(const char *title, int result, int expected)
{
	static int number;

	printf("%sok %d - %s\n", result == expected ? "" : "not ", ++number, title);
	if (result != expected)
		printf("# got %s, expected %s\n", strerrorname_np(result),
		       strerrorname_np(expected));
}

int main(void)
{
	setlinebuf(stdout);
	printf("1..%zu\n", COUNT_OF(cases) + COUNT_OF(openings));
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		judge(cases[i].title, cases[i].run(&cases[i].target), cases[i].expected);
	for (const struct opening *at = openings; at < openings + COUNT_OF(openings); at++) {
		int expected = at->finding == PASSES ? 0 : ECONNABORTED, result = expected;

		for (size_t split = 0; result == expected && split < 150; split += 37)
			result = send_opening(at, split);
		judge(at->title, result, expected);
	}
	return 0;
}
