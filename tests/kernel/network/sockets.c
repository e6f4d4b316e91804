#include <liburing.h>
#include <net/if.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "probes.h"

#define PING "\1ping"
#define PING_SIZE (sizeof(PING) - 1)
#define CHECK(call)                                                                                \
	do {                                                                                       \
		if ((call) < 0)                                                                    \
			return errno;                                                              \
	} while (0)

union socket_address name_of(const char *address, int port)
{
	union address parsed;

	if (!address_parse(address, &parsed))
		abort();

	union socket_address name =
		socket_address(strchr(address, ':') ? &LOOPBACK_V6 : &parsed, port);
	if (strchr(address, ':'))
		memcpy(&name.v6.sin6_addr, &parsed, sizeof(parsed));
	return name;
}

int patient_socket(int family, int type)
{
	const struct timeval patience = {.tv_sec = 10};
	int fd = socket(family, type, 0), yes = 1;

	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
	setsockopt(fd, SOL_TCP, TCP_NODELAY, &yes, sizeof(yes));
	return fd;
}

int connected(const char *address, int port, int type)
{
	union socket_address name = name_of(address, port);
	AUTO_CLOSE int fd = patient_socket(name.any.sa_family, type);

	return connect(fd, &name.any, sizeof(name)) ? -errno : MOVE_FD(fd);
}

int expect_echo(int fd, const void *bytes, size_t size)
{
	AUTO_FREE char *echo = xcalloc(size, 1);

	for (size_t done = 0; done < size;) {
		ssize_t part = recv(fd, echo + done, size - done, 0);

		if (part <= 0)
			return part ? errno : EPIPE;
		done += part;
	}
	return memcmp(echo, bytes, size) ? EBADMSG : 0;
}

static int exchange(int fd, const void *bytes, size_t size)
{
	if (fd < 0)
		return -fd;
	CHECK(send(fd, bytes, size, MSG_NOSIGNAL));
	return expect_echo(fd, bytes, size);
}

static int ping_connected(const struct target *target, int type)
{
	AUTO_CLOSE int fd = connected(target->host, target->number, type);

	return exchange(fd, PING, PING_SIZE);
}

static int ping_to(const struct target *target, int type, int flags, bool unspecified)
{
	union socket_address name = name_of(target->host, target->number);
	AUTO_CLOSE int fd = patient_socket(name.any.sa_family, type);

	name.any.sa_family = unspecified ? AF_UNSPEC : name.any.sa_family;
	CHECK(sendto(fd, PING, PING_SIZE, flags, &name.any, sizeof(name)));
	return expect_echo(fd, PING, PING_SIZE);
}

int create(const struct target *target)
{
	AUTO_CLOSE int fd = socket(target->family, target->type, target->number);

	return fd < 0 ? errno : 0;
}

int tcp(const struct target *target)
{
	return ping_connected(target, SOCK_STREAM);
}

int udp_connected(const struct target *target)
{
	return ping_connected(target, SOCK_DGRAM);
}

int udp(const struct target *target)
{
	return ping_to(target, SOCK_DGRAM, 0, false);
}

int udp_unspecified(const struct target *target)
{
	return ping_to(target, SOCK_DGRAM, 0, true);
}

int fast_open(const struct target *target)
{
	return ping_to(target, SOCK_STREAM, MSG_FASTOPEN, false);
}

int udp_batch(const struct target *target)
{
	union socket_address first = name_of("127.0.0.1", 5432);
	union socket_address second = name_of(target->host, target->number);
	struct iovec data = {PING, PING_SIZE};
	struct msghdr message = {.msg_name = &first,
				 .msg_namelen = sizeof(first),
				 .msg_iov = &data,
				 .msg_iovlen = 1};
	struct mmsghdr batch[] = {{.msg_hdr = message}, {.msg_hdr = message}};
	AUTO_CLOSE int fd = patient_socket(AF_INET, SOCK_DGRAM);

	batch[1].msg_hdr.msg_name = &second;
	if (sendmmsg(fd, batch, 2, 0) == 2)
		return 0;
	return sendmmsg(fd, batch + 1, 1, 0) < 0 ? errno : EBADMSG;
}

/* The request travels in the SYN. `server` is the name in it. */
int deferred_fast_open(const struct target *target)
{
	union socket_address name = name_of(target->host, target->number);
	AUTO_FREE char *request = xformat(GET("Host: %s"), target->server);
	AUTO_CLOSE int fd = patient_socket(AF_INET, SOCK_STREAM);
	int yes = 1;

	CHECK(setsockopt(fd, SOL_TCP, TCP_FASTOPEN_CONNECT, &yes, sizeof(yes)));
	CHECK(setsockopt(fd, SOL_TCP, TCP_FASTOPEN_NO_COOKIE, &yes, sizeof(yes)));
	CHECK(connect(fd, &name.any, sizeof(name)));
	return exchange(fd, request, strlen(request));
}

static int in_child(int (*probe)(const struct target *target), const struct target *target)
{
	int status = 0;
	pid_t child = fork();

	if (!child)
		_exit(probe(target));
	CHECK(waitpid(child, &status, 0));
	return WIFEXITED(status) ? WEXITSTATUS(status) : EINTR;
}

static int connect_by_ring(const struct target *target)
{
	union socket_address name = name_of(target->host, target->number);
	AUTO_CLOSE int fd = patient_socket(AF_INET, SOCK_STREAM);
	struct io_uring_cqe *done = NULL;
	struct io_uring ring;

	if (io_uring_queue_init(2, &ring, 0))
		return ENOSYS;
	struct io_uring_sqe *entry = io_uring_get_sqe(&ring);
	io_uring_prep_connect(entry, fd, &name.any, sizeof(name));
	entry->flags |= IOSQE_ASYNC;
	io_uring_submit(&ring);
	int err = -(io_uring_wait_cqe(&ring, &done) ?: done->res);
	io_uring_queue_exit(&ring);
	return err ?: exchange(fd, PING, PING_SIZE);
}

