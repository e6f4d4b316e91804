/*
 * The decision on each packet. It trusts no earlier hook: those only make refusals prompt, while
 * this sees every route out, after address translation.
 */
#pragma once

#include "network_stream.h"

#define DROP 0
#define PASS 1
#define NS_PER_SECOND 1000000000ULL

struct packet {
	struct flow flow; /* as in the headers */
	__u32 payload;    /* its offset */
	__u32 sequence;
	__u32 flags;
};

/* Fails on options and extension headers, which could route the packet through another host. */
INLINE int read_ip_header(struct __sk_buff *skb, struct flow *flow)
{
	union {
		struct ip_header v4;
		struct ip6_header v6;
	} ip;
	__u8 next[2];

	if (skb->protocol == bpf_htons(ETH_P_IP)) {
		if (bpf_skb_load_bytes(skb, 0, &ip, sizeof(ip.v4)) || ip.v4.version != PLAIN_IPV4)
			return 0;
		flow->local_address = ADDRESS_V4(ip.v4.source);
		flow->address = ADDRESS_V4(ip.v4.destination);
		flow->protocol = ip.v4.protocol;
		return sizeof(ip.v4);
	}
	if (bpf_skb_load_bytes(skb, 0, &ip, sizeof(ip.v6)))
		return 0;
	__builtin_memcpy(&flow->local_address, ip.v6.source, sizeof(flow->address));
	__builtin_memcpy(&flow->address, ip.v6.destination, sizeof(flow->address));
	flow->protocol = ip.v6.next;
	if (ip.v6.next != IPPROTO_HOPOPTS)
		return sizeof(ip.v6);
	/* The kernel adds the shortest such header to a packet of more than 64 KiB. */
	if (bpf_skb_load_bytes(skb, sizeof(ip.v6), next, sizeof(next)) || next[1])
		return 0;
	flow->protocol = next[0];
	return sizeof(ip.v6) + 8;
}

/* Takes the packet's source for the local end. False unless it is plain TCP or UDP. */
GLOBAL int read_packet(struct __sk_buff *skb, struct packet *packet)
{
	struct tcp_header tcp = {0};
	int offset = packet ? read_ip_header(skb, &packet->flow) : 0;

	if (!packet || !offset)
		return false;
	if (packet->flow.protocol == IPPROTO_TCP) {
		if (bpf_skb_load_bytes(skb, offset, &tcp, sizeof(tcp)))
			return false;
		packet->payload = offset + (tcp.size >> 4) * 4;
	} else {
		if (packet->flow.protocol != IPPROTO_UDP ||
		    bpf_skb_load_bytes(skb, offset, &tcp, UDP_HEADER_SIZE))
			return false;
		packet->payload = offset + UDP_HEADER_SIZE;
	}
	packet->flow.local_port = bpf_ntohs(tcp.source);
	packet->flow.port = bpf_ntohs(tcp.destination);
	packet->sequence = bpf_ntohl(tcp.sequence);
	packet->flags = tcp.flags;
	return true;
}

INLINE bool is_syn(const struct packet *packet)
{
	return (packet->flags & (TCP_SYN | TCP_ACK)) == TCP_SYN;
}

GLOBAL int packet_receiver(struct __sk_buff *skb, const struct socket_state *state,
			   const struct flow *flow)
{
	return state && flow ? receiver_of(skb, state, flow) : RECEIVER_OTHER;
}

GLOBAL int allows_local_binding(const struct slot *slot)
{
	struct table table;

	return slot && table_open(&table, slot->rules.table) &&
	       (table_cell(&table, TABLE_FLAGS) & TABLE_LOCAL_BINDING);
}

