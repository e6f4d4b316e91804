/* Functions return zero or a negative errno, and leave a message for whoever reports it. */
#pragma once

#include <errno.h>

#define EXIT_USAGE 2

#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

/* Sets the message. last_error() may be among the arguments, to add context. */
PRINTF_LIKE(1) void set_error(const char *format, ...);
/* The same, followed by the text of `err`, which is a negative errno. */
PRINTF_LIKE(2) void set_system_error(int err, const char *format, ...);

/* Each sets the message and yields the negative errno. */
#define fail(err, ...) (set_error(__VA_ARGS__), (err))
#define fail_system(err, ...) (set_system_error(err, __VA_ARGS__), (err))
#define fail_errno(...)                                                                            \
	({                                                                                         \
		int errno_ = negative_errno();                                                     \
		fail_system(errno_, __VA_ARGS__);                                                  \
	})

static inline int negative_errno(void)
{
	int err = -errno;

	return err < 0 ? err : -EIO;
}

const char *last_error(void);

/* Prints "paddock: " and the text to stderr. Only line breaks keep their effect on a terminal. */
PRINTF_LIKE(1) void say(const char *format, ...);
