#include "resolver/resolver.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/error.h"
#include "base/memory.h"

#define QUEUE_BYTES (16 << 20)
#define RESTART_PAUSE_US 200000

struct resolver {
	sd_event *loop;
	resolver_handler *handler;
	void *owner;
	sd_event_source *source; /* NULL while there is no child */
	pid_t child;
	uint64_t started;
};

struct resolver *resolver_new(sd_event *loop, resolver_handler *handler, void *owner)
{
	struct resolver *resolver = xcalloc(1, sizeof(*resolver));

	*resolver = (struct resolver){.loop = loop, .handler = handler, .owner = owner};
	return resolver;
}

static void stop(struct resolver *resolver)
{
	resolver->source = sd_event_source_disable_unref(resolver->source);
	if (resolver->child <= 0)
		return;
	(void)kill(resolver->child, SIGKILL);
	(void)TEMP_FAILURE_RETRY(waitpid(resolver->child, NULL, 0));
	resolver->child = 0;
}

void resolver_free(struct resolver *resolver)
{
	if (resolver)
		stop(resolver);
	free(resolver);
}

static int on_message(sd_event_source *source, int fd, uint32_t events, void *data)
{
	struct resolver *resolver = data;
	struct dns_message message;
	ssize_t size = recv(fd, &message, sizeof(message), MSG_DONTWAIT);

	(void)source, (void)events;
	if (size < 0 && errno == EAGAIN)
		return 0;
	if (size > 0 && message_is_whole(&message, (size_t)size)) {
		resolver->handler(resolver->owner, &message);
		return 0;
	}
	say("the resolver has ended; the next look-up starts another");
	stop(resolver);
	resolver->handler(resolver->owner, NULL);
	return 0;
}

/* A new program, not a mere fork, so that it holds nothing of the daemon's memory. */
static int spawn(int channel, pid_t *child)
{
	char *arguments[] = {"paddock", RESOLVER_COMMAND, NULL}, *environment[] = {NULL};
	posix_spawn_file_actions_t actions;
	int err = posix_spawn_file_actions_init(&actions);

	if (err)
		return -err;
	err = posix_spawn_file_actions_adddup2(&actions, channel, STDIN_FILENO);
	if (!err)
		err = posix_spawn(child, "/proc/self/exe", &actions, NULL, arguments, environment);
	posix_spawn_file_actions_destroy(&actions);
	return -err;
}

static int start(struct resolver *resolver)
{
	int pair[2], queue = QUEUE_BYTES;
	uint64_t now = 0;

	(void)sd_event_now(resolver->loop, CLOCK_MONOTONIC, &now);
	if (now < resolver->started + RESTART_PAUSE_US)
		return fail(-EAGAIN, "the resolver ended as soon as it started");
	resolver->started = now;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair))
		return fail_errno("cannot start the resolver");
	AUTO_CLOSE int ours = pair[0];
	AUTO_CLOSE int theirs = pair[1];
	(void)setsockopt(ours, SOL_SOCKET, SO_SNDBUFFORCE, &queue, sizeof(queue));

	int err = spawn(theirs, &resolver->child);
	if (!err)
		err = sd_event_add_io(resolver->loop, &resolver->source, ours, EPOLLIN, on_message,
				      resolver);
	if (err < 0) {
		stop(resolver);
		return fail_system(err, "cannot start the resolver");
	}
	(void)MOVE_FD(ours);
	return sd_event_source_set_io_fd_own(resolver->source, true);
}

int resolver_send(struct resolver *resolver, const struct dns_message *message)
{
	int err = resolver->source ? 0 : start(resolver);

	if (err < 0)
		return err;
	if (send(sd_event_source_get_io_fd(resolver->source), message,
		 MESSAGE_HEADER_SIZE + message->size, MSG_DONTWAIT | MSG_NOSIGNAL) < 0)
		return fail_errno("cannot reach the resolver");
	return 0;
}
