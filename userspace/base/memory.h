/* Allocation that ends the process on failure. Enforcement is pinned, so it does not end with it.
 */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

/* The exit status of paddock's own failures, as with env(1). */
#define EXIT_OWN_FAILURE 125

#define NEVER_NULL __attribute__((returns_nonnull))

NEVER_NULL void *xcalloc(size_t count, size_t size);
NEVER_NULL void *xrealloc(void *memory, size_t count, size_t size);
NEVER_NULL char *xstrdup(const char *text);
NEVER_NULL char *xstrndup(const char *text, size_t length);
NEVER_NULL PRINTF_LIKE(1) char *xformat(const char *format, ...);
NEVER_NULL char *xvformat(const char *format, va_list args);

/* A growing array: `ARRAY(int) numbers = {0}; *PUSH(&numbers) = 1; free(numbers.items);` */
#define ARRAY(type)                                                                                \
	struct {                                                                                   \
		type *items;                                                                       \
		size_t count, capacity;                                                            \
	}
/* Appends a zeroed item and yields its address. */
#define PUSH(array)                                                                                \
	((array)->items = array_make_room((array)->items, (array)->count, &(array)->capacity,      \
					  sizeof(__typeof__(*(array)->items))),                    \
	 &(array)->items[(array)->count++])
#define FOR_EACH(item, array)                                                                      \
	for (__typeof__(*(array)->items) *item = (array)->items;                                   \
	     item && item < (array)->items + (array)->count; item++)

NEVER_NULL void *array_make_room(void *items, size_t count, size_t *capacity, size_t item_size);

/* Strings that the list owns. */
struct strings {
	char **items;
	size_t count, capacity;
};

void strings_add(struct strings *list, const char *text);
bool strings_contain(const struct strings *list, const char *text);
void strings_clear(struct strings *list);
#define AUTO_STRINGS __attribute__((cleanup(strings_clear))) struct strings

/* Growing bytes. After any append a NUL follows them, so text can be used as a string. */
struct buffer {
	char *data;
	size_t size, capacity;
};

void buffer_append(struct buffer *buffer, const void *data, size_t size);
PRINTF_LIKE(2) void buffer_format(struct buffer *buffer, const char *format, ...);
void buffer_clear(struct buffer *buffer);
#define AUTO_BUFFER __attribute__((cleanup(buffer_clear))) struct buffer
