/* The resolver's process. Upstream hears a name and a type, and nothing else of a query. */
#define CARES_NO_DEPRECATED

#include <sys/select.h>

#include <ares.h>
#include <arpa/nameser.h>
#include <poll.h>
#include <resolv.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/process.h"
#include "resolver/addresses.h"
#include "resolver/packet.h"

#define UPSTREAM_TIMEOUT_MS 1500
#define UPSTREAM_TRIES 2

static const char usage[] =
	"Usage: paddock-dns\n"
	"Reads sandboxes' DNS queries and asks name servers, without privilege. Only paddock's\n"
	"daemon starts it.\n";

static ares_channel channel;
static uint64_t channel_stamp;

static void respond(const struct dns_message *response)
{
	if (send(STDIN_FILENO, response, MESSAGE_HEADER_SIZE + response->size, MSG_NOSIGNAL) < 0)
		_exit(0); /* The daemon has gone. */
}

static void on_upstream_reply(void *data, int status, int timeouts, unsigned char *reply, int size);

static void ask_upstream(struct dns_message *request)
{
	if (channel)
		ares_query(channel, request->name, ns_c_in, (int)request->type, on_upstream_reply,
			   request);
	else
		on_upstream_reply(request, ARES_ECONNREFUSED, 0, NULL, 0);
}

static void on_upstream_reply(void *data, int status, int timeouts, unsigned char *reply, int size)
{
	struct dns_message *request = data, response;

	(void)timeouts;
	if (status == ARES_EDESTRUCTION && channel) {
		ares_query(channel, request->name, ns_c_in, (int)request->type, on_upstream_reply,
			   request);
		return;
	}
	packet_relay(request, reply, (size_t)size, &response);
	respond(&response);
	free(request);
}

static uint64_t stamp_of_servers(const struct dns_message *request)
{
	uint64_t stamp = request->address_count ? 1 : file_stamp(0, _PATH_RESCONF);

	for (size_t i = 0; i < request->address_count * sizeof(union address); i++)
		stamp = stamp_add(stamp, ((const uint8_t *)request->addresses)[i]);
	return stamp;
}

static int use_servers(const struct dns_message *request)
{
	AUTO_BUFFER list = {0};

	for (size_t i = 0; i < request->address_count; i++)
		buffer_format(&list, address_is_v4(&request->addresses[i]) ? "%s%s" : "%s[%s]",
			      i ? "," : "", address_name(&request->addresses[i]).text);
	return list.size ? ares_set_servers_ports_csv(channel, list.data) : ARES_SUCCESS;
}

/* Look-ups that are under way move to the new servers. */
static void follow_configuration(const struct dns_message *request)
{
	struct ares_options options = {
		.flags = ARES_FLAG_EDNS, .timeout = UPSTREAM_TIMEOUT_MS, .tries = UPSTREAM_TRIES};
	uint64_t stamp = stamp_of_servers(request);

	if (channel && stamp == channel_stamp)
		return;
	ares_channel previous = MOVE(channel);
	int status = ares_init_options(&channel, &options,
				       ARES_OPT_FLAGS | ARES_OPT_TIMEOUTMS | ARES_OPT_TRIES)
			     ?: use_servers(request);
	if (status != ARES_SUCCESS) {
		say("cannot use %s: %s", _PATH_RESCONF, ares_strerror(status));
		ares_destroy(MOVE(channel));
	}
	channel_stamp = stamp;
	if (previous)
		ares_destroy(previous);
}

static void serve_request(void)
{
	struct dns_message request, response;
	ssize_t size = recv(STDIN_FILENO, &request, sizeof(request), 0);

	if (size <= 0 || !message_is_whole(&request, (size_t)size))
		_exit(0);
	if (request.kind == MESSAGE_LOOK_UP) {
		follow_configuration(&request);
		ask_upstream(memcpy(xcalloc(1, (size_t)size), &request, (size_t)size));
		return;
	}
	packet_respond(&request, &response);
	respond(&response);
}

static void serve_once(void)
{
	struct pollfd watched[1 + ARES_GETSOCK_MAXNUM] = {{.fd = STDIN_FILENO, .events = POLLIN}};
	ares_socket_t sockets[ARES_GETSOCK_MAXNUM];
	struct timeval time, *wait = channel ? ares_timeout(channel, NULL, &time) : NULL;
	unsigned wanted = channel ? ares_getsock(channel, sockets, ARES_GETSOCK_MAXNUM) : 0;
	nfds_t count = 1;

	for (unsigned i = 0; i < ARES_GETSOCK_MAXNUM; i++) {
		int events = (wanted >> i & 1 ? POLLIN : 0) |
			     (wanted >> (i + ARES_GETSOCK_MAXNUM) & 1 ? POLLOUT : 0);
		if (events)
			watched[count++] = (struct pollfd){sockets[i], (short)events, 0};
	}
	if (poll(watched, count,
		 wait ? (int)(wait->tv_sec * 1000 + wait->tv_usec / 1000 + 1) : -1) < 0)
		return;
	/* With no socket ready, this still handles the time-outs. */
	for (nfds_t i = 1; i < count; i++)
		ares_process_fd(channel,
				watched[i].revents & ~POLLOUT ? watched[i].fd : ARES_SOCKET_BAD,
				watched[i].revents & POLLOUT ? watched[i].fd : ARES_SOCKET_BAD);
	if (watched[0].revents)
		serve_request();
}

static int drop_privilege(void)
{
	int err = become_nobody();

	if (!err && (setrlimit(RLIMIT_NPROC, &(struct rlimit){0, 0}) || chdir("/")))
		return fail_errno("the resolver cannot drop its privilege");
	return err;
}

int main(int argc, char **argv)
{
	int type = 0;
	socklen_t size = sizeof(type);
	sigset_t none;

	if (argc > 1 || getsockopt(STDIN_FILENO, SOL_SOCKET, SO_TYPE, &type, &size) ||
	    type != SOCK_SEQPACKET)
		return describe_helper("paddock-dns", argc > 1 ? argv[1] : "", usage);
	close_all_except(NULL, 0);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	(void)setsid(); /* A key pressed in the daemon's terminal is for the daemon. */
	(void)prctl(PR_SET_NAME, "paddock-dns", 0, 0, 0);
	if (drop_privilege()) {
		say("%s", last_error());
		return EXIT_OWN_FAILURE;
	}
	for (;;)
		serve_once();
}
