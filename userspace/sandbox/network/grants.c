/* A sandbox's grants follow from its policy and from the answers that it has been given. */
#include <netdb.h>

#include "base/text.h"
#include "resolver/name_files.h"
#include "sandbox/network/private.h"

/* Index 0 gives port 0, which stands for all that no rule names. Returns -1 after the last. */
static int port_at(const struct policy *policy, size_t index)
{
	const uint16_t *ports;
	uint16_t proxy_port;
	size_t count = policy_ports(policy, &ports);

	if (index <= count)
		return index ? ports[index - 1] : 0;
	return index == count + 1 && policy_proxy(policy, &proxy_port) ? proxy_port : -1;
}

static bool is_proxy(const struct policy *policy, const char *host, uint16_t port)
{
	uint16_t proxy_port;
	const char *proxy = policy_proxy(policy, &proxy_port);

	return proxy && port == proxy_port && equals(proxy, host);
}

static bool allows(const struct policy *policy, const char *host, uint16_t port)
{
	return policy_host(policy, host, port) == HOST_ALLOWED;
}

static bool allows_client(const struct policy *policy, const char *host, uint16_t port)
{
	return policy_client_host(policy, host, port) == HOST_ALLOWED;
}

enum host_verdict name_verdict(const struct policy *policy, const char *name)
{
	int port;

	for (size_t i = 0; (port = port_at(policy, i)) >= 0; i++)
		if (allows(policy, name, port) || allows_client(policy, name, port) ||
		    is_proxy(policy, name, port))
			return HOST_ALLOWED;
	return policy_host(policy, name, 0);
}

/* What rules give to a host that they name directly: an address, or localhost. */
static uint32_t direct_flags(const struct policy *policy, const char *host, uint16_t port)
{
	if (is_proxy(policy, host, port))
		return GRANT_CONNECT | GRANT_LOCAL | GRANT_PROXY;
	return policy_lists(policy, host, port) ? GRANT_CONNECT | GRANT_LOCAL | GRANT_NAMELESS : 0;
}

static uint32_t answer_flags(const struct network_member *member, const struct policy *policy,
			     const struct answer *answer, uint16_t port)
{
	if (is_proxy(policy, answer->name, port))
		return GRANT_CONNECT | GRANT_LOCAL | GRANT_PROXY;
	if (is_localhost_name(answer->name) && address_is_loopback(&answer->address))
		return policy_lists(policy, answer->name, port) ? GRANT_CONNECT | GRANT_LOCAL : 0;
	if (answer->is_local || address_is_guarded(&answer->address))
		return 0;
	if (allows(policy, answer->name, port))
		return GRANT_CONNECT;
	/* The look-up has been recorded, with the name. The bare address would add nothing. */
	return member_is_audited(member) && name_verdict(policy, answer->name) != HOST_ALLOWED
		       ? GRANT_CONNECT
		       : 0;
}

static uint32_t common_flags(const struct network_member *member, const struct policy *policy,
			     const union address *address, uint16_t port)
{
	struct address_name host = address_name(address);

	if (policy_host(policy, host.text, port) == HOST_DENIED)
		return GRANT_DENIED;

	uint32_t flags = direct_flags(policy, host.text, port);
	if (address_equals(address, &LOOPBACK_V4) || address_equals(address, &LOOPBACK_V6))
		flags |= direct_flags(policy, "localhost", port);
	FOR_EACH(answer, &member->answers)
		if (address_equals(&answer->address, address) &&
		    (!flags || is_proxy(policy, answer->name, port) ||
		     is_localhost_name(answer->name)))
			flags |= answer_flags(member, policy, answer, port);
	return flags;
}

static uint32_t client_flags(const struct network_member *member, const struct policy *policy,
			     const union address *address, uint16_t port)
{
	struct address_name host = address_name(address);
	bool is_localhost =
		address_equals(address, &LOOPBACK_V4) || address_equals(address, &LOOPBACK_V6);

	if (policy_client_host(policy, host.text, port) == HOST_DENIED)
		return 0;
	if (allows_client(policy, host.text, port) ||
	    (is_localhost && allows_client(policy, "localhost", port)))
		return GRANT_CONNECT | GRANT_LOCAL | GRANT_NAMELESS;
	FOR_EACH(answer, &member->answers)
		if (address_equals(&answer->address, address) && !answer->is_local &&
		    !address_is_guarded(address) && allows_client(policy, answer->name, port))
			return GRANT_CONNECT;
	return 0;
}

