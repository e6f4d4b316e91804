/* What the network's programs share: their maps, each socket's state, and the decision by address.
 */
#pragma once

#include "automaton.h"
#include "network_records.h"
#include "report.h"

#include <bpf/bpf_endian.h>

#define CHUNK_SIZE 64

/* One direction of a connection, or one datagram, as the sandbox's socket sees it. */
struct flow {
	union address address, local_address;
	__u16 port, local_port; /* host byte order */
	__u32 protocol;
};

enum phase {
	PHASE_UNJUDGED,
	PHASE_READING, /* the first bytes */
	PHASE_REFUSED,
	PHASE_OPEN, /* until the policy changes */
	PHASE_FREE, /* the other end is the sandbox's own, or called in */
};

/* Packet hooks run in any task, so all that they need is kept with the socket. */
struct socket_state {
	__u64 cgroup; /* the sandbox */
	__u64 netns;
	struct actor actor;
	bool is_kernel, is_stream, is_client;

	__u16 steered_port; /* the resolver's, once a query has been steered there */
	union address name_server;

	/* The last refusal, which retransmission would otherwise repeat. */
	union address reported_address;
	__u16 reported_port;
	bool has_reported;

	/* The current connection. An accepted socket starts as a copy, but has another cookie. */
	__u8 phase;
	bool established;
	__u8 finding;
	__u32 epoch;
	__u64 cookie;
	__u32 syn_sequence, next_sequence;
	__u32 cursor, end, chunk_start; /* offsets in the packet that is being read */
	__u8 chunk[CHUNK_SIZE];
	struct first_bytes parser;
};

struct {
	__uint(type, BPF_MAP_TYPE_SK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC | BPF_F_CLONE);
	__uint(pinning, LIBBPF_PIN_BY_NAME);
	__type(key, int);
	__type(value, struct socket_state);
} sockets SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_SK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC | BPF_F_CLONE);
	__uint(pinning, LIBBPF_PIN_BY_NAME);
	__type(key, int);
	__type(value, __u32);
} resolver_sockets SEC(".maps");

#define TRIE(name, key_type, value_type)                                                           \
	struct {                                                                                   \
		__uint(type, BPF_MAP_TYPE_LPM_TRIE);                                               \
		__uint(max_entries, 1 << 28);                                                      \
		__uint(map_flags, BPF_F_NO_PREALLOC);                                              \
		__uint(pinning, LIBBPF_PIN_BY_NAME);                                               \
		__type(key, key_type);                                                             \
		__type(value, value_type);                                                         \
	} name SEC(".maps")

TRIE(grants, struct grant_key, struct grant);
TRIE(answers, struct answer_key, struct answer_record);

/* An entry lives only until the daemon reads the query. Those of lost queries age out. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 16 * QUERY_BURST);
	__uint(pinning, LIBBPF_PIN_BY_NAME);
	__type(key, struct asker_key);
	__type(value, struct asker);
} askers SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, SLOT_COUNT);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(pinning, LIBBPF_PIN_BY_NAME);
	__type(key, __u32);
	__type(value, struct network_slot);
} network_slots SEC(".maps");

INLINE struct socket_state *state_of(void *sk)
{
	return bpf_sk_storage_get(&sockets, sk, NULL, 0);
}

INLINE struct network_slot *network_slot_of(const struct socket_state *state)
{
	__u32 index = slot_of(state->cgroup);

	return bpf_map_lookup_elem(&network_slots, &index);
}

#define NO_ENTRY (1 << 16)

/* The flags of the grant, or NO_ENTRY. */
GLOBAL int granted(const struct slot *slot, const struct socket_state *state,
		   const struct flow *flow)
{
	if (!slot || !state || !flow)
		return 0;

	struct grant_key key =
		grant_key(slot->cgroup, slot->rules.table, &flow->address, flow->port);
	const struct grant *grant = bpf_map_lookup_elem(&grants, &key);
	if (!grant)
		return NO_ENTRY;
	return (__u8)(grant->flags | (state->is_client ? grant->flags >> GRANT_CLIENT_SHIFT : 0));
}

