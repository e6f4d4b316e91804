/* JSON as RFC 8259 has it, with line numbers. cJSON alone is more lenient and keeps none. */
#pragma once

#include "base/json.h"

/* `text` must be followed by a NUL. It must hold an object; no value at all means `{}`. */
int strict_json_parse(const char *source, const char *text, size_t size, cJSON **out);
/* Never waits, whatever is at `path`. Fails with -ENOENT if nothing is. */
int strict_json_read(const char *path, cJSON **out);

static inline unsigned json_line(const cJSON *value)
{
	return (unsigned)value->valueint;
}

/* Sets the message, after "SOURCE:LINE: ". It stays on one line, whatever the file put in it. */
PRINTF_LIKE(3) void set_error_at(const char *source, unsigned line, const char *format, ...);
#define fail_at(...) (set_error_at(__VA_ARGS__), -EINVAL)
