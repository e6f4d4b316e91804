#include "control/message.h"

#include <string.h>
#include <sys/socket.h>

#include "base/cleanup.h"

union one_descriptor {
	struct cmsghdr header;
	char space[CMSG_SPACE(sizeof(int))];
};

int message_send(int socket, const cJSON *message, int fd)
{
	AUTO_FREE char *text = json_print(message);
	struct iovec data = {text, strlen(text)};
	union one_descriptor control = {.space = {0}};
	struct msghdr packet = {.msg_iov = &data, .msg_iovlen = 1};

	if (data.iov_len > MAX_MESSAGE_SIZE)
		return fail(-EMSGSIZE,
			    "a message is larger than %d KB; put long settings in a file",
			    MAX_MESSAGE_SIZE >> 10);
	if (fd >= 0) {
		control.header = (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof(fd)),
						  .cmsg_level = SOL_SOCKET,
						  .cmsg_type = SCM_RIGHTS};
		memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
		packet.msg_control = &control;
		packet.msg_controllen = sizeof(control);
	}
	if (TEMP_FAILURE_RETRY(sendmsg(socket, &packet, MSG_NOSIGNAL)) >= 0)
		return 0;
	return errno == EPIPE ? fail(-ECONNRESET, "the daemon has gone")
			      : fail_errno("cannot send a message");
}

int message_parse(const char *bytes, size_t size, cJSON **message)
{
	AUTO_JSON *json = cJSON_ParseWithLength(bytes, size);

	if (!cJSON_IsObject(json))
		return fail(-EBADMSG, "a message is not a JSON object");
	*message = MOVE(json);
	return 0;
}

int message_receive(int socket, cJSON **message, int *fd)
{
	AUTO_FREE char *bytes = xrealloc(NULL, MAX_MESSAGE_SIZE, 1);
	struct iovec data = {bytes, MAX_MESSAGE_SIZE};
	union one_descriptor control = {.space = {0}};
	/* With no room for padding, the kernel drops a second descriptor. */
	struct msghdr packet = {.msg_iov = &data,
				.msg_iovlen = 1,
				.msg_control = &control,
				.msg_controllen = CMSG_LEN(sizeof(int))};
	AUTO_CLOSE int received = -1;
	ssize_t size = TEMP_FAILURE_RETRY(recvmsg(socket, &packet, MSG_CMSG_CLOEXEC));

	if (size < 0 && errno != ECONNRESET)
		return fail_errno("cannot receive a message");
	if (size >= 0 && packet.msg_controllen && control.header.cmsg_type == SCM_RIGHTS)
		memcpy(&received, CMSG_DATA(&control.header), sizeof(received));
	if (size <= 0)
		return fail(-ECONNRESET, "the daemon has gone");
	if (packet.msg_flags & (MSG_TRUNC | MSG_CTRUNC))
		return fail(-EMSGSIZE, "a message is too large");

	int err = message_parse(bytes, (size_t)size, message);
	if (!err && fd)
		*fd = MOVE_FD(received);
	return err;
}
