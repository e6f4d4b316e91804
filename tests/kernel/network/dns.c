#include <stdbool.h>

#include <ldns/ldns.h>
#include <netdb.h>
#undef INLINE /* ldns has one of its own */

#include "base/cleanup.h"
#include "base/file.h"
#include "network_records.h"
#include "probes.h"

enum way {
	CONNECTED,
	UNCONNECTED,
	OVER_TCP,
	WITH_EDNS,
};

static void make_query(const struct target *target, enum way way, struct buffer *out)
{
	AUTO_FREE uint8_t *wire = NULL;
	ldns_pkt *query = NULL;
	size_t size = 0;

	if (ldns_pkt_query_new_frm_str(&query, target->host, target->number, LDNS_RR_CLASS_IN,
				       LDNS_RD))
		abort();
	ldns_pkt_set_random_id(query);
	if (way == WITH_EDNS)
		ldns_pkt_set_edns_udp_size(query, 4096);
	ldns_pkt2wire(&wire, query, &size);
	ldns_pkt_free(query);
	if (way == OVER_TCP)
		put_number(out, size, 2);
	buffer_append(out, wire, size);
}

/* Returns the number of records of the type that was asked for, or a negative errno. */
static int read_reply(const uint8_t *wire, size_t size, ldns_rr_type type)
{
	ldns_pkt *reply = NULL;
	int count = 0;

	if (ldns_wire2pkt(&reply, wire, size))
		return -EBADMSG;
	for (size_t i = 0; i < ldns_pkt_ancount(reply); i++)
		count += ldns_rr_get_type(ldns_rr_list_rr(ldns_pkt_answer(reply), i)) == type;
	if (ldns_pkt_get_rcode(reply) != LDNS_RCODE_NOERROR)
		count = ldns_pkt_get_rcode(reply) == LDNS_RCODE_NXDOMAIN ? -ENOENT : -EPROTO;
	if (ldns_pkt_tc(reply))
		count = -EMSGSIZE;
	ldns_pkt_free(reply);
	return count ?: -ENODATA;
}

static int ask(const struct target *target, enum way way)
{
	union socket_address server = name_of(target->server ?: DNS_V4, DNS_PORT), from = {0};
	socklen_t size = socket_address_size(&server), from_size = sizeof(from);
	AUTO_CLOSE int fd =
		patient_socket(server.any.sa_family, way == OVER_TCP ? SOCK_STREAM : SOCK_DGRAM);
	size_t prefix = way == OVER_TCP ? 2 : 0;
	AUTO_BUFFER query = {0};
	uint8_t reply[8192];

	make_query(target, way, &query);
	if (way != UNCONNECTED &&
	    (connect(fd, &server.any, size) || getpeername(fd, &from.any, &from_size)))
		return -errno;
	if (sendto(fd, query.data, query.size, 0, way == UNCONNECTED ? &server.any : NULL,
		   way == UNCONNECTED ? size : 0) < 0)
		return -errno;
	ssize_t got = recvfrom(fd, reply, sizeof(reply), 0, &from.any, &from_size);
	if (got < 0)
		return -errno;
	/* The reply must seem to come from the server that was asked, and carry the query's id. */
	if (memcmp(&from, &server, size) != 0 ||
	    memcmp(reply + prefix, query.data + prefix, 2) != 0)
		return -EBADMSG;
	return read_reply(reply + prefix, got - prefix, target->number);
}

static int as_errno(int result)
{
	return result < 0 ? -result : 0;
}

int dns_udp(const struct target *target)
{
	return as_errno(ask(target, CONNECTED));
}

int dns_unconnected(const struct target *target)
{
	return as_errno(ask(target, UNCONNECTED));
}

int dns_tcp(const struct target *target)
{
	return as_errno(ask(target, OVER_TCP));
}

int dns_edns(const struct target *target)
{
	return as_errno(ask(target, WITH_EDNS));
}

/* Succeeds if there is exactly one record. */
int dns_count(const struct target *target)
{
	return ask(target, CONNECTED) == 1 ? 0 : ERANGE;
}

/* Does not wait for replies, and stops at the first query that cannot be sent. */
int dns_flood(const struct target *target)
{
	AUTO_CLOSE int fd = connected(DNS_V4, DNS_PORT, SOCK_DGRAM);
	AUTO_BUFFER query = {0};

	make_query(target, CONNECTED, &query);
	for (int i = 0; i < 100 * QUERY_BURST; i++)
		if (send(fd, query.data, query.size, 0) < 0)
			return errno;
	return 0;
}

int system_lookup(const struct target *target)
{
	struct addrinfo *found = NULL;
	int status = getaddrinfo(target->host, "443", NULL, &found);

	freeaddrinfo(found);
	return status == EAI_NONAME ? ENOENT : status ? EPROTO : 0;
}

int upstream_heard(const struct target *target)
{
	AUTO_BUFFER log = {0};

	if (file_read("/run/mock-network/dns.log", 1 << 20, &log))
		return EIO;
	return strcasestr(log.data, target->host) ? 0 : ENOENT;
}
