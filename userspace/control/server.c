#include "control/server.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "base/cleanup.h"
#include "base/paths.h"
#include "base/text.h"
#include "control/message.h"

struct server {
	struct server_setup setup;
	sd_event_source *source;
	LIST_HEAD(, client) clients;
};

int server_listen(void)
{
	const struct sockaddr_un address = {AF_UNIX, CONTROL_SOCKET};
	AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	(void)unlink(CONTROL_SOCKET);
	mode_t mask = umask(0111);
	int failed = fd < 0 || bind(fd, (const struct sockaddr *)&address, sizeof(address)) ||
		     listen(fd, SOMAXCONN);
	umask(mask);
	return failed ? fail_errno("cannot listen on " CONTROL_SOCKET) : MOVE_FD(fd);
}

void client_reply(struct client *client, const cJSON *reply, int fd)
{
	int socket = sd_event_source_get_io_fd(client->source);
	AUTO_JSON *empty = reply ? NULL : cJSON_CreateObject();

	client->awaits_reply = false;
	if (message_send(socket, reply ?: empty, fd))
		shutdown(socket, SHUT_RDWR);
}

static cJSON *error_reply(void)
{
	cJSON *reply = cJSON_CreateObject();

	cJSON_AddStringToObject(reply, "error", last_error());
	return reply;
}

void client_fail(struct client *client)
{
	AUTO_JSON *reply = error_reply();

	client_reply(client, reply, -1);
}

static void client_free(struct client *client)
{
	if (client->on_close)
		client->on_close(client);
	LIST_REMOVE(client, link);
	sd_event_source_disable_unref(client->source);
	free(client);
}

int request_find_type(const struct request_type *types, const cJSON *request,
		      const struct request_type **out)
{
	const char *name = json_text(request, "request");

	if (json_number(request, "version") != PROTOCOL_VERSION)
		return fail(-EPROTO, "the daemon is of another release than this command\n"
				     "Fix: restart the daemon.");
	for (; name && types->name; types++) {
		if (equals(types->name, name)) {
			*out = types;
			return 0;
		}
	}
	return fail(-EBADMSG, "the daemon does not know this request");
}

static int on_message(sd_event_source *source, int socket, uint32_t events, void *data)
{
	struct client *client = data;
	const struct server_setup *setup = &client->server->setup;
	const struct request_type *type = NULL;
	AUTO_JSON *request = NULL;
	AUTO_CLOSE int fd = -1;
	int err = message_receive(socket, &request, &fd);

	(void)source;
	if (err == -EAGAIN)
		return 0;
	if (err == -ECONNRESET || client->awaits_reply || (events & (EPOLLHUP | EPOLLERR))) {
		client_free(client);
		return 0;
	}
	client->awaits_reply = true;
	if (err || request_find_type(setup->types, request, &type) ||
	    type->handle(setup->context, client, request, fd))
		client_fail(client);
	return 0;
}

static int admit(struct server *server, struct client *client, int socket)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);
	size_t count = 1;

	if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size))
		return fail_errno("cannot tell who is calling");
	*client = (struct client){.uid = peer.uid, .pid = peer.pid, .server = server};
	LIST_EACH(other, &server->clients, link)
		count += other->uid == client->uid;

	int err = server->setup.admit(server->setup.context, client, count);
	if (err)
		return err;
	err = sd_event_add_io(sd_event_source_get_event(server->source), &client->source, socket,
			      EPOLLIN, on_message, client);
	return err < 0 ? fail_system(err, "cannot serve another client") : 0;
}

static int on_connection(sd_event_source *source, int listener, uint32_t events, void *data)
{
	struct server *server = data;
	AUTO_FREE struct client *client = xcalloc(1, sizeof(*client));
	AUTO_CLOSE int socket = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

	(void)source;
	(void)events;
	if (socket < 0)
		return 0;
	if (admit(server, client, socket)) {
		AUTO_JSON *reply = error_reply();

		(void)message_send(socket, reply, -1);
		return 0;
	}
	sd_event_source_set_io_fd_own(client->source, true);
	LIST_INSERT_HEAD(&server->clients, client, link);
	client = NULL;
	(void)MOVE_FD(socket);
	return 0;
}

int server_start(sd_event *loop, int socket, const struct server_setup *setup, struct server **out)
{
	AUTO_FREE struct server *server = xcalloc(1, sizeof(*server));
	int err = sd_event_add_io(loop, &server->source, socket, EPOLLIN, on_connection, server);

	if (err < 0) {
		close(socket);
		return fail_system(err, "cannot serve " CONTROL_SOCKET);
	}
	sd_event_source_set_io_fd_own(server->source, true);
	server->setup = *setup;
	*out = MOVE(server);
	return 0;
}

void server_free(struct server *server)
{
	if (!server)
		return;
	sd_event_source_disable_unref(server->source);
	LIST_EACH(client, &server->clients, link)
		client_free(client);
	free(server);
}

bool server_has_clients(const struct server *server)
{
	return !LIST_EMPTY(&server->clients);
}
