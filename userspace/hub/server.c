#include "hub/server.h"

#include <netdb.h>
#include <sys/resource.h>

#include "base/file.h"
#include "base/text.h"
#include "hub/bounds.h"
#include "hub/routes.h"

/* A slow page holds up the other connections of its thread, so there are more than cores. */
#define THREADS 8
#define MAX_PEM_BYTES MIB
#define TLS_VERSIONS "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"

struct server {
	struct hub hub;
	struct MHD_Daemon *daemon;
	struct buffer certificate, key;
	char *url;
};

static int resolve(const char *listen, struct addrinfo **out)
{
	const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
	const char *colon = strrchr(listen, ':');

	if (!colon || !colon[1] || strtoul(colon + 1, NULL, 10) > UINT16_MAX)
		return fail(-EINVAL, "cannot listen on \"%s\": write it as ADDRESS:PORT", listen);
	size_t bracket = listen[0] == '[' && colon[-1] == ']';
	AUTO_FREE char *name = xstrndup(listen + bracket, (size_t)(colon - listen) - 2 * bracket);
	int code = getaddrinfo(name, colon + 1, &hints, out);
	return code ? fail(-EINVAL, "cannot listen on %s: %s", listen, gai_strerror(code)) : 0;
}

static bool is_loopback(const struct sockaddr *address)
{
	if (address->sa_family == AF_INET6)
		return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
	return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 ==
	       IN_LOOPBACKNET;
}

static int bind_to(struct server *server, const char *name, const struct addrinfo *address)
{
	struct sockaddr_in6 bound = {0}; /* IPv4 has its port in the same place. */

	if (!server->hub.tls && !is_loopback(address->ai_addr))
		return fail(-EPERM, "%s is beyond loopback, so it needs --tls-cert and --tls-key",
			    name);
	AUTO_CLOSE int fd =
		socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) ||
	    bind(fd, address->ai_addr, address->ai_addrlen) || listen(fd, SOMAXCONN) ||
	    getsockname(fd, (struct sockaddr *)&bound, &(socklen_t){sizeof(bound)}))
		return fail_errno("cannot listen on %s", name);
	server->url = xformat("http%s://%.*s:%u", server->hub.tls ? "s" : "",
			      (int)(strrchr(name, ':') - name), name, ntohs(bound.sin6_port));
	return MOVE_FD(fd);
}

static int read_certificate(struct server *server, const struct server_options *options)
{
	server->hub.tls = options->certificate || options->key;
	if (!server->hub.tls)
		return 0;
	if (!options->certificate || !options->key)
		return fail(-EINVAL, "--tls-cert and --tls-key go together");
	return file_read(options->certificate, MAX_PEM_BYTES, &server->certificate)
		       ?: file_read(options->key, MAX_PEM_BYTES, &server->key);
}

/* Leaves descriptors over for the database. */
static unsigned connection_limit(void)
{
	struct rlimit files = {0};

	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = files.rlim_max;
	(void)setrlimit(RLIMIT_NOFILE, &files);
	rlim_t spare = files.rlim_max - files.rlim_max / 8;
	return spare < MAX_CONNECTIONS ? (unsigned)spare : MAX_CONNECTIONS;
}

static int start_daemon(struct server *server, int listener)
{
	struct MHD_OptionItem settings[] = {
		{MHD_OPTION_LISTEN_SOCKET, listener, NULL},
		{MHD_OPTION_THREAD_POOL_SIZE, THREADS, NULL},
		{MHD_OPTION_CONNECTION_LIMIT, connection_limit(), NULL},
		{MHD_OPTION_CONNECTION_TIMEOUT, IDLE_CONNECTION_SECONDS, NULL},
		{MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)end_request, NULL},
		{server->hub.tls ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0,
		 server->certificate.data},
		{MHD_OPTION_HTTPS_MEM_KEY, 0, server->key.data},
		{MHD_OPTION_HTTPS_PRIORITIES, 0, TLS_VERSIONS},
		{MHD_OPTION_END, 0, NULL},
	};

	server->daemon = MHD_start_daemon(MHD_USE_EPOLL_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME |
						  (server->hub.tls ? MHD_USE_TLS : 0),
					  0, NULL, NULL, route_request, &server->hub,
					  MHD_OPTION_ARRAY, settings, MHD_OPTION_END);
	if (!server->daemon)
		return fail(-EINVAL, "cannot start the web server%s",
			    server->hub.tls ? "; are the certificate and its key PEM, and a pair?"
					    : "");
	return 0;
}

static void close_db(void *db)
{
	db_free(db);
}

int server_start(const struct server_options *options, struct server **out)
{
	AUTO(server) *server = xcalloc(1, sizeof(*server));
	struct addrinfo *address = NULL;

	server->hub.database = options->database;
	if (pthread_key_create(&server->hub.db_key, close_db))
		abort();
	int err = read_certificate(server, options) ?: resolve(options->listen, &address);
	if (err)
		return err;
	int listener = bind_to(server, options->listen, address);
	freeaddrinfo(address);
	if (listener < 0)
		return listener;
	err = writer_start(options->database, &server->hub.writer)
		      ?: start_daemon(server, listener);
	if (!err)
		*out = MOVE(server);
	return err;
}

const char *server_url(const struct server *server)
{
	return server->url;
}

void server_free(struct server *server)
{
	if (!server)
		return;
	if (server->daemon) { /* It cannot stop while a connection sleeps. */
		writer_stop(server->hub.writer);
		MHD_stop_daemon(server->daemon);
	}
	writer_free(server->hub.writer);
	buffer_clear(&server->certificate);
	buffer_clear(&server->key);
	free(server->url);
	free(server);
}
