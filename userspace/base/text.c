#include "base/text.h"

#include <stdint.h>

#include "base/memory.h"

static bool steers_display(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0) || code == 0x61c || code == 0x200e ||
	       code == 0x200f || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

/* Length of the character at `at`, or 0 if it must be escaped. mbrtowc would need a locale. */
static size_t printable_length(const unsigned char *at)
{
	static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
	size_t length = at[0] < 0x80 ? 1 : at[0] < 0xe0 ? 2 : at[0] < 0xf0 ? 3 : 4;
	uint32_t code = length == 1 ? at[0] : at[0] & (0x7fU >> length);

	if ((at[0] & 0xc0) == 0x80 || at[0] > 0xf4)
		return 0;
	for (size_t i = 1; i < length; i++) {
		if ((at[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (at[i] & 0x3f);
	}
	if (code < smallest[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return 0;
	return steers_display(code) ? 0 : length;
}

char *text_escape(const char *bytes)
{
	struct buffer safe = {0};
	const unsigned char *at = (const unsigned char *)bytes;

	for (;; at++) {
		const unsigned char *start = at;

		for (size_t length; (length = printable_length(at));)
			at += length;
		buffer_append(&safe, start, (size_t)(at - start));
		if (!*at)
			return safe.data;
		buffer_format(&safe, "\\x%02x", *at);
	}
}

const char *path_below(const char *path, const char *folder)
{
	if (equals(folder, "/"))
		return equals(path, "/") ? "" : path;
	if (!starts_with(path, folder))
		return NULL;
	path += strlen(folder);
	return *path == '\0' || *path == '/' ? path : NULL;
}