/* A ring is taken down later, which would interrupt whichever case waits then. */
int through_ring(const struct target *target)
{
	return in_child(connect_by_ring, target);
}

int inherited_send(const struct target *target)
{
	(void)target;
	return exchange(STDIN_FILENO, PING, PING_SIZE);
}

int inherited_reconnect(const struct target *target)
{
	union socket_address name = name_of(target->host, target->number);

	return connect(STDIN_FILENO, &name.any, sizeof(name)) ? errno : 0;
}

/* Sets the option once the connection has been judged. */
static int with_option(const struct target *target, int level, int option, const void *value,
		       socklen_t size)
{
	AUTO_CLOSE int fd = connected(target->host, target->number, SOCK_STREAM);
	const struct timeval brief = {.tv_usec = 300000};

	if (exchange(fd, PING, PING_SIZE))
		return EBADMSG;
	CHECK(setsockopt(fd, level, option, value, size));
	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &brief, sizeof(brief));
	return exchange(fd, PING, PING_SIZE);
}

int routing_header(const struct target *target)
{
	struct {
		uint8_t fixed[8];
		struct in6_addr segments[2];
	} header = {{0, 4, 4, 1, 1}, {[1] = name_of(target->host, 0).v6.sin6_addr}};

	return with_option(target, SOL_IPV6, IPV6_RTHDR, &header, sizeof(header));
}

int ip_options(const struct target *target)
{
	return with_option(target, SOL_IP, IP_OPTIONS, "\1\1\1\1", 4);
}

/* `host` is where to listen and `server` where to connect. Any name goes between own sockets. */
static int talk_to_self(const struct target *target, int type)
{
	static const char request[] = GET("Host: " BAD);
	union socket_address name = name_of(target->host, 0);
	socklen_t size = sizeof(name);
	AUTO_CLOSE int listener = patient_socket(name.any.sa_family, type);

	CHECK(bind(listener, &name.any, size));
	CHECK(getsockname(listener, &name.any, &size));
	CHECK(type == SOCK_STREAM ? listen(listener, 1) : 0);
	AUTO_CLOSE int client = connected(target->server, ntohs(name.v4.sin_port), type);
	if (client < 0)
		return -client;
	CHECK(send(client, request, sizeof(request), 0));
	if (type == SOCK_DGRAM)
		return expect_echo(listener, request, sizeof(request));
	AUTO_CLOSE int server = accept(listener, NULL, NULL);
	CHECK(send(server, request, sizeof(request), 0));
	return expect_echo(server, request, sizeof(request))
		       ?: expect_echo(client, request, sizeof(request));
}

int own_tcp(const struct target *target)
{
	return talk_to_self(target, SOCK_STREAM);
}

int own_udp(const struct target *target)
{
	return talk_to_self(target, SOCK_DGRAM);
}

static int unshare_and_talk(const struct target *target)
{
	struct ifreq up = {.ifr_name = "lo", .ifr_flags = IFF_UP};

	if (unshare(CLONE_NEWUSER | CLONE_NEWNET) ||
	    ioctl(socket(AF_INET, SOCK_DGRAM, 0), SIOCSIFFLAGS, &up))
		return ENOSYS;
	return own_tcp(target);
}

int own_in_new_namespace(const struct target *target)
{
	return in_child(unshare_and_talk, target);
}

/* A socket that has passed once is disconnected, and then asks for `server`. */
int reused_socket(const struct target *target)
{
	union socket_address name = name_of(target->host, target->number);
	AUTO_FREE char *request = xformat(GET("Host: %s"), target->server);
	AUTO_CLOSE int fd = connected(target->host, target->number, SOCK_STREAM);

	if (exchange(fd, PING, PING_SIZE) ||
	    connect(fd, &(struct sockaddr){AF_UNSPEC}, sizeof(name.any)))
		return EBADMSG;
	CHECK(connect(fd, &name.any, sizeof(name)));
	return exchange(fd, request, strlen(request));
}

int urgent_byte(const struct target *target)
{
	AUTO_CLOSE int fd = connected(target->host, target->number, SOCK_STREAM);

	CHECK(send(fd, "\1", 1, MSG_OOB));
	return exchange(fd, PING, PING_SIZE);
}

int bulk(const struct target *target)
{
	static const char block[32768];
	AUTO_CLOSE int fd = connected(target->host, target->number, SOCK_STREAM);
	int err = 0;

	for (int i = 0; !err && i < 64; i++)
		err = exchange(fd, block, sizeof(block));
	return err;
}

int send_opening(const struct opening *opening, size_t split)
{
	const char *const addresses[] = {
		[TO_NAME] = SHARED_V4, [TO_LISTED] = LISTED_V6, [TO_PROXY] = PROXY_V4};
	AUTO_CLOSE int fd = connected(addresses[opening->destination], ECHO_PORT, SOCK_STREAM);
	AUTO_BUFFER bytes = {0};

	put_opening(&bytes, opening);
	split %= bytes.size;
	return (split ? exchange(fd, bytes.data, split) : 0)
		       ?: exchange(fd, bytes.data + split, bytes.size - split);
}

/* Returns the result that all splits of a hello for `host` agree on. */
int every_split(const struct target *target)
{
	const struct opening opening = {HELLO(.name = target->host, .record_size = 60)};
	AUTO_BUFFER bytes = {0};
	int first = send_opening(&opening, 0);

	put_opening(&bytes, &opening);
	for (size_t split = 1; split < bytes.size; split++)
		if (send_opening(&opening, split) != first)
			return EBADMSG;
	return first;
}
