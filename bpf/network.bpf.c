/*
 * The network's hooks. The LSM hooks see every task on the host. The others see the sockets that
 * were made in a sandbox, whoever holds them.
 */
#include "client.h"
#include "network_packets.h"

INLINE bool is_permitted_kind(int family, int type, int protocol)
{
	if (family == AF_NETLINK) /* to list addresses and sockets */
		return protocol == NETLINK_ROUTE || protocol == NETLINK_SOCK_DIAG;
	if (family != AF_INET && family != AF_INET6)
		return false;
	return (type == SOCK_STREAM && (!protocol || protocol == IPPROTO_TCP)) ||
	       (type == SOCK_DGRAM && (!protocol || protocol == IPPROTO_UDP));
}

INLINE int refuse_socket(struct slot *slot, enum operation operation, enum reason reason,
			 int family, int type, int protocol)
{
	struct draft *draft = report_begin(slot, operation, reason);

	if (draft) {
		draft->report.peer.family = family;
		draft->report.peer.protocol = protocol;
		draft->report.number = type;
	}
	return report_refusal(slot, draft, reason, EPERM);
}

SEC("lsm/socket_create")
int BPF_PROG(create_socket, int family, int type, int protocol, int kern)
{
	if (kern || family == AF_UNIX || is_permitted_kind(family, type, protocol))
		return 0;

	struct slot *slot = current_sandbox();
	if (!slot)
		return 0;
	return hook_result(
		refuse_socket(slot, OP_SOCKET, REASON_SOCKET_KIND, family, type, protocol));
}

SEC("lsm/socket_post_create")
int BPF_PROG(label_socket, struct socket *socket, int family, int type, int protocol, int kern)
{
	struct sock *sk = socket->sk;
	const struct slot *slot = family == AF_UNIX ? NULL : current_sandbox();

	(void)protocol;
	if (!slot || !sk)
		return 0;

	struct socket_state *state =
		bpf_sk_storage_get(&sockets, sk, NULL, BPF_SK_STORAGE_GET_F_CREATE);
	if (!state)
		return hook_result(-ENOMEM);
	state->cgroup = slot->cgroup;
	state->netns = sk->__sk_common.skc_net.net->net_cookie;
	state->is_kernel = kern != 0;
	state->is_client = current_is_client(slot);
	state->is_stream = type == SOCK_STREAM && (family == AF_INET || family == AF_INET6);
	current_actor(&state->actor);
	return 0;
}

/* `name` is a socket address in the kernel. Loopback is left to the hook that can see listeners. */
GLOBAL int check_destination(struct slot *slot, struct socket_state *state, __u64 name)
{
	struct flow flow = {.protocol = IPPROTO_TCP};
	struct inet_name to = {0};

	if (!slot || !state)
		return -EPERM;
	current_actor(&state->actor);
	/* Connecting a UDP socket sends nothing, and C libraries do it to sort addresses. */
	if (!state->is_stream || bpf_probe_read_kernel(&to, sizeof(to), (void *)name) ||
	    (to.family != AF_INET && to.family != AF_INET6))
		return 0;
	flow.address = ADDRESS_V4(to.v4);
	if (to.family == AF_INET6)
		__builtin_memcpy(&flow.address, to.v6, sizeof(flow.address));
	flow.port = bpf_ntohs(to.port);
	if (is_dns(slot, state, flow.port) || address_is_loopback(&flow.address) ||
	    (granted(slot, state, &flow) & GRANT_CONNECT))
		return 0;

	struct draft *draft = report_begin(slot, OP_CONNECT, REASON_POLICY);
	if (draft)
		describe_peer(&draft->report.peer, &flow);
	note_reported(state, &flow);
	return report_refusal(slot, draft, REASON_POLICY, EPERM);
}

/* A socket from outside would escape the hooks below. */
INLINE int check_socket(struct socket *socket, enum operation operation, const void *name)
{
	struct sock *sk = socket->sk;

	if (!sk || sk->__sk_common.skc_family == AF_UNIX)
		return 0;

	struct slot *slot = current_sandbox();
	if (!slot)
		return 0;

	struct socket_state *state = state_of(sk);
	if (state && state->cgroup == slot->cgroup)
		return name ? check_destination(slot, state, address_of(name)) : 0;
	/* The kernel sends on sockets of its own, as for a network filesystem. */
	if (BPF_CORE_READ_BITFIELD_PROBED(sk, sk_kern_sock))
		return 0;
	return refuse_socket(slot, operation, REASON_FOREIGN_SOCKET, sk->__sk_common.skc_family, 0,
			     0);
}

SEC("lsm/socket_connect")
int BPF_PROG(connect_socket, struct socket *socket, void *name)
{
	return hook_result(check_socket(socket, OP_CONNECT, name));
}

SEC("lsm/socket_sendmsg")
int BPF_PROG(send_on_socket, struct socket *socket, struct msghdr *message)
{
	const void *name = message->msg_flags & MSG_FASTOPEN ? message->msg_name : NULL;

	return hook_result(check_socket(socket, OP_SEND, name));
}

