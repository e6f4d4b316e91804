#include "control/client.h"

#include <sys/socket.h>
#include <sys/un.h>

#include "base/cleanup.h"
#include "base/paths.h"
#include "control/message.h"

int control_connect(void)
{
	const struct sockaddr_un address = {AF_UNIX, CONTROL_SOCKET};
	AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);

	if (fd >= 0 && connect(fd, (const struct sockaddr *)&address, sizeof(address)) == 0)
		return MOVE_FD(fd);
	if (errno == ENOENT || errno == ECONNREFUSED)
		return fail(-ENOENT, "no daemon is running\nFix: start `sudo paddock daemon`.");
	if (errno == EACCES && getenv("PADDOCK_SANDBOX"))
		return fail(-EACCES, "this is a sandbox, and sandboxes cannot reach the daemon\n"
				     "Fix: run this command in a terminal outside.");
	return fail_errno("cannot connect to " CONTROL_SOCKET);
}

cJSON *control_request(const char *name)
{
	cJSON *request = cJSON_CreateObject();

	cJSON_AddNumberToObject(request, "version", PROTOCOL_VERSION);
	cJSON_AddStringToObject(request, "request", name);
	return request;
}

int control_call(int socket, const cJSON *request, int fd, cJSON **reply, int *reply_fd)
{
	AUTO_JSON *message = NULL;
	int err = message_send(socket, request, fd);

	/* A daemon that turns a client away says why, then hangs up. */
	if (!err || err == -ECONNRESET)
		err = message_receive(socket, &message, reply_fd);
	if (err == -ECONNRESET)
		err = message_receive(socket, &message, reply_fd);
	if (err)
		return err;
	if (json_text(message, "error"))
		return fail(-EREMOTEIO, "%s", json_text(message, "error"));
	if (reply)
		*reply = MOVE(message);
	return 0;
}
