#include "cli/save_rule.h"

#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"
#include "policy/bounds.h"
#include "policy/formats/strict_json.h"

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

/* Each after the first is indented like what `inside` starts with. */
static char *join_entries(const struct strings *entries, const char *inside)
{
	int indent = (int)strspn(inside, BLANKS);
	struct buffer joined = {0};

	FOR_EACH(entry, entries) {
		AUTO_JSON *string = cJSON_CreateString(*entry);
		AUTO_FREE char *quoted = json_print(string);

		if (joined.size)
			buffer_format(&joined, ",%.*s", indent ?: 1, indent ? inside : " ");
		buffer_format(&joined, "%s", quoted);
	}
	return joined.data;
}

int settings_text_add(const char *name, struct buffer *text, const char *const *keys,
		      const struct strings *entries)
{
	const char *before = text->size && strchr(text->data, '{') ? text->data : "{}\n";
	const char *open = strchr(before, '{');
	struct buffer after = {0};
	size_t count = 0;

	for (const char *value; *keys && (value = find_value(open, *keys)); keys++) {
		if (*value != (keys[1] ? '{' : '['))
			return fail(-EINVAL, "%s: %s is not %s", name, *keys,
				    keys[1] ? "an object" : "a list");
		open = value;
	}
	AUTO_FREE char *item = join_entries(entries, *keys ? "" : open + 1);
	while (keys[count])
		count++;
	for (size_t i = count; i-- > 0;)
		free(EXCHANGE(item, xformat(keys[i + 1] ? "\"%s\": {%s}" : "\"%s\": [%s]", keys[i],
					    item)));
	insert_first(before, open, item, &after);
	buffer_clear(text);
	*text = after;
	return 0;
}

int save_allow_rule(const char *path, const char *rule)
{
	/* The file may be a link into a repository of dotfiles. */
	AUTO_FREE char *real = realpath(path, NULL);
	struct stat status = {.st_mode = 0600};
	AUTO_BUFFER text = {0};
	AUTO_JSON *settings = NULL;
	AUTO_STRINGS present = {0};

	if (real ? stat(real, &status) : errno != ENOENT)
		return fail_errno("cannot open %s", path);
	buffer_append(&text, "", 0);
	int err = real ? file_read(real, MAX_FILE_BYTES, &text) : 0;
	err = err ?: strict_json_parse(path, text.data, text.size, &settings);
	if (err)
		return err;
	json_strings(cJSON_GetObjectItemCaseSensitive(settings, "permissions"), "allow", &present);
	if (strings_contain(&present, rule))
		return 0;
	return settings_text_add(path, &text, (const char *[]){"permissions", "allow", NULL},
				 &(struct strings){(char **)&rule, 1, 1})
		       ?: file_replace(real ?: path, status.st_mode & ACCESSPERMS, text.data,
				       text.size);
}