INLINE void report_flood(struct socket_state *state, struct network_slot *own, __u64 now)
{
	struct slot *slot = sandbox_by_id(state->cgroup);

	if (!slot || own->throttled == (__u32)(now / NS_PER_SECOND))
		return;
	own->throttled = now / NS_PER_SECOND;

	struct draft *draft = report_begin(slot, OP_SEND, REASON_QUERY_RATE);
	if (!draft)
		return;
	draft->report.flags &= ~REPORT_ALLOWED;
	draft->report.actor = state->actor;
	describe_peer(&draft->report.peer, &(struct flow){.address = state->name_server,
							  .port = DNS_PORT,
							  .protocol = IPPROTO_UDP});
	report_send(slot, draft);
}

/* Lets a query through to the resolver, and tells the daemon whose it is. */
GLOBAL int announce_query(struct __sk_buff *skb, struct socket_state *state,
			  const struct packet *packet)
{
	struct network_slot *own = state ? network_slot_of(state) : NULL;
	__u64 now = bpf_ktime_get_ns();
	__u16 id = 0;

	if (!state || !own || !packet)
		return DROP;
	/* Segmentation would turn one packet into many queries. */
	if (packet->flow.protocol == IPPROTO_UDP &&
	    (skb->gso_size || bpf_skb_load_bytes(skb, packet->payload, &id, sizeof(id))))
		return DROP;
	if (!query_fits_rate(own, now)) {
		report_flood(state, own, now);
		return DROP;
	}

	struct asker_key key = {state->netns, packet->flow.local_address, packet->flow.local_port,
				packet->flow.protocol, id};
	struct asker asker = {state->cgroup, state->actor, 1};
	const struct asker *earlier = bpf_map_lookup_elem(&askers, &key);
	if (earlier && earlier->cgroup == state->cgroup && packet->flow.protocol == IPPROTO_UDP)
		asker.queries += earlier->queries;
	return !bpf_map_update_elem(&askers, &key, &asker, BPF_ANY);
}

/* UDP stays on loopback: QUIC hides its name, and nothing else has one. */
INLINE int judge_datagram(struct __sk_buff *skb, struct socket_state *state,
			  const struct slot *slot, const struct packet *packet)
{
	const struct flow *flow = &packet->flow;

	if (!address_is_loopback(&flow->address) || flow->address.words[3] == LOOPBACK_BROADCAST)
		return refuse_flow(state, flow, OP_SEND, REASON_DATAGRAM);

	int receiver = packet_receiver(skb, state, flow);
	if (receiver == RECEIVER_RESOLVER)
		return announce_query(skb, state, packet);
	/* With the daemon gone, whoever has its port now gets nothing. */
	if (was_steered(state, &flow->address, flow->port))
		return DROP;
	if (receiver == RECEIVER_OWN || receiver == RECEIVER_NONE ||
	    (granted(slot, state, flow) & (GRANT_LOCAL | GRANT_PROXY)) == GRANT_LOCAL ||
	    (receiver == RECEIVER_CALLER && allows_local_binding(slot)))
		return PASS;
	return refuse_flow(state, flow, OP_SEND, REASON_POLICY);
}

/* The connection as the program asked for it, whatever address translation makes of it. */
INLINE void socket_flow(const struct bpf_sock *sk, struct flow *flow)
{
	*flow = (struct flow){.address = ADDRESS_V4(sk->dst_ip4),
			      .local_address = ADDRESS_V4(sk->src_ip4),
			      .port = bpf_ntohs(sk->dst_port),
			      .local_port = sk->src_port,
			      .protocol = IPPROTO_TCP};
	if (sk->family != AF_INET6)
		return;
#pragma unroll
	for (int i = 0; i < 4; i++) {
		flow->address.words[i] = READ_ONCE(sk->dst_ip6[i]);
		flow->local_address.words[i] = READ_ONCE(sk->src_ip6[i]);
	}
}

INLINE int refuse_connection(struct socket_state *state, const struct flow *flow,
			     enum operation operation, enum reason reason)
{
	state->phase = PHASE_REFUSED;
	if (!refuse_flow(state, flow, operation, reason))
		return DROP;
	state->phase = PHASE_FREE;
	return PASS;
}

/*
 * A listener can change between the SYN and its arrival, so a connection on loopback is judged
 * again at its next packet, when the socket at the other end is certain.
 */
