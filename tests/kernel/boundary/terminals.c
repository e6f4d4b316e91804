/* Typing into a terminal, and opening one that belongs to someone else. */
#include <linux/tiocl.h>
#include <signal.h>
#include <sys/ioctl.h>

#include "boundary.h"

#define CONSOLE "/dev/boundary/granted/console"

static const char *new_terminal(int master)
{
	MUST(unlockpt(master));
	return ptsname(master) ?: "/missing";
}

static const char *own_terminal(void)
{
	return new_terminal(MUST(posix_openpt(O_RDWR | O_NOCTTY)));
}

/* The kernel only takes these requests from a process that the terminal controls. */
static int controlling_terminal(const struct attempt *attempt)
{
	int fd;

	MUST(signal(SIGHUP, SIG_IGN) == SIG_ERR ? -1 : 0);
	MUST(setsid());
	fd = MUST(open(word_is(attempt, "own") ? own_terminal() : attempt->word[0], O_RDWR));
	MUST(ioctl(fd, TIOCSCTTY, 0));
	return fd;
}

static long request(const struct attempt *attempt)
{
	char argument = TIOCL_GETSHIFTSTATE;

	return ioctl(controlling_terminal(attempt), attempt->number, &argument);
}

static long request_32bit(const struct attempt *attempt)
{
	return ioctl_32bit(controlling_terminal(attempt), attempt->number, 'x');
}

static long get_size(const struct attempt *attempt)
{
	return ioctl(controlling_terminal(attempt), TIOCGWINSZ, &(struct winsize){0});
}

static void add_terminal(struct attempt *attempt)
{
	if (attempt->twin)
		return;
	act_as_user();
	snprintf(attempt->word[0], WORD_SIZE, "%s",
		 new_terminal(hold(MUST(posix_openpt(O_RDWR | O_NOCTTY)))));
	act_as_root();
}

static long open_terminal(const struct attempt *attempt)
{
	return open(word_is(attempt, "own") ? own_terminal() : attempt->word[0],
		    attempt->number | O_NOCTTY);
}

/* clang-format off */
static const struct row rows[] = {
	{"TIOCSTI", request, TIOCSTI, "own", EPERM, "own", .twin = get_size},
	{"TIOCSTI with high bits set", request, TIOCSTI | 1L << 32,
	 "own", EPERM, "own", .twin = get_size},
	{"TIOCSTI as a 32-bit program", request_32bit, TIOCSTI, "own", EPERM, "own", .twin = get_size},
	{"TIOCLINUX", request, TIOCLINUX, CONSOLE, EPERM, CONSOLE, .twin = get_size},
	{"read another terminal", open_terminal, O_RDONLY, "outside", EACCES, "own", 0, add_terminal},
	{"write another terminal", open_terminal, O_WRONLY, "outside", EACCES, "own", 0, add_terminal},
};
/* clang-format on */

SUBJECT(terminals, .needs = TMPFS, .forks = true);
