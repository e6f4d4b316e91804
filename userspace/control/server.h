/* The daemon's socket. It knows clients by their peer credentials, and never waits for one. */
#pragma once

#include <sys/types.h>
#include <systemd/sd-event.h>

#include "base/json.h"
#include "base/list.h"

struct client {
	uid_t uid;
	pid_t pid;
	/* A handler may set these to hear when the client has gone. */
	void (*on_close)(struct client *client);
	void *data;

	/* The rest is the server's own. */
	struct server *server;
	sd_event_source *source;
	bool awaits_reply;
	LIST_ENTRY(client) link;
};

struct request_type {
	const char *name;
	/*
	 * Either fails, or calls client_reply() or client_fail() now or later. `fd` is borrowed,
	 * and -1 if the request came without one.
	 */
	int (*handle)(void *context, struct client *client, const cJSON *request, int fd);
};

struct server_setup {
	const struct request_type *types; /* up to one with no name */
	void *context;
	/* Fails if the client may not connect, being the user's connection number `count`. */
	int (*admit)(void *context, const struct client *client, size_t count);
};

struct server;

/* Clients can connect from now on, and wait for server_start(). Returns the socket. */
int server_listen(void);
/* Takes over the socket. */
int server_start(sd_event *loop, int socket, const struct server_setup *setup, struct server **out);
void server_free(struct server *server);
bool server_has_clients(const struct server *server);

/* Checks a request's form and finds its type. */
int request_find_type(const struct request_type *types, const cJSON *request,
		      const struct request_type **out);

/* A client that does not read its replies is dropped, but never during these calls. */
void client_reply(struct client *client, const cJSON *reply, int fd);
/* Replies with last_error(). */
void client_fail(struct client *client);