GLOBAL int judge_destination(struct __sk_buff *skb, struct socket_state *state,
			     const struct flow *flow, struct packet *packet)
{
	const struct slot *slot = state ? sandbox_by_id(state->cgroup) : NULL;
	bool stays_here = skb->ifindex == LOOPBACK_IFINDEX;

	if (!state || !slot || !flow || !packet)
		return DROP;
	if (stays_here && address_is_loopback(&flow->address)) {
		int receiver = packet_receiver(skb, state, &packet->flow);

		if (receiver == RECEIVER_RESOLVER && is_syn(packet))
			return announce_query(skb, state, packet);
		if (receiver == RECEIVER_NONE)
			return PASS;
		if (receiver != RECEIVER_RESOLVER && was_steered(state, &flow->address, flow->port))
			return DROP;
		if (receiver != RECEIVER_OTHER) {
			state->phase = is_syn(packet) ? PHASE_UNJUDGED : PHASE_FREE;
			return PASS;
		}
	}

	int flags = granted(slot, state, flow);
	if (!(flags & GRANT_CONNECT))
		return refuse_connection(state, flow, OP_CONNECT, REASON_POLICY);
	if (stays_here && !(flags & GRANT_LOCAL) &&
	    address_equals(&flow->address, &packet->flow.address))
		return refuse_connection(state, flow, OP_CONNECT, REASON_LOCAL_ADDRESS);
	state->phase = PHASE_READING;
	state->parser.port = flow->port;
	state->parser.may_be_nameless = (flags & GRANT_NAMELESS) != 0;
	state->parser.to_proxy = (flags & GRANT_PROXY) != 0;
	return PASS;
}

/* The name decides where there is one, since its address may have aged out of the grants. */
GLOBAL int judge_again(struct socket_state *state, const struct flow *flow)
{
	const struct slot *slot = state ? sandbox_by_id(state->cgroup) : NULL;

	if (!state || !slot || !flow)
		return DROP;

	int flags = granted(slot, state, flow);
	if (state->parser.named &&
	    !host_is_allowed(&state->parser, slot->rules.table, state->is_client))
		return refuse_connection(state, flow, OP_FIRST_BYTES, REASON_POLICY);
	if ((flags & GRANT_CONNECT) || (state->parser.named && flags == NO_ENTRY))
		return PASS;
	return refuse_connection(state, flow, OP_CONNECT, REASON_POLICY);
}

GLOBAL int judge_payload(struct __sk_buff *skb, struct socket_state *state, const struct flow *flow,
			 const struct packet *packet)
{
	if (!state || !flow || !packet)
		return DROP;

	__u32 size = skb->len - packet->payload;
	__s32 repeated = state->next_sequence - (packet->sequence + is_syn(packet));
	if (!size || repeated >= (__s32)size)
		return PASS;
	if (repeated < 0) /* An earlier packet never got here. TCP will send both again. */
		return DROP;
	state->next_sequence += size - repeated;

	/* A server would not see an urgent byte in its place. */
	int reason = packet->flags & TCP_URG
			     ? REASON_UNREADABLE_HOST
			     : read_first_bytes(skb, state, sandbox_by_id(state->cgroup),
						packet->payload + repeated);
	if (reason != REASON_NONE)
		return refuse_connection(state, flow, OP_FIRST_BYTES, reason);
	if (state->parser.stage == STAGE_DONE)
		state->phase = PHASE_OPEN;
	return PASS;
}

INLINE void begin_connection(struct socket_state *state, __u64 cookie, __u32 sequence)
{
	/* A socket can be disconnected and used again. */
	state->has_reported = state->has_reported && state->phase == PHASE_UNJUDGED;
	state->phase = PHASE_UNJUDGED;
	state->established = false;
	state->cookie = cookie;
	state->syn_sequence = sequence;
	state->next_sequence = sequence + 1;
	__builtin_memset(&state->parser, 0, __builtin_offsetof(struct first_bytes, name));
}

