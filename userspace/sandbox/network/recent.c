/* A sandbox's last few replies, which are repeated, and its last few refusals, which are not. */
#include <sys/param.h>

#include "base/text.h"
#include "resolver/name_files.h"
#include "sandbox/network/private.h"

#define ID_SIZE 2
#define MAX_CACHED_SIZE 1232
#define MAX_CACHED_SECONDS 5
#define SAME_LOOKUP_NS NS_PER_SECOND

bool cache_reply_to(struct network_member *member, const struct dns_client *client,
		    const uint8_t *query, size_t size)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	for (struct cached_reply *at = member->cache; at < member->cache + CACHED_REPLIES; at++) {
		if (at->expires <= now || at->query_size != size ||
		    memcmp(at->bytes + ID_SIZE, query + ID_SIZE, size - ID_SIZE) != 0)
			continue;
		/* This cost next to nothing, so it does not count against the rate. */
		__atomic_fetch_sub(&member_network_slot(member)->due, QUERY_INTERVAL_NS,
				   __ATOMIC_RELAXED);
		dns_client_reply(client, memcpy(at->bytes + size, query, ID_SIZE), at->reply_size);
		return true;
	}
	return false;
}

void cache_add(const struct lookup *lookup, const struct dns_message *reply)
{
	struct network_member *member = lookup->member;

	if (lookup->client.stream || !reply->lifetime || reply->size < ID_SIZE ||
	    reply->size > MAX_CACHED_SIZE)
		return;

	struct cached_reply *entry = &member->cache[member->next_cached++ % CACHED_REPLIES];
	entry->bytes = xrealloc(entry->bytes, lookup->size + reply->size, 1);
	memcpy(mempcpy(entry->bytes, lookup->query, lookup->size), reply->packet, reply->size);
	entry->query_size = lookup->size;
	entry->reply_size = reply->size;
	entry->expires = clock_ns(CLOCK_MONOTONIC) +
			 MIN(reply->lifetime, MAX_CACHED_SECONDS) * NS_PER_SECOND;
}

void cache_clear(struct network_member *member)
{
	for (size_t i = 0; i < CACHED_REPLIES; i++)
		free(EXCHANGE(member->cache[i], (struct cached_reply){0}).bytes);
}

static bool was_just_refused(const struct lookup *lookup, const char *name)
{
	const struct refusal *refusals = lookup->member->refusals;
	uint64_t now = clock_ns(CLOCK_BOOTTIME);

	for (const struct refusal *at = refusals; at < refusals + RECENT_REFUSALS; at++)
		if (at->name && at->pid == lookup->client.actor.pid &&
		    now - at->time < SAME_LOOKUP_NS && equals(at->name, name))
			return true;
	return false;
}

bool is_search_variant(const struct lookup *lookup)
{
	const struct network_member *member = lookup->member;
	size_t length = strlen(lookup->name);
	AUTO_STRINGS domains = {0};

	if (member->root_fd >= 0)
		search_domains_read(member->root_fd, &domains);
	FOR_EACH(domain, &domains) {
		size_t suffix = strlen(*domain) + 1;

		if (suffix >= length || lookup->name[length - suffix] != '.' ||
		    !equals(lookup->name + length - suffix + 1, *domain))
			continue;
		AUTO_FREE char *base = xstrndup(lookup->name, length - suffix);
		if (was_just_refused(lookup, base))
			return true;
		/* In audit mode the longer name may resolve, and then it is the one in use. */
		if (!member_is_audited(member) && is_plain_name(base) &&
		    name_verdict(member->current.policy, base) == HOST_ALLOWED)
			return true;
	}
	return false;
}

/* A program asks for A and AAAA records, of every server that it knows. That is one refusal. */
void report_lookup(const struct lookup *lookup, enum reason reason, const union address *address)
{
	struct network_member *member = lookup->member;
	struct report report = {.cgroup = member->cgroup,
				.time = clock_ns(CLOCK_BOOTTIME),
				.peer.protocol = lookup->client.stream ? IPPROTO_TCP : IPPROTO_UDP,
				.actor = lookup->client.actor,
				.table = member->current.table,
				.number = lookup->type,
				.operation = OP_RESOLVE,
				.reason = reason,
				.flags = member_is_audited(member) ? REPORT_ALLOWED : 0};

	if (was_just_refused(lookup, lookup->name))
		return;
	struct refusal *entry = &member->refusals[member->next_refusal++ % RECENT_REFUSALS];
	free(entry->name);
	*entry = (struct refusal){xstrdup(lookup->name), report.actor.pid, report.time};
	if (address) {
		memcpy(report.peer.address, address, sizeof(*address));
		report.peer.family = address_is_v4(address) ? AF_INET : AF_INET6;
	}
	member->setup.report(member->setup.owner, &report, lookup->name);
}

void refusals_clear(struct network_member *member)
{
	for (size_t i = 0; i < RECENT_REFUSALS; i++)
		free(MOVE(member->refusals[i].name));
}
