/* The resolver reads a query, the policy judges its name, and addresses are granted before use. */
#include <resolv.h>
#include <string.h>

#include "resolver/name_files.h"
#include "sandbox/network/private.h"

static void lookup_end(struct lookup *lookup)
{
	lookup->member->lookup_count--;
	lookup->member->load->lookups--;
	sd_event_source_disable_unref(lookup->patience);
	dns_client_release(&lookup->client);
	LIST_REMOVE(lookup, link);
	free(lookup->name);
	free(lookup);
}

void lookups_end(struct network_member *member)
{
	LIST_EACH(lookup, &member->lookups, link)
		lookup_end(lookup);
}

/* With no reply, the client asks again. */
static void send_request(struct lookup *lookup, const struct dns_message *message)
{
	const struct network_member *member = lookup->member;
	bool names_servers = message->kind == MESSAGE_LOOK_UP && message->address_count;

	lookup->resolver = names_servers ? member->own_resolver : member->network->resolver;
	int err = resolver_send(lookup->resolver, message);

	lookup->request = message->kind;
	if (err >= 0)
		return;
	if (err != -EAGAIN)
		say("%s", last_error());
	lookup_end(lookup);
}

/* A container that could choose its name server could choose the addresses that it reaches. */
static bool asks_own_servers(const struct network_member *member)
{
	return member->own_resolver && (member_is_audited(member) ||
					policy_denies_write(member->current.policy, _PATH_RESCONF));
}

static void send_query(struct lookup *lookup, enum message_kind kind)
{
	struct dns_message message;

	message_begin(&message, kind, lookup->ticket);
	message.over_tcp = lookup->client.stream != NULL;
	message.type = lookup->type;
	message.size = lookup->size;
	memcpy(message.packet, lookup->query, lookup->size);
	if (lookup->name)
		memccpy(message.name, lookup->name, '\0', HOST_NAME_SIZE - 1);
	if (kind == MESSAGE_LOOK_UP && asks_own_servers(lookup->member))
		message.address_count =
			name_servers_read(lookup->member->root_fd, message.addresses);
	send_request(lookup, &message);
}

void lookup_start(struct network_member *member, const struct dns_client *client,
		  const uint8_t *query, size_t size)
{
	if (member->lookup_count >= QUERY_BURST || member->load->lookups >= MAX_USER_LOOKUPS)
		return;

	struct lookup *lookup = xcalloc(1, sizeof(*lookup) + size);
	lookup->member = member;
	lookup->client = *client;
	lookup->ticket = (uint64_t)++member->network->serial << SLOT_BITS | slot_of(member->cgroup);
	lookup->size = size;
	memcpy(lookup->query, query, size);
	dns_client_hold(client);
	member->lookup_count++;
	member->load->lookups++;
	LIST_INSERT_HEAD(&member->lookups, lookup, link);
	send_query(lookup, MESSAGE_READ);
}

bool is_plain_name(const char *name)
{
	size_t length = 0;

	while (is_name_byte(name[length]))
		length++;
	return length && !name[length] && length < HOST_NAME_LIMIT && name[0] != '.' &&
	       name[length - 1] != '.' && !strstr(name, "..");
}

void lookup_decide(struct lookup *lookup, bool may_wait)
{
	const struct network_member *member = lookup->member;
	bool is_plain = is_plain_name(lookup->name);
	enum host_verdict verdict =
		is_plain ? name_verdict(member->current.policy, lookup->name) : HOST_DENIED;

	lookup->patience = sd_event_source_disable_unref(lookup->patience);
	if (is_plain && is_localhost_name(lookup->name)) {
		send_query(lookup, MESSAGE_ANSWER_LOOPBACK);
		return;
	}
	if (verdict != HOST_ALLOWED && !is_search_variant(lookup)) {
		if (verdict == HOST_UNLISTED && may_wait && approval_await(lookup))
			return;
		report_lookup(lookup, is_plain ? REASON_POLICY : REASON_UNREADABLE_HOST, NULL);
	}
	bool goes_on = verdict == HOST_ALLOWED || (is_plain && member_is_audited(member));
	send_query(lookup, goes_on ? MESSAGE_LOOK_UP : MESSAGE_REFUSE);
}

/* Grants what it can, and leaves in the list only the addresses that the reply may show. */
static int grant_addresses(const struct lookup *lookup, struct dns_message *reply)
{
	struct network_member *member = lookup->member;
	uint32_t kept = 0;

	for (uint32_t i = 0; i < reply->address_count; i++) {
		const union address *address = &reply->addresses[i];
		int granted = grants_add_answer(member, lookup->name, address);

		if (granted < 0)
			return granted;
		/* The sandbox's own listeners need no grant. */
		if (!granted && lookup->request != MESSAGE_ANSWER_LOOPBACK) {
			bool denied = policy_host(member->current.policy,
						  address_name(address).text, 0) == HOST_DENIED;

			report_lookup(lookup, denied ? REASON_POLICY : REASON_LOCAL_ADDRESS,
				      address);
			if (!member_is_audited(member))
				continue;
		}
		reply->addresses[kept++] = *address;
	}
	reply->address_count = kept;
	return 0;
}

static void on_reply(struct lookup *lookup, struct dns_message *reply)
{
	const struct network_member *member = lookup->member;
	uint32_t offered = reply->address_count;

	/* The name may have been withdrawn while upstream was being asked. */
	if (lookup->request == MESSAGE_LOOK_UP && !member_is_audited(member) &&
	    name_verdict(member->current.policy, lookup->name) != HOST_ALLOWED) {
		lookup_decide(lookup, false);
		return;
	}
	if (lookup->request == MESSAGE_LOOK_UP || lookup->request == MESSAGE_ANSWER_LOOPBACK) {
		if (grant_addresses(lookup, reply)) {
			say("%s", last_error());
			reply->size = 0;
		} else if (reply->address_count < offered) {
			reply->kind = MESSAGE_FILTER;
			send_request(lookup, reply);
			return;
		}
		cache_add(lookup, reply);
	}
	if (reply->size)
		dns_client_reply(&lookup->client, reply->packet, reply->size);
	lookup_end(lookup);
}

/* A resolver is heard only on what it has yet to answer. With no message, it has ended. */
static void hear(struct network_member *member, const struct resolver *from,
		 struct dns_message *message)
{
	LIST_EACH(lookup, &member->lookups, link) {
		if (lookup->resolver != from || lookup->patience ||
		    (message && message->ticket != lookup->ticket))
			continue;
		if (!message) {
			lookup_end(lookup);
			continue;
		}
		if (message->kind == MESSAGE_REPLY) {
			on_reply(lookup, message);
		} else if (!lookup->name) {
			lookup->name = xstrdup(message->name);
			lookup->type = message->type;
			lookup_decide(lookup, true);
		}
		return;
	}
}

void lookups_on_message(void *owner, struct dns_message *message)
{
	struct network *network = owner;

	if (!message)
		LIST_EACH(member, &network->members, link)
			hear(member, network->resolver, NULL);
	else if (network->by_slot[message->ticket % SLOT_COUNT])
		hear(network->by_slot[message->ticket % SLOT_COUNT], network->resolver, message);
}

void lookups_on_own_message(void *owner, struct dns_message *message)
{
	struct network_member *member = owner;

	hear(member, member->own_resolver, message);
}
