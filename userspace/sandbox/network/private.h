/* What the files behind network.h share. */
#pragma once

#include "base/clock.h"
#include "base/list.h"
#include "network_maps.h"
#include "policy/loopback.h"
#include "resolver/addresses.h"
#include "resolver/netns.h"
#include "resolver/resolver.h"
#include "sandbox/network/network.h"

#define MAX_ANSWERS 1024 /* pairs of name and address that a sandbox keeps; the oldest goes */
#define MAX_HOSTS_ANSWERS (MAX_ANSWERS / 2)
#define MAX_GRANTS (128 * MAX_ANSWERS)
#define MAX_USER_LOOKUPS 2048
#define MAX_USER_STREAMS 128
#define MAX_STREAMS 32 /* DNS connections over TCP, for each sandbox */
#define CACHED_REPLIES 16
#define RECENT_REFUSALS 8

/* The listeners that all sandboxes in one network namespace share. */
struct station {
	LIST_ENTRY(station) link;
	struct network *network;
	int netns_fd;
	ino_t inode;
	unsigned users;
	struct netns netns;
	sd_event_source *sources[LISTENER_COUNT];
};

/* What one user's sandboxes hold of the daemon. */
struct user_load {
	LIST_ENTRY(user_load) link;
	uid_t uid;
	unsigned lookups, streams;
};

struct network {
	sd_event *loop;
	sd_event_source *hosts_watch;
	struct network_maps maps;
	int resolver_program;
	struct resolver *resolver;
	struct station *home; /* the daemon's own namespace */
	uint32_t serial;
	LIST_HEAD(, station) stations;
	LIST_HEAD(, user_load) loads;
	LIST_HEAD(, network_member) members;
	LIST_HEAD(, approver) approvers;
	struct network_member *by_slot[SLOT_COUNT];
};

/* A policy, and where its grants go. */
struct generation {
	const struct policy *policy;
	uint32_t table, epoch;
};

struct answer {
	char *name;
	union address address;
	bool is_local, from_hosts_file;
	uint64_t used;
};

struct cached_reply {
	uint8_t *bytes; /* the query, then the reply */
	uint16_t query_size, reply_size;
	uint64_t expires;
};

struct refusal {
	char *name;
	uint32_t pid;
	uint64_t time;
};

struct network_member {
	LIST_ENTRY(network_member) link;
	struct network *network;
	struct member_setup setup;
	uint64_t cgroup;
	int root_fd;
	struct station *station;       /* NULL if its namespace could not be found */
	struct resolver *own_resolver; /* asks a container's name servers, from within it */
	struct user_load *load;
	struct generation current, next;

	ARRAY(struct answer) answers;
	uint64_t answers_used;

	LIST_HEAD(, lookup) lookups;
	LIST_HEAD(, stream) streams;
	unsigned lookup_count, stream_count;
	struct cached_reply cache[CACHED_REPLIES];
	struct refusal refusals[RECENT_REFUSALS];
	unsigned next_cached, next_refusal;
	struct strings approving, declined;
};

/* Who waits for a reply. */
struct dns_client {
	struct actor actor;
	struct stream *stream; /* NULL for UDP, which has the other two */
	int listener;
	union socket_address address;
};

struct lookup {
	LIST_ENTRY(lookup) link;
	struct network_member *member;
	struct dns_client client;
	uint64_t ticket;
	enum message_kind request; /* the last that was sent */
	struct resolver *resolver; /* that it went to */
	sd_event_source *patience; /* set while it waits for an approver */
	char *name;
	uint32_t type;
	size_t size;
	uint8_t query[];
};

static inline struct network_slot *member_network_slot(const struct network_member *member)
{
	return &member->network->maps.slots[slot_of(member->cgroup)];
}

static inline bool member_is_audited(const struct network_member *member)
{
	return member->setup.slot->flags & SLOT_AUDIT;
}

/* grants.c: from a policy and the answers so far to entries in the kernel. */
/* HOST_ALLOWED if the name is of use on any port. */
enum host_verdict name_verdict(const struct policy *policy, const char *name);
void answers_load(struct network_member *member);
void answers_clear(struct network_member *member);
int grants_write_all(struct network_member *member, const struct generation *generation);
/* Returns 1 if the address can now be reached on some port, 0 if not, or an error. */
int grants_add_answer(struct network_member *member, const char *name,
		      const union address *address);
int grants_follow_hosts_file(struct network_member *member);

/* stations.c: queries in, replies out. */
int station_acquire(struct network *network, int netns_fd, uint16_t port, struct station **out);
void station_release(struct station *station);
void dns_client_reply(const struct dns_client *client, const uint8_t *reply, size_t size);
void dns_client_hold(const struct dns_client *client);
void dns_client_release(const struct dns_client *client);
void streams_stop(struct network_member *member);

/* lookups.c: a query's way through the resolver and the policy. */
void lookup_start(struct network_member *member, const struct dns_client *client,
		  const uint8_t *query, size_t size);
bool is_plain_name(const char *name);
/* May end the look-up. */
void lookup_decide(struct lookup *lookup, bool may_wait);
void lookups_end(struct network_member *member);
/* Their owners are the network, and a member with a resolver of its own. */
resolver_handler lookups_on_message, lookups_on_own_message;

/* recent.c: replies to repeat, and refusals not to. */
bool cache_reply_to(struct network_member *member, const struct dns_client *client,
		    const uint8_t *query, size_t size);
void cache_add(const struct lookup *lookup, const struct dns_message *reply);
void cache_clear(struct network_member *member);
/* Whether the program's resolver merely added a search domain to a name that has been judged. */
bool is_search_variant(const struct lookup *lookup);
/* `address` is an answer that was withheld, or NULL if the name itself was refused. */
void report_lookup(const struct lookup *lookup, enum reason reason, const union address *address);
void refusals_clear(struct network_member *member);

/* approvals.c */
/* True if the look-up now waits for an approver. */
bool approval_await(struct lookup *lookup);
void approvals_on_new_policy(struct network_member *member);