INLINE void describe_peer(struct peer *peer, const struct flow *flow)
{
	__builtin_memcpy(peer->address, &flow->address, sizeof(peer->address));
	__builtin_memcpy(peer->local_address, &flow->local_address, sizeof(peer->address));
	peer->port = flow->port;
	peer->local_port = flow->local_port;
	peer->family = address_is_v4(&flow->address) ? AF_INET : AF_INET6;
	peer->protocol = flow->protocol;
}

INLINE void note_reported(struct socket_state *state, const struct flow *flow)
{
	state->reported_address = flow->address;
	state->reported_port = flow->port;
	state->has_reported = true;
}

/* Reports once for each peer in a row. Returns whether to let it pass, as audit mode does. */
GLOBAL int refuse_flow(struct socket_state *state, const struct flow *flow, __u32 operation,
		       __u32 reason)
{
	struct slot *slot = state ? sandbox_by_id(state->cgroup) : NULL;

	if (!state || !slot || !flow)
		return false;
	if (state->has_reported && state->reported_port == flow->port &&
	    address_equals(&state->reported_address, &flow->address))
		return slot->flags & SLOT_AUDIT;
	note_reported(state, flow);

	struct draft *draft = report_begin(slot, operation, reason);
	if (!draft)
		return slot->flags & SLOT_AUDIT;
	draft->report.actor = state->actor;
	describe_peer(&draft->report.peer, flow);
	/* With a cookie, the daemon resets the connection. */
	if (state->phase == PHASE_REFUSED && operation != OP_ACCEPT && flow->local_port)
		draft->report.peer.cookie = state->cookie;
	if (operation == OP_FIRST_BYTES && reason == REASON_POLICY) {
		draft->report.number = state->parser.port;
		report_target_text(draft, state->parser.name);
	}
	report_send(slot, draft);
	return slot->flags & SLOT_AUDIT;
}

/* Whose socket a packet would reach on this host. */
enum receiver {
	RECEIVER_NONE,
	RECEIVER_OWN,
	RECEIVER_RESOLVER,
	RECEIVER_OTHER,
	RECEIVER_CALLER, /* another's UDP socket that is connected to the sender */
};

INLINE __u32 tuple_for(const struct flow *flow, struct bpf_sock_tuple *tuple)
{
	if (address_is_v4(&flow->address)) {
		tuple->ipv4.saddr = flow->local_address.words[3];
		tuple->ipv4.daddr = flow->address.words[3];
		tuple->ipv4.sport = bpf_htons(flow->local_port);
		tuple->ipv4.dport = bpf_htons(flow->port);
		return sizeof(tuple->ipv4);
	}
	__builtin_memcpy(tuple->ipv6.saddr, &flow->local_address, sizeof(tuple->ipv6.saddr));
	__builtin_memcpy(tuple->ipv6.daddr, &flow->address, sizeof(tuple->ipv6.daddr));
	tuple->ipv6.sport = bpf_htons(flow->local_port);
	tuple->ipv6.dport = bpf_htons(flow->port);
	return sizeof(tuple->ipv6);
}

INLINE enum receiver receiver_of(void *context, const struct socket_state *state,
				 const struct flow *flow)
{
	struct bpf_sock_tuple tuple = {0};
	__u32 size = tuple_for(flow, &tuple);
	struct bpf_sock *sk =
		flow->protocol == IPPROTO_TCP
			? bpf_sk_lookup_tcp(context, &tuple, size, BPF_F_CURRENT_NETNS, 0)
			: bpf_sk_lookup_udp(context, &tuple, size, BPF_F_CURRENT_NETNS, 0);
	enum receiver receiver = RECEIVER_OTHER;

	if (!sk)
		return RECEIVER_NONE;
	const struct socket_state *other = state_of(sk);
	if (other && other->cgroup == state->cgroup)
		receiver = RECEIVER_OWN;
	else if (bpf_sk_storage_get(&resolver_sockets, sk, NULL, 0))
		receiver = RECEIVER_RESOLVER;
	else if (flow->protocol == IPPROTO_UDP && sk->dst_port)
		receiver = RECEIVER_CALLER;
	bpf_sk_release(sk);
	return receiver;
}

INLINE bool is_dns(const struct slot *slot, const struct socket_state *state, __u16 port)
{
	return port == DNS_PORT && slot->resolver_port && state->netns == slot->netns;
}

INLINE bool was_steered(const struct socket_state *state, const union address *address, __u16 port)
{
	return port && port == state->steered_port && address_is_loopback(address);
}
