#include "cli/run/window.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/file.h"
#include "base/text.h"
#include "control/message.h"
#include "sandbox/keeper.h"

#define KEPT_EVENT_BYTES (1UL << 20)
#define BACKLOG 64

static socklen_t address_of(const char *sandbox, struct sockaddr_un *address)
{
	*address = (struct sockaddr_un){.sun_family = AF_UNIX};
	int length = snprintf(address->sun_path + 1, sizeof(address->sun_path) - 1, "paddock/%.32s",
			      sandbox);

	return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
}

int window_listen(const char *sandbox)
{
	AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	struct sockaddr_un address;
	socklen_t size = address_of(sandbox, &address);

	if (fd < 0 || bind(fd, (struct sockaddr *)&address, size) || listen(fd, BACKLOG))
		return -1;
	return MOVE_FD(fd);
}

void window_add_event(struct window *window, const char *line, size_t size)
{
	struct buffer *events = &window->events;

	buffer_append(events, line, size);
	if (events->size < 2 * KEPT_EVENT_BYTES)
		return;
	const char *end = strchr(events->data + KEPT_EVENT_BYTES, '\n');
	size_t cut = end ? (size_t)(end - events->data) + 1 : events->size;

	events->size -= cut;
	window->dropped += cut;
	memmove(events->data, events->data + cut, events->size + 1);
}

/* Anyone on the host can reach an abstract socket. */
static bool is_inside(int caller, const char *sandbox)
{
	AUTO_BUFFER groups = {0};
	struct ucred peer;
	socklen_t size = sizeof(peer);

	if (getsockopt(caller, SOL_SOCKET, SO_PEERCRED, &peer, &size) || peer.uid != geteuid())
		return false;
	AUTO_FREE char *path = xformat("/proc/%d/cgroup", peer.pid);
	AUTO_FREE char *own = xformat(PARENT_CGROUP "/%s", sandbox);
	return file_read(path, 1 << 16, &groups) == 0 && strstr(groups.data, own);
}

int window_accept(const struct window *window, const char *sandbox)
{
	AUTO_CLOSE int caller = accept4(window->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

	return caller >= 0 && is_inside(caller, sandbox) ? MOVE_FD(caller) : -1;
}

static void send_copy(int caller, const cJSON *message, const struct buffer *bytes)
{
	AUTO_CLOSE int copy = memfd_create("paddock", MFD_CLOEXEC);

	/* A caller that gets nothing says so itself. */
	if (copy >= 0 && !fd_write_all(copy, bytes->data, bytes->size) && !lseek(copy, 0, SEEK_SET))
		(void)message_send(caller, message, copy);
}

void window_show(const struct window *window, int caller, int policy)
{
	AUTO_JSON *message = cJSON_CreateObject();
	AUTO_BUFFER packed = {0};

	cJSON_AddNumberToObject(message, "dropped", (double)window->dropped);
	send_copy(caller, message, &window->events);
	if (policy >= 0 && fd_read_all(policy, MAX_PACKED_POLICY, &packed) == 0)
		send_copy(caller, message, &packed);
}

void window_clear(struct window *window)
{
	fd_close(&window->listener);
	buffer_clear(&window->events);
}

const char *window_sandbox(void)
{
	const char *id = getenv("PADDOCK_SANDBOX");

	return id && *id ? id : NULL;
}

static int receive_copy(int launcher, struct window *window, struct buffer *bytes)
{
	AUTO_JSON *message = NULL;
	AUTO_CLOSE int copy = -1;

	if (message_receive(launcher, &message, &copy) || copy < 0)
		return fail(-ECONNRESET, "this sandbox's `paddock run` gave no answer");
	window->dropped = json_number(message, "dropped");
	buffer_append(bytes, "", 0);
	return fd_read_all(copy, MAX_PACKED_POLICY, bytes);
}

int window_look(struct window *window, struct policy **policy)
{
	AUTO_CLOSE int launcher = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	AUTO_BUFFER packed = {0};
	struct sockaddr_un address;

	if (!window_sandbox())
		return fail(-ENOENT, "this is no sandbox; from outside, use `paddock events`");
	socklen_t size = address_of(window_sandbox(), &address);
	if (launcher < 0 || connect(launcher, (struct sockaddr *)&address, size))
		return fail_errno("cannot reach this sandbox's `paddock run`");
	int err = receive_copy(launcher, window, &window->events);
	if (err || !policy)
		return err;
	return receive_copy(launcher, window, &packed)
		       ?: policy_unpack(packed.data, packed.size, policy);
}
