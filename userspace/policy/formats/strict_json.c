#include "policy/formats/strict_json.h"

#include <ctype.h>
#include <fcntl.h>
#include <iconv.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"
#include "policy/bounds.h"

#define DIGITS "0123456789"

/* Checks each token and notes its line. How the tokens fit together is for cJSON to judge. */
struct scan {
	const char *source, *at, *end;
	unsigned line, depth;
	char previous;
	ARRAY(unsigned) lines; /* of every key and value, in order */
	size_t next_line;
};

void set_error_at(const char *source, unsigned line, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	AUTO_FREE char *message = xvformat(format, args);
	va_end(args);
	AUTO_FREE char *safe = text_escape(message);
	set_error("%s:%u: %s", source, line, safe);
}

static bool is_utf8(const char *text, size_t size)
{
	iconv_t decoder = iconv_open("WCHAR_T", "UTF-8");
	size_t room = size * sizeof(wchar_t);
	AUTO_FREE char *decoded = xcalloc(room, 1);
	char *in = (char *)text, *out = decoded;

	if ((intptr_t)decoder == -1)
		return false;
	(void)iconv(decoder, &in, &size, &out, &room);
	iconv_close(decoder);
	return size == 0;
}

static const char *scan_string(struct scan *scan)
{
	const char *start = ++scan->at;
	bool ascii = true;

	for (; *scan->at != '"'; scan->at++) {
		if ((unsigned char)*scan->at < ' ')
			return "a string is not closed, or holds a raw control character";
		ascii &= isascii((unsigned char)*scan->at);
		if (*scan->at != '\\')
			continue;
		if (!*++scan->at || !strchr("\"\\/bfnrtu", *scan->at) ||
		    (*scan->at == 'u' && strspn(scan->at + 1, DIGITS "abcdefABCDEF") < 4))
			return "unknown escape in a string; write a backslash as \\\\";
		if (starts_with(scan->at, "u0000"))
			return "\\u0000 cannot be part of a setting";
	}
	size_t size = (size_t)(scan->at++ - start);
	return ascii || is_utf8(start, size) ? NULL : "not UTF-8; save the file as UTF-8";
}

static bool skip_digits(struct scan *scan)
{
	size_t count = strspn(scan->at, DIGITS);

	scan->at += count;
	return count > 0;
}

static bool skip_one_of(struct scan *scan, const char *bytes)
{
	bool found = *scan->at && strchr(bytes, *scan->at);

	scan->at += found;
	return found;
}

static bool scan_number(struct scan *scan)
{
	skip_one_of(scan, "-");
	if (!skip_one_of(scan, "0") && !skip_digits(scan))
		return false;
	if (skip_one_of(scan, ".") && !skip_digits(scan))
		return false;
	if (skip_one_of(scan, "eE")) {
		skip_one_of(scan, "+-");
		return skip_digits(scan);
	}
	return !isdigit((unsigned char)*scan->at);
}

static const char *scan_value(struct scan *scan)
{
	static const char *const words[] = {"true", "false", "null"};

	*PUSH(&scan->lines) = scan->line;
	if (scan->lines.count > MAX_JSON_VALUES)
		return "more keys and values than the limit of 400000";
	if (skip_one_of(scan, "{["))
		return ++scan->depth > MAX_NESTING ? "nested deeper than the limit of 64" : NULL;
	if (*scan->at == '"')
		return scan_string(scan);
	if (*scan->at == '/' || *scan->at == '#')
		return "JSON has no comments, and Claude Code rejects them too; remove this one";
	for (size_t i = 0; i < COUNT_OF(words); i++)
		if (starts_with(scan->at, words[i])) {
			scan->at += strlen(words[i]);
			return NULL;
		}
	return scan_number(scan) ? NULL : "not valid JSON; keys and text need double quotes";
}

static int scan_tokens(struct scan *scan)
{
	while (scan->at < scan->end) {
		const char *fault = NULL;
		char first = *scan->at;

		scan->line += first == '\n';
		if (first == ' ' || first == '\t' || first == '\r' || first == '\n') {
			scan->at++;
			continue;
		}
		if (skip_one_of(scan, "}]")) {
			scan->depth -= scan->depth > 0;
			if (scan->previous == ',' && scan->lines.count)
				return fail_at(
					scan->source, scan->lines.items[scan->lines.count - 1],
					"JSON allows no comma before '%c'; remove it", first);
		} else if (!scan->lines.count || !skip_one_of(scan, ",:")) {
			fault = scan_value(scan);
		}
		if (fault)
			return fail_at(scan->source, scan->line, "%s", fault);
		scan->previous = first;
	}
	return 0;
}

