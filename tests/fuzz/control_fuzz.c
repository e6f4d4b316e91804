/* Any packet, through the framing and the handlers that need no kernel, must get one reply. */
#include <sys/socket.h>

#include "base/text.h"
#include "control/message.h"
#include "daemon/daemon.h"
#include "daemon/requests.h"
#include "sandbox/keeper.h"

static bool needs_no_kernel(const char *name)
{
	return equals(name, "hello") || equals(name, "start") || equals(name, "flush") ||
	       equals(name, "reload") || equals(name, "status") || equals(name, "give-way");
}

/* The compiling child reads this part of a request. */
static void read_policy_request(const cJSON *message)
{
	AUTO_REQUEST request = {0};

	if (policy_request_from_json(cJSON_GetObjectItem(message, "policy"), &request) == 0)
		cJSON_Delete(policy_request_to_json(&request));
}

static void serve(struct client *client, int socket)
{
	static struct keeper keeper;
	struct daemon daemon = {.keeper = &keeper};
	const struct request_type *type = NULL;
	AUTO_JSON *request = NULL;
	int err = message_receive(socket, &request, NULL)
			  ?: request_find_type(request_types, request, &type);

	read_policy_request(request);
	if (err || !needs_no_kernel(type->name) || type->handle(&daemon, client, request, -1))
		client_fail(client);
	if (client->on_close)
		client->on_close(client);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static sd_event *loop;
	static int ends[2];
	static sd_event_source *source;
	AUTO_JSON *reply = NULL;

	if (!loop && (sd_event_new(&loop) < 0 ||
		      socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, ends) ||
		      sd_event_add_io(loop, &source, ends[0], EPOLLIN, NULL, NULL) < 0))
		abort();
	if (send(ends[1], data, size, 0) < 0)
		return 0;
	serve(&(struct client){.uid = 1000, .source = source}, ends[0]);
	if (message_receive(ends[1], &reply, NULL))
		abort();
	return 0;
}
