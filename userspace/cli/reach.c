#include "cli/reach.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "control/client.h"
#include "host.h"

/* Another daemon may be starting or stopping at the same time. */
#define ATTEMPTS 200
#define PAUSE_MICROSECONDS 25000

/* Under sudo, `run` keeps root as its saved id for this. */
static bool can_be_root(void)
{
	uid_t real, effective, saved;

	return getresuid(&real, &effective, &saved) == 0 && saved == 0;
}

static _Noreturn void exec_daemon(int errors)
{
	int nowhere = open("/dev/null", O_RDWR);

	if (dup2(errors, STDERR_FILENO) < 0 || dup2(nowhere, STDIN_FILENO) < 0 ||
	    dup2(nowhere, STDOUT_FILENO) < 0 || setsid() < 0 || chdir("/") || setresuid(0, 0, 0) ||
	    become(&(struct identity){0}))
		_exit(EXIT_OWN_FAILURE);
	close_all_except(NULL, 0);
	pid_t daemon = fork();
	if (daemon > 0)
		_exit(0);
	if (daemon == 0) {
		AUTO_FREE char *self = realpath("/proc/self/exe", NULL);

		execl(self ?: "/proc/self/exe", "paddock", "daemon", "--on-demand", NULL);
	}
	say("cannot start the daemon: %m");
	_exit(EXIT_OWN_FAILURE);
}

/* Takes back what say() adds, since the message will go through it again. */
static int pass_on(char *said)
{
	AUTO_BUFFER message = {0};

	for (char *line; (line = strsep(&said, "\n")) && *line;)
		buffer_format(&message, "%s%s", message.size ? "\n" : "",
			      line + (starts_with(line, "paddock: ") ? strlen("paddock: ")
				      : strspn(line, " ") < 2        ? 0
								     : 2));
	return fail(-ENOTSUP, "%s", message.data ?: "the daemon did not start");
}

/* The daemon closes its stderr when it is ready, or says there why it is not. */
static int start_daemon(void)
{
	AUTO_BUFFER said = {0};
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return fail_errno("cannot start the daemon");
	AUTO_CLOSE int errors = ends[0];
	pid_t child = fork_helper(&ends[1], 1);
	if (child == 0)
		exec_daemon(ends[1]);
	close(ends[1]);
	if (child < 0)
		return child;
	waitpid(child, NULL, 0);
	return fd_read_all(errors, 8 * BUFSIZ, &said) ?: said.size ? pass_on(said.data) : 0;
}

int daemon_reach(void)
{
	AUTO_JSON *hello = control_request("hello");
	int err = 0;

	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		AUTO_CLOSE int socket = control_connect();

		err = socket < 0 ? socket : control_call(socket, hello, -1, NULL, NULL);
		if (!err)
			return MOVE_FD(socket);
		if (err != -ENOENT && err != -ECONNRESET)
			break;
		if (attempt)
			usleep(PAUSE_MICROSECONDS);
		if (err == -ECONNRESET)
			continue;
		if (!can_be_root())
			return host_check_kernel() ?: host_check_btf() ?: host_check_lsm() ?: fail(-ENOENT,
				"no daemon is running, and only root can start one\n"
				"Fix: start `sudo paddock daemon`, or put sudo before this command.");
		int not_started = start_daemon();
		if (not_started)
			return not_started;
	}
	return err;
}