static uint32_t address_flags(const struct network_member *member, const struct policy *policy,
			      const union address *address, uint16_t port)
{
	uint32_t own =
		member->setup.slot->created ? client_flags(member, policy, address, port) : 0;

	return common_flags(member, policy, address, port) | own << GRANT_CLIENT_SHIFT;
}

/* Returns whether any port is open. Single ports go first, as they may narrow the rest. */
static int write_address(const struct network_member *member, const struct generation *generation,
			 const union address *address, bool replaces)
{
	const struct network_maps *maps = &member->network->maps;
	const struct policy *policy = generation->policy;
	uint32_t others = address_flags(member, policy, address, 0), any = others;
	int port, err = 0;

	for (size_t i = 1; !err && (port = port_at(policy, i)) >= 0; i++) {
		struct grant_key key = grant_key(member->cgroup, generation->table, address, port);
		uint32_t flags = address_flags(member, policy, address, port);

		any |= flags;
		if (flags != others)
			err = grant_write(maps, &key, (struct grant){flags, generation->epoch});
		else if (replaces)
			grant_remove(maps, &key);
	}

	struct grant_key key = grant_key(member->cgroup, generation->table, address, 0);
	if (!err && any)
		err = grant_write(maps, &key, (struct grant){others, generation->epoch});
	else if (replaces)
		grant_remove(maps, &key);
	return err ? err : (any & (GRANT_CONNECT | GRANT_CONNECT << GRANT_CLIENT_SHIFT)) != 0;
}

static struct answer *find_answer(const struct network_member *member, const char *name,
				  const union address *address)
{
	FOR_EACH(answer, &member->answers)
		if (address_equals(&answer->address, address) && equals(answer->name, name))
			return answer;
	return NULL;
}

static struct answer *oldest_answer(const struct network_member *member)
{
	struct answer *oldest = NULL;

	FOR_EACH(answer, &member->answers)
		if (!answer->from_hosts_file && (!oldest || answer->used < oldest->used))
			oldest = answer;
	return oldest;
}

static struct answer answer_from(const struct answer_record *record)
{
	return (struct answer){.name = xstrndup(record->name, HOST_NAME_LIMIT),
			       .address = record->address,
			       .is_local = record->is_local,
			       .from_hosts_file = record->from_hosts_file};
}

static bool is_local(const struct network_member *member, const union address *address)
{
	const struct station *home = member->network->home, *own = member->station;

	return !address_is_guarded(address) &&
	       (netns_owns(&home->netns, address) ||
		(own && own != home && netns_owns(&own->netns, address)));
}

/* Stores the answer, in place of the oldest if there is no room. Grants nothing yet. */
static int remember_answer(struct network_member *member, const char *name,
			   const union address *address, bool from_hosts_file)
{
	struct answer_record record = {.address = *address,
				       .is_local = is_local(member, address),
				       .from_hosts_file = from_hosts_file};
	struct answer *place = find_answer(member, name, address);

	if (place)
		record.from_hosts_file |= place->from_hosts_file;
	else if (member->answers.count >= MAX_ANSWERS)
		place = oldest_answer(member);
	memccpy(record.name, name, '\0', HOST_NAME_LIMIT);

	size_t index = place ? (size_t)(place - member->answers.items) : member->answers.count;
	int err = answer_write(&member->network->maps, member->cgroup, index, &record);
	if (err)
		return err;
	if (!place)
		place = PUSH(&member->answers);
	struct answer replaced = EXCHANGE(*place, answer_from(&record));
	place->used = ++member->answers_used;
	if (replaced.name && member->current.policy &&
	    !address_equals(&replaced.address, address)) {
		cache_clear(member);
		err = write_address(member, &member->current, &replaced.address, true);
	}
	free(replaced.name);
	return err < 0 ? err : 0;
}

