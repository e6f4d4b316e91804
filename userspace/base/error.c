#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"

static _Thread_local char *message;

void set_error(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *text = xvformat(format, args);
	va_end(args);
	free(EXCHANGE(message, text));
}

void set_system_error(int err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	AUTO_FREE char *text = xvformat(format, args);
	va_end(args);
	set_error("%s: %s", text, strerror(-err));
}

const char *last_error(void)
{
	return message ? message : "unknown error";
}

void say(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	AUTO_FREE char *text = xvformat(format, args);
	va_end(args);

	const char *prefix = "paddock: ";
	for (char *rest = text; rest; prefix = "  ") {
		AUTO_FREE char *line = text_escape(strsep(&rest, "\n"));
		(void)fprintf(stderr, "%s%s\n", prefix, line);
	}
}
