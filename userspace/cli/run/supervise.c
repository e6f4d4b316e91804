#include "cli/run/supervise.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/memory.h"

#define TICK_MILLISECONDS 200

int supervise_prepare(void)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	signal(SIGCHLD, SIG_DFL); /* If it was ignored, the exit status would be lost. */
	int fd = signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK);
	return fd < 0 ? fail_errno("cannot handle signals") : fd;
}

static void take_default_action(pid_t target, int number)
{
	sigset_t only;

	sigemptyset(&only);
	sigaddset(&only, number);
	signal(number, SIG_DFL);
	kill(target, number);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	sigprocmask(SIG_BLOCK, &only, NULL);
}

/* The shell waits for this process, so it has to stop and go on when the child does. */
static void stop_with(pid_t child, int number)
{
	AUTO_CLOSE int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NOCTTY);
	pid_t group = getpgid(child);
	bool had_terminal = tcgetpgrp(terminal) == group, shares_job = group == getpgrp();

	/* Someone stopped the child alone, and will wake it alone. */
	if (number == SIGSTOP && !had_terminal)
		return;
	/* An editor suspends its whole job, but cannot signal the part outside the sandbox. */
	take_default_action(had_terminal && shares_job ? 0 : getpid(), number);
	if (shares_job)
		return;
	if (had_terminal && tcgetpgrp(terminal) == getpgrp())
		tcsetpgrp(terminal, group);
	kill(-group, SIGCONT);
}

/* The terminal signals the child itself. Only a hang-up goes to the session's leader alone. */
static bool is_for_child(const struct signalfd_siginfo *info)
{
	if (info->ssi_signo == SIGCHLD || (pid_t)info->ssi_pid == getpid())
		return false;
	return info->ssi_code <= 0 || (info->ssi_signo == SIGHUP && getsid(0) == getpid());
}

int supervise(int signals, int wake, pid_t child, void (*tick)(void *context), void *context)
{
	for (;;) {
		struct pollfd waiting[] = {{.fd = signals, .events = POLLIN},
					   {.fd = wake, .events = POLLIN}};
		struct signalfd_siginfo info;
		int status = 0;
		pid_t changed = waitpid(child, &status, WNOHANG | WUNTRACED);

		if (changed < 0)
			return W_EXITCODE(EXIT_OWN_FAILURE, 0);
		if (changed && !WIFSTOPPED(status))
			return status;
		if (changed)
			stop_with(child, WSTOPSIG(status));
		else if (poll(waiting, COUNT_OF(waiting), TICK_MILLISECONDS) == 0 ||
			 waiting[1].revents)
			tick(context);
		while (read(signals, &info, sizeof(info)) == sizeof(info))
			if (is_for_child(&info))
				kill(child, (int)info.ssi_signo);
	}
}

bool terminal_is_taken(void)
{
	pid_t owner = tcgetpgrp(STDERR_FILENO);

	return owner > 0 && owner != getpgrp() && (kill(-owner, 0) == 0 || errno == EPERM);
}

void supervise_end(void)
{
	sigset_t ending;

	sigemptyset(&ending);
	sigaddset(&ending, SIGINT);
	sigaddset(&ending, SIGTERM);
	/* Those that are pending were meant for the child. */
	while (sigtimedwait(&ending, NULL, &(struct timespec){0}) > 0)
		continue;
	sigprocmask(SIG_UNBLOCK, &ending, NULL);
}

void exit_like(int status)
{
	if (WIFSIGNALED(status)) {
		prctl(PR_SET_DUMPABLE, 0); /* The child has left the core that matters. */
		take_default_action(getpid(), WTERMSIG(status));
	}
	exit(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}
