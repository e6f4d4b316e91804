/* Writes JSON straight into a buffer, where building a tree for each event would be too slow. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "base/memory.h"

/* Each puts a comma first where one is needed. In an array, `key` is NULL. */

void line_open(struct buffer *line, const char *key);
void line_open_array(struct buffer *line, const char *key);
void line_number(struct buffer *line, const char *key, uint64_t value);
/* Foreign bytes, as text_escape() gives them. Very long text is cut, and NULL adds nothing. */
void line_text(struct buffer *line, const char *key, const char *bytes);
/* The same, never cut. */
void line_whole_text(struct buffer *line, const char *key, const char *bytes);
/* `json` is a whole value. */
void line_value(struct buffer *line, const char *key, const char *json);

/* Adds no comma. This is how objects and arrays are closed. */
static inline void line_raw(struct buffer *line, const char *json)
{
	buffer_append(line, json, strlen(json));
}
