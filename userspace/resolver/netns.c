#include "resolver/netns.h"

#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "resolver/addresses.h"

#include <linux/inet_diag.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>

#define PORT_ATTEMPTS 32
#define QUEUE_BYTES (4 << 20)

static int listen_on(const union address *address, bool is_tcp, uint16_t *port)
{
	union socket_address name = socket_address(address, *port);
	socklen_t size = socket_address_size(&name);
	int yes = 1, queue = QUEUE_BYTES;
	AUTO_CLOSE int fd =
		socket(name.any.sa_family,
		       (is_tcp ? SOCK_STREAM : SOCK_DGRAM) | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (fd < 0)
		return negative_errno();
	/* The loopback device may come up later. */
	(void)setsockopt(fd, SOL_IP, IP_FREEBIND, &yes, sizeof(yes));
	if (is_tcp)
		(void)setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes));
	else
		(void)setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &queue, sizeof(queue));
	if (bind(fd, &name.any, size) || (is_tcp && listen(fd, SOMAXCONN)) ||
	    getsockname(fd, &name.any, &size))
		return negative_errno();
	*port = ntohs(name.v4.sin_port);
	return MOVE_FD(fd);
}

static void close_listeners(struct netns *netns)
{
	for (unsigned i = 0; i < LISTENER_COUNT; i++)
		fd_close(&netns->listeners[i]);
}

static int open_listeners(struct netns *netns, uint16_t port)
{
	for (unsigned i = 0; i < LISTENER_COUNT; i++) {
		int fd = listen_on(i < 2 ? &LOOPBACK_V4 : &LOOPBACK_V6, listener_is_tcp(i), &port);

		if (fd == -EAFNOSUPPORT && i >= 2)
			break;
		if (fd < 0) {
			close_listeners(netns);
			return fd;
		}
		netns->listeners[i] = fd;
	}
	netns->port = port;
	return 0;
}

static int open_sockets(struct netns *netns, uint16_t port)
{
	socklen_t size = sizeof(netns->cookie);
	int err = open_listeners(netns, port);

	for (int i = 0; err == -EADDRINUSE && i < PORT_ATTEMPTS; i++)
		err = open_listeners(netns, 0);
	if (err)
		return fail_system(err, "cannot listen for DNS queries");
	netns->routes = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);
	netns->diagnostics = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
	if (netns->routes < 0 || netns->diagnostics < 0 ||
	    getsockopt(netns->routes, SOL_SOCKET, SO_NETNS_COOKIE, &netns->cookie, &size))
		return fail_errno("cannot inspect the network namespace");
	return 0;
}

int netns_open(int netns_fd, uint16_t port, struct netns *netns)
{
	AUTO_CLOSE int home = open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC);
	struct stat ours, theirs;

	*netns = (struct netns){.listeners = {-1, -1, -1, -1}, .routes = -1, .diagnostics = -1};
	if (home < 0 || fstat(home, &ours) || fstat(netns_fd, &theirs))
		return fail_errno("cannot find the network namespace");
	bool away = ours.st_ino != theirs.st_ino;
	if (away && setns(netns_fd, CLONE_NEWNET))
		return fail_errno("cannot enter the sandbox's network namespace");
	int err = open_sockets(netns, port);
	if (away && setns(home, CLONE_NEWNET)) {
		say("cannot leave a sandbox's network namespace: %s", strerror(errno));
		_exit(EXIT_OWN_FAILURE);
	}
	if (err)
		netns_close(netns);
	return err;
}

void netns_close(struct netns *netns)
{
	close_listeners(netns);
	fd_close(&netns->routes);
	fd_close(&netns->diagnostics);
}

union netlink_reply {
	struct {
		struct nlmsghdr header;
		union {
			struct nlmsgerr error;
			struct rtmsg route;
		};
	};
	char room[1024];
};

/* The kernel replies before send() returns. */
static int ask_kernel(int fd, const struct nlmsghdr *request, union netlink_reply *reply)
{
	if (send(fd, request, request->nlmsg_len, MSG_DONTWAIT) < 0 ||
	    recv(fd, reply, sizeof(*reply), MSG_DONTWAIT) < 0)
		return negative_errno();
	return 0;
}

static size_t copy_address(void *to, const union address *address)
{
	size_t size = address_is_v4(address) ? sizeof(struct in_addr) : sizeof(*address);

	memcpy(to, address->bytes + sizeof(*address) - size, size);
	return size;
}

bool netns_owns(const struct netns *netns, const union address *address)
{
	struct {
		struct nlmsghdr header;
		struct rtmsg route;
		struct rtattr attribute;
		union address destination;
	} request = {.header = {.nlmsg_type = RTM_GETROUTE, .nlmsg_flags = NLM_F_REQUEST},
		     .route.rtm_family = address_is_v4(address) ? AF_INET : AF_INET6,
		     .attribute.rta_type = RTA_DST};
	size_t size = copy_address(&request.destination, address);
	union netlink_reply reply = {0};

	request.route.rtm_dst_len = 8 * size;
	request.attribute.rta_len = RTA_LENGTH(size);
	request.header.nlmsg_len = NLMSG_LENGTH(sizeof(request.route)) + RTA_LENGTH(size);
	if (ask_kernel(netns->routes, &request.header, &reply))
		return true;
	/* An error means that there is no route, so the address is not local either. */
	return reply.header.nlmsg_type == RTM_NEWROUTE && reply.route.rtm_type != RTN_UNICAST;
}

int netns_reset(const struct netns *netns, const struct peer *connection)
{
	struct {
		struct nlmsghdr header;
		struct inet_diag_req_v2 socket;
	} request = {.header = {.nlmsg_len = sizeof(request),
				.nlmsg_type = SOCK_DESTROY,
				.nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK},
		     .socket.sdiag_protocol = IPPROTO_TCP};
	struct inet_diag_sockid *id = &request.socket.id;
	union netlink_reply reply = {0};
	union address local, remote;

	memcpy(&local, connection->local_address, sizeof(local));
	memcpy(&remote, connection->address, sizeof(remote));
	request.socket.sdiag_family = address_is_v4(&remote) ? AF_INET : AF_INET6;
	copy_address(id->idiag_src, &local);
	copy_address(id->idiag_dst, &remote);
	id->idiag_sport = htons(connection->local_port);
	id->idiag_dport = htons(connection->port);
	id->idiag_cookie[0] = (uint32_t)connection->cookie;
	id->idiag_cookie[1] = connection->cookie >> 32;

	int err = ask_kernel(netns->diagnostics, &request.header, &reply);
	return err ? err : reply.error.error;
}
