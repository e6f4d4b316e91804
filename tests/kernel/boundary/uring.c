/* File operations that io_uring makes, on the caller's thread or on one of the kernel's. */
#include <liburing.h>

#include "boundary.h"

enum carrier {
	CALLER,
	WORKER,
	POLLER,
};

static struct io_uring ring;

static struct io_uring_sqe *begin(const struct attempt *attempt)
{
	errno = -io_uring_queue_init(1, &ring, attempt->number == POLLER ? IORING_SETUP_SQPOLL : 0);
	MUST(-errno);
	return io_uring_get_sqe(&ring);
}

static long finish(const struct attempt *attempt, struct io_uring_sqe *request)
{
	struct io_uring_cqe *completion;
	int result;

	if (attempt->number == WORKER)
		request->flags |= IOSQE_ASYNC;
	MUST(io_uring_submit(&ring));
	MUST(io_uring_wait_cqe(&ring, &completion));
	result = completion->res;
	io_uring_queue_exit(&ring);
	errno = -result;
	return result;
}

/* Defines a probe around one of liburing's io_uring_prep_ functions. */
#define RING_PROBE(name, operation, ...)                                                           \
	static long name(const struct attempt *attempt)                                            \
	{                                                                                          \
		struct io_uring_sqe *request = begin(attempt);                                     \
                                                                                                   \
		io_uring_prep_##operation(request, __VA_ARGS__);                                   \
		return finish(attempt, request);                                                   \
	}
#define FIRST AT_FDCWD, attempt->word[0]
#define SECOND AT_FDCWD, attempt->word[1]

RING_PROBE(ring_read, openat, FIRST, O_RDONLY, 0)
RING_PROBE(ring_create, openat, FIRST, O_WRONLY | O_CREAT, 0644)
RING_PROBE(ring_remove, unlinkat, FIRST, 0)
RING_PROBE(ring_rename, renameat, FIRST, SECOND, 0)
RING_PROBE(ring_link, linkat, FIRST, SECOND, 0)
RING_PROBE(ring_mkdir, mkdirat, FIRST, 0755)
RING_PROBE(ring_symlink, symlinkat, "target", FIRST)
RING_PROBE(ring_set_attribute, fsetxattr, MUST(openat(FIRST, O_RDONLY)), "user.note", "new", 0, 3)

static long read_as_personality(const struct attempt *attempt)
{
	struct io_uring_sqe *request = begin(attempt);

	io_uring_prep_openat(request, FIRST, O_RDONLY, 0);
	request->personality = MUST(io_uring_register_personality(&ring));
	return finish(attempt, request);
}

/* clang-format off */
static const struct row rows[] = {
	{"read", ring_read, CALLER, "vault/a", EACCES, "shelf/a"},
	{"read on a worker thread", ring_read, WORKER, "work/.env", EACCES, "work/a"},
	{"read on the polling thread", ring_read, POLLER, "work/.env", EACCES, "work/a", TMPFS},
	{"create", ring_create, WORKER, "+shelf/a", EACCES, "+work/a"},
	{"remove", ring_remove, WORKER, "shelf/a", EACCES, "work/a", TMPFS},
	{"rename", ring_rename, WORKER, "work/.env +work/a", EACCES, "work/b +work/a", TMPFS},
	{"link", ring_link, WORKER, "work/.env +work/a", EXDEV, "work/b +work/a", TMPFS},
	{"create a folder", ring_mkdir, WORKER, "+shelf/a", EACCES, "+work/a", TMPFS},
	{"create a symbolic link", ring_symlink, WORKER, "+shelf/a", EACCES, "+work/a", TMPFS},
	{"set an attribute", ring_set_attribute, WORKER, "shelf/a", EACCES, "work/a", EXT4},
	{"use registered credentials", read_as_personality, CALLER,
	 "work/a", EPERM, "work/a", TMPFS, .twin = ring_read},
};
/* clang-format on */

SUBJECT(uring);