static int compare_members(const void *a, const void *b)
{
	const cJSON *left = *(const cJSON *const *)a, *right = *(const cJSON *const *)b;

	return strcmp(left->string, right->string) ?: left->valueint - right->valueint;
}

static int refuse_duplicates(const char *source, const cJSON *object)
{
	AUTO_FREE const cJSON **members =
		xcalloc((size_t)cJSON_GetArraySize(object), sizeof(const cJSON *));
	size_t count = 0;

	for (const cJSON *member = object->child; member; member = member->next)
		members[count++] = member;
	qsort(members, count, sizeof(const cJSON *), compare_members);
	for (size_t i = 1; i < count; i++)
		if (equals(members[i - 1]->string, members[i]->string))
			return fail_at(source, json_line(members[i]),
				       "duplicate key \"%s\", first used on line %u; merge the two",
				       members[i]->string, json_line(members[i - 1]));
	return 0;
}

/* cJSON keeps document order, and `valueint` is a deprecated field that is free to use. */
// NOLINTNEXTLINE(misc-no-recursion): no deeper than MAX_NESTING
static int assign_lines(struct scan *scan, cJSON *value)
{
	if (scan->next_line < scan->lines.count)
		value->valueint = (int)scan->lines.items[scan->next_line];
	scan->next_line += value->string ? 2 : 1;
	for (cJSON *child = value->child; child; child = child->next) {
		int err = assign_lines(scan, child);

		if (err)
			return err;
	}
	return cJSON_IsObject(value) ? refuse_duplicates(scan->source, value) : 0;
}

static int parse(struct scan *scan, cJSON **out)
{
	const char *text = scan->at, *stop = text;
	int err = scan_tokens(scan);

	if (err)
		return err;
	AUTO_JSON *json =
		scan->previous ? cJSON_ParseWithOpts(text, &stop, true) : cJSON_CreateObject();
	if (!json) {
		unsigned line = 1;

		for (; text < stop; text++)
			line += *text == '\n';
		return fail_at(scan->source, line,
			       "not valid JSON; look for a missing comma, colon or bracket");
	}
	err = assign_lines(scan, json);
	if (err)
		return err;
	if (!cJSON_IsObject(json))
		return fail_at(scan->source, json_line(json), "must be a JSON object, {...}");
	*out = MOVE(json);
	return 0;
}

int strict_json_parse(const char *source, const char *text, size_t size, cJSON **out)
{
	struct scan scan = {.source = source, .at = text, .end = text + size, .line = 1};

	if (size > MAX_FILE_BYTES)
		return fail(-EFBIG, "%s: larger than the limit of %u bytes", source,
			    MAX_FILE_BYTES);
	if (starts_with(text, "\xff\xfe") || starts_with(text, "\xfe\xff"))
		return fail_at(source, 1, "UTF-16 text; save the file as UTF-8");
	if (starts_with(text, "\xef\xbb\xbf"))
		scan.at += 3;
	int err = parse(&scan, out);
	free(scan.lines.items);
	return err;
}

int strict_json_read(const char *path, cJSON **out)
{
	AUTO_BUFFER text = {0};
	struct stat status;

	/* Look first: opening a device can have effects of its own. */
	if (stat(path, &status)) {
		int err = errno == ENOTDIR ? -ENOENT : negative_errno();

		return fail_system(err, "cannot read %s", path);
	}
	if (S_ISCHR(status.st_mode) && status.st_rdev == makedev(1, 3)) /* masked by /dev/null */
		return strict_json_parse(path, "", 0, out);
	if (!S_ISREG(status.st_mode))
		return fail(-EINVAL, "%s: not a regular file; remove or replace it", path);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	if (fd < 0)
		return fail_errno("cannot read %s", path);
	int err = fd_read_all(fd, MAX_FILE_BYTES, &text);
	if (err)
		return fail(err, "%s: %s", path, last_error());
	return strict_json_parse(path, text.data, text.size, out);
}
