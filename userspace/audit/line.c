#include "audit/line.h"

#include "base/cleanup.h"
#include "base/text.h"

/* A byte grows to five at most. OCSF allows 65,535, and a record has to hold a dozen of these. */
#define MAX_TEXT_SIZE 6400

static void add_key(struct buffer *line, const char *key)
{
	bool is_first = line->size &&
			(line->data[line->size - 1] == '{' || line->data[line->size - 1] == '[');

	if (!key) {
		buffer_append(line, ",", !is_first);
		return;
	}
	line_raw(line, is_first ? "\"" : ",\"");
	line_raw(line, key);
	line_raw(line, "\":");
}

void line_value(struct buffer *line, const char *key, const char *json)
{
	add_key(line, key);
	line_raw(line, json);
}

void line_open(struct buffer *line, const char *key)
{
	line_value(line, key, "{");
}

void line_open_array(struct buffer *line, const char *key)
{
	line_value(line, key, "[");
}

void line_number(struct buffer *line, const char *key, uint64_t value)
{
	char digits[24], *first = digits + sizeof(digits) - 1;

	*first = '\0';
	do
		*--first = (char)('0' + value % 10);
	while (value /= 10);
	line_value(line, key, first);
}

/* text_escape() leaves no control character, so only these two need a backslash. */
void line_whole_text(struct buffer *line, const char *key, const char *bytes)
{
	AUTO_FREE char *safe = text_escape(bytes);

	line_value(line, key, "\"");
	for (const char *at = safe;; at++) {
		size_t plain = strcspn(at, "\"\\");

		buffer_append(line, at, plain);
		at += plain;
		if (!*at)
			break;
		line_raw(line, *at == '"' ? "\\\"" : "\\\\");
	}
	line_raw(line, "\"");
}

void line_text(struct buffer *line, const char *key, const char *bytes)
{
	if (!bytes)
		return;
	AUTO_FREE char *cut =
		strlen(bytes) > MAX_TEXT_SIZE ? xformat("%.*s...", MAX_TEXT_SIZE, bytes) : NULL;
	line_whole_text(line, key, cut ?: bytes);
}
