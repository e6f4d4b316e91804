/* A scope owns a resource until MOVE hands it over. */
#pragma once

#include <stdlib.h>
#include <unistd.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Lets AUTO(type) release a `struct type *` with type_free(), which must accept NULL. */
#define DEFINE_AUTO(type)                                                                          \
	static inline void type##_release(struct type **object)                                    \
	{                                                                                          \
		type##_free(*object);                                                              \
	}

#define AUTO(type) __attribute__((cleanup(type##_release))) struct type
#define AUTO_FREE __attribute__((cleanup(memory_release)))
#define AUTO_CLOSE __attribute__((cleanup(fd_close)))

#define EXCHANGE(variable, value)                                                                  \
	({                                                                                         \
		__typeof__(variable) previous_ = (variable);                                       \
		(variable) = (value);                                                              \
		previous_;                                                                         \
	})
#define MOVE(pointer) EXCHANGE(pointer, NULL)
#define MOVE_FD(fd) EXCHANGE(fd, -1)

static inline void memory_release(void *pointer)
{
	free(*(void **)pointer);
}

static inline void fd_close(int *fd)
{
	if (*fd >= 0)
		close(MOVE_FD(*fd));
}
