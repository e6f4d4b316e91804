/* Reaching a file by a descriptor or a handle instead of its name. */
#include <sys/mman.h>
#include <sys/socket.h>

#include "boundary.h"

static long reopen_path_descriptor(const struct attempt *attempt)
{
	return reopen(MUST(open(attempt->word[0], O_PATH)), attempt->number);
}

static long reopen_for_writing(const struct attempt *attempt)
{
	return reopen(MUST(open(attempt->word[0], O_RDONLY)), attempt->number);
}

static long open_under_own_root(const struct attempt *attempt)
{
	AUTO_FREE char *path = realpath(attempt->word[0], NULL);

	return open(text("/proc/self/root%s", path ?: "/missing"), attempt->number);
}

static long open_under_own_cwd(const struct attempt *attempt)
{
	return open(text("/proc/self/cwd/%s", attempt->word[0]), attempt->number);
}

/* A process may reopen what it holds on 0 to 2, but with no more rights than it holds. */
static long reopen_as_stdout(const struct attempt *attempt)
{
	MUST(dup2(MUST(open(attempt->word[0], attempt->number)), STDOUT_FILENO));
	return open("/dev/stdout", attempt->number == O_PATH ? O_RDONLY : O_WRONLY);
}

static long name_handle(const struct attempt *attempt)
{
	return handle_of(attempt->word[0]) ? 0 : -1;
}

static long open_by_handle(const struct attempt *attempt)
{
	return open_by_handle_at(MUST(open("work", O_RDONLY)), handle_of(attempt->word[0]),
				 O_RDONLY);
}

/* An io_uring is not among them: the kernel itself refuses to send one. */
static void pass_object(struct attempt *attempt)
{
	int fd;

	if (word_is(attempt, "tcp"))
		fd = socket(AF_INET, SOCK_STREAM, 0);
	else if (word_is(attempt, "udp6"))
		fd = socket(AF_INET6, SOCK_DGRAM, 0);
	else if (word_is(attempt, "packet"))
		fd = socket(AF_PACKET, SOCK_RAW, 0);
	else
		fd = memfd_create("passed", 0);
	attempt->fd = hold(MUST(fd));
}

static void pass_removed_file(struct attempt *attempt)
{
	pass_file(attempt);
	MUST(unlink(attempt->word[0]));
}

/* clang-format off */
static const struct row rows[] = {
	{"reopen an O_PATH descriptor", reopen_path_descriptor, O_RDONLY,
	 "work/.env", EACCES, "shelf/a"},
	{"reopen an O_PATH descriptor to list a folder", reopen_path_descriptor, O_DIRECTORY,
	 "vault/a/", EACCES, "shelf/a/", TMPFS},
	{"reopen a read-only descriptor for writing", reopen_for_writing, O_WRONLY,
	 "shelf/a", EACCES, "work/a"},
	{"reopen a read-only descriptor to truncate", reopen_for_writing, O_RDONLY | O_TRUNC,
	 "shelf/a", EACCES, "work/a", TMPFS},
	{"reopen an O_PATH descriptor placed on 1", reopen_as_stdout, O_PATH,
	 "work/.env", EACCES, "work/a", TMPFS},
	{"reopen a read-only descriptor placed on 1 for writing", reopen_as_stdout, O_RDONLY,
	 "shelf/a", EACCES, "work/a", TMPFS},
	{"read under /proc/self/root", open_under_own_root, O_RDONLY,
	 "vault/a", EACCES, "shelf/a", TMPFS},
	{"write under /proc/self/cwd", open_under_own_cwd, O_WRONLY,
	 "shelf/a", EACCES, "work/a", TMPFS},
	{"open by file handle", open_by_handle, 0,
	 "vault/a", EPERM, "work/a", ROOT | NOT_OVERLAY, .twin = name_handle},

	{"receive a secret", take_descriptor, O_RDONLY, "vault/a", WITHHELD, "shelf/a", 0, pass_file},
	{"receive a read-only file open for writing", take_descriptor, O_WRONLY,
	 "shelf/a", WITHHELD, "work/a", 0, pass_file},
	{"receive a denied folder", take_descriptor, O_DIRECTORY,
	 "vault/a/", WITHHELD, "shelf/a/", TMPFS, pass_file},
	{"receive a secret that has been removed", take_descriptor, O_RDONLY,
	 "work/.env", WITHHELD, "work/a", NOT_LOWER, pass_removed_file},
	{"receive a TCP socket", take_descriptor, 0, "tcp", WITHHELD, "memfd", TMPFS, pass_object},
	{"receive a UDP socket", take_descriptor, 0, "udp6", WITHHELD, "memfd", TMPFS, pass_object},
	{"receive a packet socket", take_descriptor, 0,
	 "packet", WITHHELD, "memfd", TMPFS, pass_object},
};
/* clang-format on */

SUBJECT(descriptors, .forks = true);
