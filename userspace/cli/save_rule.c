#include "cli/save_rule.h"

#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"
#include "policy/strict_json.h"

#define MAX_SETTINGS_SIZE (16 << 20)
#define BLANKS " \t\r\n"

static const char *skip_blanks(const char *text)
{
	return text + strspn(text, BLANKS);
}

/* Where the value of `key` starts, or NULL. `object` points at the brace of a valid object. */
static const char *find_value(const char *object, const char *key)
{
	for (const char *at = object; *at != '}' && *skip_blanks(at + 1) != '}';) {
		AUTO_JSON *name = cJSON_ParseWithOpts(at + 1, &at, false);

		at = skip_blanks(skip_blanks(at) + 1); /* the colon */
		if (equals(name->valuestring, key))
			return at;
		cJSON_Delete(cJSON_ParseWithOpts(at, &at, false));
		at = skip_blanks(at);
	}
	return NULL;
}

/* Makes `item` the first in the array or object at `open`, indented like the next. */
static void insert_first(const char *text, const char *open, const char *item, struct buffer *out)
{
	const char *next = skip_blanks(open + 1);

	buffer_append(out, text, (size_t)(next - text));
	if (*next == ']' || *next == '}')
		buffer_format(out, "%s%s", item, next);
	else
		buffer_format(out, "%s,%s", item, open + 1);
}

static int add_rule(const char *path, const char *text, const char *rule, struct buffer *out)
{
	const char *root = strchr(text, '{');
	const char *permissions = find_value(root, "permissions");

	if (permissions && *permissions != '{')
		return fail(-EINVAL, "%s: permissions is not an object", path);
	const char *allow = permissions ? find_value(permissions, "allow") : NULL;
	if (allow && *allow != '[')
		return fail(-EINVAL, "%s: permissions.allow is not a list", path);

	AUTO_JSON *string = cJSON_CreateString(rule);
	AUTO_FREE char *quoted = json_print(string);
	AUTO_FREE char *item = allow ? xstrdup(quoted)
			       : permissions
				       ? xformat("\"allow\": [%s]", quoted)
				       : xformat("\"permissions\": {\"allow\": [%s]}", quoted);
	insert_first(text, allow ?: permissions ?: root, item, out);
	return 0;
}

int save_allow_rule(const char *path, const char *rule)
{
	/* The file may be a link into a repository of dotfiles. */
	AUTO_FREE char *real = realpath(path, NULL);
	struct stat status = {.st_mode = 0600};
	AUTO_BUFFER before = {0};
	AUTO_BUFFER after = {0};
	AUTO_JSON *settings = NULL;
	AUTO_STRINGS present = {0};

	if (real ? stat(real, &status) : errno != ENOENT)
		return fail_errno("cannot open %s", path);
	buffer_append(&before, "", 0);
	int err = real ? file_read(real, MAX_SETTINGS_SIZE, &before) : 0;
	err = err ?: strict_json_parse(path, before.data, before.size, &settings);
	if (err)
		return err;
	json_strings(cJSON_GetObjectItemCaseSensitive(settings, "permissions"), "allow", &present);
	if (strings_contain(&present, rule))
		return 0;
	return add_rule(path, strchr(before.data, '{') ? before.data : "{}\n", rule, &after)
		       ?: file_replace(real ?: path, status.st_mode & ACCESSPERMS, after.data,
				       after.size);
}
