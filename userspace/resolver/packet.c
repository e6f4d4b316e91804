#include "resolver/packet.h"

#include <ldns/ldns.h>
#include <sys/param.h>

#include "base/cleanup.h"

enum {
	PLAIN_UDP_SIZE = 512,
	EDNS_UDP_SIZE = 1232,
	NEGATIVE_LIFETIME = 1,
};

static void packet_release(ldns_pkt **packet)
{
	ldns_pkt_free(*packet);
}
#define AUTO_PACKET __attribute__((cleanup(packet_release))) ldns_pkt

static ldns_pkt *parse(const uint8_t *bytes, size_t size)
{
	ldns_pkt *packet = NULL;

	return bytes && ldns_wire2pkt(&packet, bytes, size) == LDNS_STATUS_OK ? packet : NULL;
}

static const ldns_rr *question_of(const ldns_pkt *packet)
{
	const ldns_rr_list *questions = ldns_pkt_question(packet);

	return ldns_rr_list_rr_count(questions) == 1 ? ldns_rr_list_rr(questions, 0) : NULL;
}

static ldns_pkt_rcode check_query(const ldns_pkt *query)
{
	const ldns_rr *question = question_of(query);

	if (!question)
		return LDNS_RCODE_FORMERR;
	if (ldns_pkt_get_opcode(query) != LDNS_PACKET_QUERY ||
	    ldns_rr_get_class(question) != LDNS_RR_CLASS_IN ||
	    ldns_rr_get_type(question) == LDNS_RR_TYPE_AXFR ||
	    ldns_rr_get_type(question) == LDNS_RR_TYPE_IXFR)
		return LDNS_RCODE_NOTIMPL;
	return LDNS_RCODE_NOERROR;
}

static void add_record(ldns_pkt *packet, ldns_pkt_section section, const ldns_rr *record)
{
	ldns_rr *copy = ldns_rr_clone(record);

	if (!copy || !ldns_pkt_push_rr(packet, section, copy))
		abort(); /* out of memory; the daemon starts another resolver */
}

static ldns_pkt *empty_reply(const ldns_pkt *query, ldns_pkt_rcode code)
{
	ldns_pkt *reply = ldns_pkt_new();

	if (!reply)
		abort();
	ldns_pkt_set_id(reply, ldns_pkt_id(query));
	ldns_pkt_set_opcode(reply, ldns_pkt_get_opcode(query));
	ldns_pkt_set_rd(reply, ldns_pkt_rd(query));
	ldns_pkt_set_qr(reply, true);
	ldns_pkt_set_ra(reply, true);
	ldns_pkt_set_rcode(reply, code);
	if (ldns_pkt_edns(query))
		ldns_pkt_set_edns_udp_size(reply, EDNS_UDP_SIZE);
	if (question_of(query))
		add_record(reply, LDNS_SECTION_QUESTION, question_of(query));
	return reply;
}

static bool write_packet(const ldns_pkt *reply, size_t limit, struct dns_message *response)
{
	AUTO_FREE uint8_t *bytes = NULL;
	size_t size = 0;

	if (ldns_pkt2wire(&bytes, reply, &size) != LDNS_STATUS_OK || size > limit)
		return false;
	memcpy(response->packet, bytes, size);
	response->size = size;
	return true;
}

static void write_code(const ldns_pkt *query, ldns_pkt_rcode code, struct dns_message *response)
{
	AUTO_PACKET *reply = empty_reply(query, code);

	(void)write_packet(reply, MAX_REPLY_SIZE, response);
}

static void write_question(const ldns_rr *question, struct dns_message *response)
{
	AUTO_FREE char *name = ldns_rdf2str(ldns_rr_owner(question));

	if (!name)
		abort();
	size_t length = strlen(name);
	if (length > 1)
		length--; /* the final dot */
	for (size_t i = 0; i < length && i < HOST_NAME_SIZE - 1; i++)
		response->name[i] = (char)lower_case(name[i]);
	response->kind = MESSAGE_QUESTION;
	response->type = ldns_rr_get_type(question);
}

static bool is_address_record(const ldns_rr *record)
{
	return ldns_rr_get_type(record) == LDNS_RR_TYPE_A ||
	       ldns_rr_get_type(record) == LDNS_RR_TYPE_AAAA;
}

static bool read_address(const ldns_rr *record, union address *address)
{
	size_t size = ldns_rr_get_type(record) == LDNS_RR_TYPE_A ? 4 : 16;
	const ldns_rdf *data = ldns_rr_rdf(record, 0);

	if (!data || ldns_rdf_size(data) != size)
		return false;
	*address = ADDRESS_V4(0);
	memcpy(address->bytes + sizeof(*address) - size, ldns_rdf_data(data), size);
	return true;
}