INLINE union address get_address(const struct bpf_sock_addr *call, bool is_v6)
{
	if (!is_v6)
		return ADDRESS_V4(call->user_ip4);
	return (union address){.words = {READ_ONCE(call->user_ip6[0]), READ_ONCE(call->user_ip6[1]),
					 READ_ONCE(call->user_ip6[2]),
					 READ_ONCE(call->user_ip6[3])}};
}

INLINE void set_address(volatile struct bpf_sock_addr *call, bool is_v6, union address address,
			__u16 port)
{
	call->user_port = bpf_htons(port);
	if (!is_v6) {
		call->user_ip4 = address.words[3];
		return;
	}
	call->user_ip6[0] = address.words[0];
	call->user_ip6[1] = address.words[1];
	call->user_ip6[2] = address.words[2];
	call->user_ip6[3] = address.words[3];
}

/* Makes connect() to a service of this host fail at once. */
GLOBAL int check_listener(struct bpf_sock_addr *call, struct socket_state *state, struct flow *flow)
{
	const struct slot *slot = state ? sandbox_by_id(state->cgroup) : NULL;

	if (!state || !slot || !flow)
		return DROP;
	if (!flow->address.words[3])
		flow->address = address_is_v4(&flow->address) ? LOOPBACK_V4 : LOOPBACK_V6;

	enum receiver receiver = receiver_of(call, state, flow);
	if (was_steered(state, &flow->address, flow->port))
		return receiver == RECEIVER_RESOLVER;
	if (receiver != RECEIVER_OTHER || (granted(slot, state, flow) & GRANT_CONNECT))
		return PASS;
	state->has_reported = false;
	return refuse_flow(state, flow, OP_CONNECT, REASON_POLICY);
}

/* Sends DNS to the resolver, whatever server was asked. */
INLINE int steer(struct bpf_sock_addr *call, bool is_v6)
{
	struct socket_state *state = state_of(call->sk);
	const struct slot *slot = state ? sandbox_by_id(state->cgroup) : NULL;
	struct flow flow = {.address = get_address(call, is_v6),
			    .port = bpf_ntohs(call->user_port),
			    .protocol = IPPROTO_TCP};

	if (!state || !slot || state->is_kernel)
		return PASS;
	if (is_dns(slot, state, flow.port)) {
		state->name_server = flow.address;
		state->steered_port = flow.port = slot->resolver_port;
		flow.address = address_is_v4(&flow.address) ? LOOPBACK_V4 : LOOPBACK_V6;
		set_address(call, is_v6, flow.address, flow.port);
	}
	if (!state->is_stream || !address_is_loopback(&flow.address))
		return PASS;
	return as_bit(check_listener(call, state, &flow));
}

/* DNS clients ignore a reply that comes from anyone but the server that they asked. */
INLINE int disguise(struct bpf_sock_addr *call, bool is_v6)
{
	const struct socket_state *state = state_of(call->sk);
	union address address = get_address(call, is_v6);

	if (state && was_steered(state, &address, bpf_ntohs(call->user_port)))
		set_address(call, is_v6, state->name_server, DNS_PORT);
	return PASS;
}

#define ADDRESS_HOOK(hook, action)                                                                 \
	SEC("cgroup/" #hook "4") int hook##4(struct bpf_sock_addr * call)                          \
	{                                                                                          \
		return action(call, false);                                                        \
	}                                                                                          \
	SEC("cgroup/" #hook "6") int hook##6(struct bpf_sock_addr * call)                          \
	{                                                                                          \
		return action(call, true);                                                         \
	}

ADDRESS_HOOK(connect, steer)
ADDRESS_HOOK(sendmsg, steer)
ADDRESS_HOOK(recvmsg, disguise)
ADDRESS_HOOK(getpeername, disguise)

/* With bindings, the packet hooks see every socket on the host, and some that were detached. */
INLINE bool is_unconfined(struct __sk_buff *skb, const struct socket_state *state)
{
	return FOLLOWS_BINDINGS &&
	       (!state || (state->cgroup & BOUND_BIT && !sandbox_by_id(state->cgroup))) &&
	       !binding_of(bpf_skb_cgroup_id(skb));
}

SEC("cgroup_skb/egress")
int egress(struct __sk_buff *skb)
{
	struct bpf_sock *sk = skb->sk;
	struct socket_state *state = sk && (sk = bpf_sk_fullsock(sk)) ? state_of(sk) : NULL;

	if (is_unconfined(skb, state))
		return PASS;
	if (!sk || !state)
		return DROP;
	if (is_settled(skb, sk, state) || state->is_kernel)
		return PASS;
	return as_bit(judge_outgoing(skb, sk, state));
}

SEC("cgroup_skb/ingress")
int ingress(struct __sk_buff *skb)
{
	struct bpf_sock *sk = skb->sk;

	if (!sk || sk->state != BPF_TCP_LISTEN)
		return PASS;

	struct socket_state *state = (sk = bpf_sk_fullsock(sk)) ? state_of(sk) : NULL;
	return as_bit(is_unconfined(skb, state) || (state && judge_caller(skb, state)));
}
