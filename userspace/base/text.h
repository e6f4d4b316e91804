#pragma once

#include <stdbool.h>
#include <string.h>

/*
 * Makes foreign bytes safe to show and valid as UTF-8. Control characters, direction overrides
 * and invalid bytes become \xNN. Text that is safe already comes back unchanged.
 */
char *text_escape(const char *bytes);

static inline bool equals(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

static inline bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* NULL is among nothing. */
static inline bool is_among(const char *text, const char *const *list, size_t count)
{
	for (size_t i = 0; text && i < count; i++)
		if (equals(text, list[i]))
			return true;
	return false;
}

/* What follows `folder` in `path`: "" or "/...". NULL if the path is not at or below it. */
const char *path_below(const char *path, const char *folder);