static bool has_address(const struct dns_message *message, const union address *address)
{
	for (size_t i = 0; i < message->address_count; i++)
		if (address_equals(&message->addresses[i], address))
			return true;
	return false;
}

/* Every address in the reply is also in the response's list. `filter` may narrow them. */
static void copy_answers(const ldns_pkt *from, const struct dns_message *filter, ldns_pkt *reply,
			 struct dns_message *response)
{
	const ldns_rr_list *answers = ldns_pkt_answer(from);

	response->lifetime = ldns_rr_list_rr_count(answers) ? UINT32_MAX : NEGATIVE_LIFETIME;
	for (size_t i = 0; i < ldns_rr_list_rr_count(answers); i++) {
		const ldns_rr *record = ldns_rr_list_rr(answers, i);
		union address address;

		if (is_address_record(record)) {
			if (!read_address(record, &address) ||
			    response->address_count == MAX_ADDRESSES ||
			    (filter && !has_address(filter, &address)))
				continue;
			response->addresses[response->address_count++] = address;
		}
		response->lifetime = MIN(response->lifetime, ldns_rr_ttl(record));
		add_record(reply, LDNS_SECTION_ANSWER, record);
	}
}

static void write_filtered(const ldns_pkt *from, const struct dns_message *filter,
			   struct dns_message *response)
{
	AUTO_PACKET *reply = empty_reply(from, ldns_pkt_get_rcode(from));

	copy_answers(from, filter, reply, response);
	(void)write_packet(reply, MAX_REPLY_SIZE, response);
}

static void write_loopback(const ldns_pkt *query, struct dns_message *response)
{
	AUTO_PACKET *reply = empty_reply(query, LDNS_RCODE_NOERROR);
	const ldns_rr *question = question_of(query);

	if (is_address_record(question)) {
		bool is_v4 = ldns_rr_get_type(question) == LDNS_RR_TYPE_A;
		ldns_rdf *data = is_v4 ? ldns_rdf_new_frm_str(LDNS_RDF_TYPE_A, "127.0.0.1")
				       : ldns_rdf_new_frm_str(LDNS_RDF_TYPE_AAAA, "::1");

		add_record(reply, LDNS_SECTION_ANSWER, question);
		ldns_rr *answer = ldns_rr_list_rr(ldns_pkt_answer(reply), 0);
		ldns_rr_set_question(answer, false);
		if (!data || !ldns_rr_push_rdf(answer, data))
			abort();
		response->addresses[response->address_count++] = is_v4 ? LOOPBACK_V4 : LOOPBACK_V6;
	}
	(void)write_packet(reply, MAX_REPLY_SIZE, response);
}

void packet_respond(const struct dns_message *request, struct dns_message *response)
{
	AUTO_PACKET *packet = parse(request->packet, request->size);

	message_begin(response, MESSAGE_REPLY, request->ticket);
	if (!packet || ldns_pkt_qr(packet) != (request->kind == MESSAGE_FILTER))
		return;
	if (check_query(packet) != LDNS_RCODE_NOERROR)
		write_code(packet, check_query(packet), response);
	else if (request->kind == MESSAGE_FILTER)
		write_filtered(packet, request, response);
	else if (request->kind == MESSAGE_ANSWER_LOOPBACK)
		write_loopback(packet, response);
	/* Any other code would stop a client before it has tried all its search domains. */
	else if (request->kind == MESSAGE_REFUSE)
		write_code(packet, LDNS_RCODE_NXDOMAIN, response);
	else
		write_question(question_of(packet), response);
}

static size_t reply_limit(const struct dns_message *request, const ldns_pkt *query)
{
	if (request->over_tcp)
		return MAX_REPLY_SIZE;
	return MIN(MAX(ldns_pkt_edns_udp_size(query), PLAIN_UDP_SIZE), MAX_REPLY_SIZE);
}

void packet_relay(const struct dns_message *request, const uint8_t *upstream, size_t size,
		  struct dns_message *response)
{
	AUTO_PACKET *query = parse(request->packet, request->size);
	AUTO_PACKET *answer = parse(upstream, size);

	message_begin(response, MESSAGE_REPLY, request->ticket);
	if (!query)
		return;
	if (!answer) {
		write_code(query, LDNS_RCODE_SERVFAIL, response);
		return;
	}
	AUTO_PACKET *reply = empty_reply(query, ldns_pkt_get_rcode(answer));
	copy_answers(answer, NULL, reply, response);
	if (write_packet(reply, reply_limit(request, query), response))
		return;

	AUTO_PACKET *cut =
		empty_reply(query, request->over_tcp ? LDNS_RCODE_SERVFAIL : LDNS_RCODE_NOERROR);
	message_begin(response, MESSAGE_REPLY, request->ticket);
	ldns_pkt_set_tc(cut, !request->over_tcp);
	(void)write_packet(cut, MAX_REPLY_SIZE, response);
}