int grants_add_answer(struct network_member *member, const char *name, const union address *address)
{
	int err = remember_answer(member, name, address, false);

	return err ? err : write_address(member, &member->current, address, true);
}

void answers_load(struct network_member *member)
{
	struct answer_record record;

	while (answer_read(&member->network->maps, member->cgroup, member->answers.count, &record))
		*PUSH(&member->answers) = answer_from(&record);
}

void answers_clear(struct network_member *member)
{
	FOR_EACH(answer, &member->answers)
		free(answer->name);
	free(member->answers.items);
}

struct hosts_reader {
	struct network_member *member;
	const struct policy *policy;
	size_t count;
	int err;
};

static void take_hosts_entry(void *context, const char *name, const union address *address)
{
	struct hosts_reader *reader = context;

	if (reader->err || equals(name, "localhost") ||
	    name_verdict(reader->policy, name) != HOST_ALLOWED)
		return;
	const struct answer *known = find_answer(reader->member, name, address);
	if (known && known->from_hosts_file)
		return;
	if (reader->count++ < MAX_HOSTS_ANSWERS)
		reader->err = remember_answer(reader->member, name, address, true);
	else if (reader->count == MAX_HOSTS_ANSWERS + 1)
		say("%s holds more than %d allowed names; the rest are not granted", _PATH_HOSTS,
		    MAX_HOSTS_ANSWERS);
}

/* A sandbox that can write the file could point an allowed name anywhere. */
static bool may_read_hosts_file(const struct network_member *member, const struct policy *policy)
{
	char *path = _PATH_HOSTS;
	const struct strings names = {.items = &path, .count = 1};

	return member->root_fd >= 0 && ((!member->current.policy && !member->setup.adopted) ||
					!explain_file(policy, &names, ACCESS_WRITE).allowed);
}

static int read_hosts_file(struct network_member *member, const struct policy *policy)
{
	struct hosts_reader reader = {.member = member, .policy = policy};

	if (!may_read_hosts_file(member, policy))
		return 0;
	FOR_EACH(answer, &member->answers)
		reader.count += answer->from_hosts_file;
	int err = hosts_file_read(member->root_fd, take_hosts_entry, &reader);
	return err ? err : reader.err;
}

static bool is_first_with_address(const struct network_member *member, const struct answer *answer)
{
	const struct answer *first = member->answers.items;

	while (!address_equals(&first->address, &answer->address))
		first++;
	return first == answer;
}

static int write_answers(struct network_member *member, const struct generation *generation,
			 bool replaces)
{
	int result = read_hosts_file(member, generation->policy);

	FOR_EACH(answer, &member->answers)
		if (result >= 0 && is_first_with_address(member, answer))
			result = write_address(member, generation, &answer->address, replaces);
	return result < 0 ? result : 0;
}

int grants_follow_hosts_file(struct network_member *member)
{
	return write_answers(member, &member->current, true);
}

/* Each address may need an entry for each port that a rule names. */
static int check_size(const struct policy *policy)
{
	const uint16_t *ports;
	size_t port_count = policy_ports(policy, &ports), count = policy_addresses(policy)->count;
	size_t room = MAX_GRANTS / (count + MAX_ANSWERS);

	if (port_count + 2 <= room)
		return 0;
	return fail(
		-E2BIG,
		"the domain lists name %zu different ports and %zu addresses, which is too many\n"
		"Fix: leave the port out of some entries, or use names in place of addresses.",
		port_count, count);
}

int grants_write_all(struct network_member *member, const struct generation *generation)
{
	const union address fixed[] = {LOOPBACK_V4, LOOPBACK_V6};
	uint16_t port;
	const char *proxy = policy_proxy(generation->policy, &port);
	union address address;
	int result = check_size(generation->policy) ?: write_answers(member, generation, false);

	if (result >= 0 && proxy && address_parse(proxy, &address))
		result = write_address(member, generation, &address, false);
	FOR_EACH(text, policy_addresses(generation->policy))
		if (result >= 0 && address_parse(*text, &address))
			result = write_address(member, generation, &address, false);
	for (size_t i = 0; result >= 0 && i < COUNT_OF(fixed); i++)
		result = write_address(member, generation, &fixed[i], false);
	return result < 0 ? result : 0;
}
