#include "resolver/resolver.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/process.h"

#define PROGRAM "paddock-dns"
#define QUEUE_BYTES (16 << 20)
#define RESTART_PAUSE_US 200000
#define IDLE_US 30000000 /* longer than any client waits for a reply */

struct resolver {
	struct resolver_setup setup;
	sd_event_source *source, *idle; /* NULL while there is no child */
	pid_t child;
	uint64_t started;
};

int resolver_open_program(void)
{
	AUTO_FREE char *path = program_beside(PROGRAM);

	if (!path)
		return -ENOENT;
	int fd = open(path, O_PATH | O_CLOEXEC);
	return fd < 0 ? fail_errno("cannot find %s, which is installed with paddock", path) : fd;
}

struct resolver *resolver_new(const struct resolver_setup *setup)
{
	struct resolver *resolver = xcalloc(1, sizeof(*resolver));

	resolver->setup = *setup;
	return resolver;
}

static void stop(struct resolver *resolver)
{
	resolver->source = sd_event_source_disable_unref(resolver->source);
	resolver->idle = sd_event_source_disable_unref(resolver->idle);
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

static int give_up(struct resolver *resolver)
{
	stop(resolver);
	resolver->setup.handler(resolver->setup.owner, NULL);
	return 0;
}

static int on_idle(sd_event_source *source, uint64_t now, void *resolver)
{
	(void)source, (void)now;
	return give_up(resolver);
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
		resolver->setup.handler(resolver->setup.owner, &message);
		return 0;
	}
	say("the resolver has ended; the next look-up starts another");
	return give_up(resolver);
}

/* A new program, not a mere fork, so that it holds nothing of the daemon's memory. */
static pid_t spawn(const struct resolver_setup *setup, int channel)
{
	char *arguments[] = {PROGRAM, NULL}, *environment[] = {NULL};
	const int keep[] = {channel, setup->program, setup->netns_fd};
	pid_t child = fork_helper(keep, COUNT_OF(keep));

	if (child)
		return child;
	if (dup2(channel, STDIN_FILENO) >= 0 &&
	    (setup->netns_fd < 0 || setns(setup->netns_fd, CLONE_NEWNET) == 0))
		fexecve(setup->program, arguments, environment);
	say("cannot start the resolver: %m");
	_exit(EXIT_OWN_FAILURE);
}

static int start(struct resolver *resolver)
{
	sd_event *loop = resolver->setup.loop;
	int pair[2], queue = QUEUE_BYTES;
	uint64_t now = 0;

	(void)sd_event_now(loop, CLOCK_MONOTONIC, &now);
	if (now < resolver->started + RESTART_PAUSE_US)
		return fail(-EAGAIN, "the resolver ended as soon as it started");
	resolver->started = now;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair))
		return fail_errno("cannot start the resolver");
	AUTO_CLOSE int ours = pair[0];
	AUTO_CLOSE int theirs = pair[1];
	(void)setsockopt(ours, SOL_SOCKET, SO_SNDBUFFORCE, &queue, sizeof(queue));

	resolver->child = spawn(&resolver->setup, theirs);
	int err = resolver->child;
	if (err >= 0)
		err = sd_event_add_time_relative(loop, &resolver->idle, CLOCK_MONOTONIC, IDLE_US, 0,
						 on_idle, resolver);
	if (err >= 0)
		err = sd_event_add_io(loop, &resolver->source, ours, EPOLLIN, on_message, resolver);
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
	(void)sd_event_source_set_time_relative(resolver->idle, IDLE_US);
	if (send(sd_event_source_get_io_fd(resolver->source), message,
		 MESSAGE_HEADER_SIZE + message->size, MSG_DONTWAIT | MSG_NOSIGNAL) < 0)
		return fail_errno("cannot reach the resolver");
	return 0;
}