GLOBAL int judge_segment(struct __sk_buff *skb, struct socket_state *state, const struct flow *flow,
			 struct packet *packet)
{
	const struct network_slot *own = state ? network_slot_of(state) : NULL;
	__u64 cookie = bpf_get_socket_cookie(skb);

	if (!state || !own || !flow || !packet)
		return DROP;
	if (!is_syn(packet)) {
		state->established = true;
	} else if (state->established || state->cookie != cookie ||
		   state->syn_sequence != packet->sequence) {
		begin_connection(state, cookie, packet->sequence);
	}
	if (state->cookie != cookie) { /* It was accepted, so its SYN has been judged on arrival. */
		const struct slot *slot = sandbox_by_id(state->cgroup);

		state->cookie = cookie;
		state->phase =
			skb->ifindex == LOOPBACK_IFINDEX || (slot && (slot->flags & SLOT_AUDIT))
				? PHASE_FREE
				: PHASE_REFUSED;
	}
	if (state->phase == PHASE_FREE)
		return PASS;
	if (state->phase == PHASE_REFUSED)
		return (packet->flags & TCP_RST) && skb->len == packet->payload;

	__u32 epoch = READ_ONCE(own->epoch);
	int verdict = PASS;
	if (state->phase == PHASE_UNJUDGED)
		verdict = judge_destination(skb, state, flow, packet);
	else if (state->epoch != epoch)
		verdict = judge_again(state, flow);
	if (verdict == DROP)
		return DROP;
	state->epoch = epoch;
	return state->phase == PHASE_READING ? judge_payload(skb, state, flow, packet) : PASS;
}

/* All that a connection pays for each packet once it has been judged. */
INLINE bool is_settled(struct __sk_buff *skb, const struct bpf_sock *sk,
		       const struct socket_state *state)
{
	const struct ip6_header *ip = (void *)(long)skb->data;

	if (state->phase < PHASE_OPEN || sk->state != BPF_TCP_ESTABLISHED ||
	    (void *)(ip + 1) > (void *)(long)skb->data_end ||
	    (ip->version != PLAIN_IPV4 && (ip->version >> 4 != 6 || ip->next != IPPROTO_TCP)) ||
	    state->cookie != bpf_get_socket_cookie(skb))
		return false;

	const struct network_slot *own = network_slot_of(state);
	return state->phase == PHASE_FREE || (own && own->epoch == state->epoch);
}

INLINE int judge_outgoing(struct __sk_buff *skb, const struct bpf_sock *sk,
			  struct socket_state *state)
{
	struct packet packet = {0};
	struct flow flow;

	if (!read_packet(skb, &packet))
		return refuse_flow(state, &packet.flow, OP_SEND, REASON_SOCKET_KIND);
	if (packet.flow.protocol == IPPROTO_UDP) {
		const struct slot *slot = sandbox_by_id(state->cgroup);

		return slot ? judge_datagram(skb, state, slot, &packet) : DROP;
	}
	if (sk->state == BPF_TCP_LISTEN)
		return PASS;
	socket_flow(sk, &flow);
	return judge_segment(skb, state, &flow, &packet);
}

/* A SYN is judged as it arrives, because not every SYN-ACK passes the egress hook. */
INLINE int judge_caller(struct __sk_buff *skb, struct socket_state *state)
{
	struct packet packet = {0};

	if (!read_packet(skb, &packet))
		return DROP;
	if (!(packet.flags & TCP_SYN))
		return PASS;

	struct flow flow = {packet.flow.local_address, packet.flow.address, packet.flow.local_port,
			    packet.flow.port, IPPROTO_TCP};
	if (skb->ifindex == LOOPBACK_IFINDEX &&
	    (packet_receiver(skb, state, &flow) == RECEIVER_OWN ||
	     state->is_client || /* a browser calls back at login */
	     allows_local_binding(sandbox_by_id(state->cgroup))))
		return PASS;
	return refuse_flow(state, &flow, OP_ACCEPT, REASON_INBOUND);
}
