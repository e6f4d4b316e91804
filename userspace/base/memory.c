#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/cleanup.h"

static void *or_exit(void *memory)
{
	if (!memory) {
		(void)fputs("paddock: out of memory\n", stderr);
		_exit(EXIT_OWN_FAILURE);
	}
	return memory;
}

void *xcalloc(size_t count, size_t size)
{
	return or_exit(calloc(count ? count : 1, size));
}

void *xrealloc(void *memory, size_t count, size_t size)
{
	return or_exit(reallocarray(memory, count ? count : 1, size));
}

char *xstrdup(const char *text)
{
	return or_exit(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
	return or_exit(strndup(text, length));
}

char *xvformat(const char *format, va_list args)
{
	char *text;

	return or_exit(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *xformat(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *text = xvformat(format, args);
	va_end(args);
	return text;
}

void *array_make_room(void *items, size_t count, size_t *capacity, size_t item_size)
{
	if (count >= *capacity) {
		*capacity = count ? 2 * count : 8;
		items = xrealloc(items, *capacity, item_size);
	}
	memset((char *)items + count * item_size, 0, item_size);
	return items;
}

void strings_add(struct strings *list, const char *text)
{
	*PUSH(list) = xstrdup(text);
}

bool strings_contain(const struct strings *list, const char *text)
{
	FOR_EACH(item, list)
		if (strcmp(*item, text) == 0)
			return true;
	return false;
}

void strings_clear(struct strings *list)
{
	FOR_EACH(item, list)
		free(*item);
	free(list->items);
	*list = (struct strings){0};
}

void buffer_append(struct buffer *buffer, const void *data, size_t size)
{
	if (buffer->size + size >= buffer->capacity) {
		buffer->capacity = 2 * buffer->size + size + 64;
		buffer->data = xrealloc(buffer->data, buffer->capacity, 1);
	}
	if (size)
		memcpy(buffer->data + buffer->size, data, size);
	buffer->size += size;
	buffer->data[buffer->size] = '\0';
}

void buffer_format(struct buffer *buffer, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	AUTO_FREE char *text = xvformat(format, args);
	va_end(args);
	buffer_append(buffer, text, strlen(text));
}

void buffer_clear(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){0};
}
