/* The network's records in pinned maps. */
#pragma once

#include "address.h"
#include "first_bytes_state.h"
#include "records.h"

#define DNS_PORT 53

/*
 * Grants live in a trie, which takes no memory for entries that it might hold. So it has no
 * limit that one sandbox could reach for the others; the daemon limits each sandbox instead.
 */
struct grant_key {
	__u32 bits;
	__u32 cgroup[2];
	__u32 table; /* so that switching the slot's table switches the grants too */
	union address address;
	__u32 port;
};

#define GRANT_BITS_ONE_PORT (8 * (sizeof(struct grant_key) - sizeof(__u32)))
#define GRANT_BITS_OTHER_PORTS (GRANT_BITS_ONE_PORT - 32)

enum grant_flag {
	GRANT_CONNECT = 1 << 0,
	GRANT_NAMELESS = 1 << 1, /* TLS and HTTP need not carry a name */
	GRANT_LOCAL = 1 << 2,    /* even if the address is this host's */
	GRANT_PROXY = 1 << 3,    /* through CONNECT only */
	GRANT_DENIED = 1 << 4,   /* by a rule, so the entry is needed to end open connections */
};

#define GRANT_CLIENT_SHIFT 8 /* the same flags again, for the client's sockets alone */

struct grant {
	__u32 flags;
	__u32 epoch; /* in which it was written */
};

/* Port 0 stands for the ports that have no entry. */
INLINE struct grant_key grant_key(__u64 cgroup, __u32 table, const union address *address,
				  __u16 port)
{
	return (struct grant_key){.bits = port ? GRANT_BITS_ONE_PORT : GRANT_BITS_OTHER_PORTS,
				  .cgroup = {(__u32)cgroup, cgroup >> 32},
				  .table = table,
				  .address = *address,
				  .port = port};
}

/* What the resolver has answered. Only daemons read it: the next one needs it to reload. */
struct answer_key {
	__u32 bits;
	__u32 cgroup[2];
	__u32 index; /* a sandbox's answers are numbered from 0, with no gap */
};

struct answer_record {
	union address address;
	bool is_local; /* an address of the host itself */
	bool from_hosts_file;
	char name[HOST_NAME_SIZE];
};

/* Tells the daemon who sent a query. The kernel adds an entry, and the daemon takes it out. */
struct asker_key {
	__u64 netns;
	union address address;
	__u16 port;
	__u16 protocol;
	__u32 query_id; /* as in the packet; 0 for TCP */
};

/* Each query moves `due` on by one interval. A sandbox that is a whole burst ahead must wait. */
#define QUERY_INTERVAL_NS 5000000ULL
#define QUERY_BURST 512

/* One for each slot. */
struct network_slot {
	__u64 due;       /* CLOCK_MONOTONIC, in nanoseconds */
	__u32 epoch;     /* changes with the policy, so that open connections are judged again */
	__u32 throttled; /* the second in which that was last reported */
};

INLINE bool query_fits_rate(struct network_slot *slot, __u64 now)
{
	if (slot->due < now)
		slot->due = now;
	if (slot->due > now + QUERY_BURST * QUERY_INTERVAL_NS)
		return false;
	__sync_fetch_and_add(&slot->due, QUERY_INTERVAL_NS);
	return true;
}

struct asker {
	__u64 cgroup;
	struct actor actor;
	__u32 queries; /* that have this key */
};

_Static_assert(sizeof(struct grant_key) == 36, "pinned maps depend on this layout");
_Static_assert(sizeof(struct answer_record) == 276, "pinned maps depend on this layout");
_Static_assert(sizeof(struct asker_key) == 32, "pinned maps depend on this layout");
_Static_assert(sizeof(struct asker) == 40, "pinned maps depend on this layout");
