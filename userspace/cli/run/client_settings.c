#include "cli/run/client_settings.h"

#include "base/paths.h"
#include "base/text.h"
#include "policy/builder.h"
#include "policy/client.h"
#include "policy/formats/strict_json.h"

/* What the client may change, and what runs or is trusted later. */
static const char *const not_for_editing[] = {"backups/**", "plugins/store/**", "rm-guard/**",
					      "session-env/**", "sessions/**"};

/* The member, made anew if it is missing or of another type. */
static cJSON *member(cJSON *object, const char *key, int type)
{
	cJSON *found = cJSON_GetObjectItemCaseSensitive(object, key);

	if (found && (found->type & type))
		return found;
	cJSON_DeleteItemFromObjectCaseSensitive(object, key);
	return type == cJSON_Array ? cJSON_AddArrayToObject(object, key)
				   : cJSON_AddObjectToObject(object, key);
}

static void append(cJSON *list, char *text)
{
	cJSON_AddItemToArray(list, cJSON_CreateString(text));
	free(text);
}

/* An absolute path as a permission rule spells it. */
static char *spell(const char *path)
{
	struct buffer out = {0};

	buffer_append(&out, "/", 1);
	for (; *path; path++)
		buffer_format(&out, "%s%c", strchr("\\*?[]", *path) ? "\\" : "", *path);
	return out.data;
}

/* In a file, Read(/x) starts at the file's folder, and the merged file lies elsewhere. */
static void keep_anchors(cJSON *permissions, const char *file)
{
	AUTO_FREE char *folder = xstrdup(file);
	cJSON *list, *rule;

	path_go_up(folder);
	AUTO_FREE char *base = spell(folder);
	cJSON_ArrayForEach(list, permissions)
		cJSON_ArrayForEach(rule, list) {
			const char *text = cJSON_GetStringValue(rule) ?: "";
			const char *path = text + strnlen(text, strlen("Read("));

			if ((!starts_with(text, "Read(/") && !starts_with(text, "Edit(/")) ||
			    path[1] == '/')
				continue;
			AUTO_FREE char *moved = xformat("%.5s%s%s", text, base, path);
			cJSON_SetValuestring(rule, moved);
		}
}

static void add_denies(cJSON *deny, const char *config_folder, const char *state_file)
{
	AUTO_FREE char *config = spell(config_folder);
	AUTO_FREE char *state = spell(state_file);

	append(deny, xformat("Read(%s/.credentials.json*)", config));
	append(deny, xformat("Edit(%s/.credentials.json*)", config));
	append(deny, xformat("Edit(%s*)", state));
	for (size_t i = 0; i < COUNT_OF(not_for_editing); i++)
		append(deny, xformat("Edit(%s/%s)", config, not_for_editing[i]));
}

/* The client's sandbox has no profiles. What this reopens there, paddock still judges. */
static void align_own_sandbox(cJSON *filesystem, const struct places *places)
{
	static const char *const essential[] = {
		"/usr",   "/bin", "/sbin",        "/lib",
		"/lib64", "/etc", "~/.gitconfig", (TEMP_FOLDER) /* has its proxy's socket */};

	for (size_t i = 0; i < COUNT_OF(essential); i++)
		append(member(filesystem, "allowRead", cJSON_Array), xstrdup(essential[i]));
	append(member(filesystem, "allowWrite", cJSON_Array),
	       cache_folder(places->home, places->cwd));
}

static int add_hook(cJSON *hooks)
{
	static const char *const moments[] = {"PostToolUse", "PostToolUseFailure"};
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	AUTO_BUFFER command = {0};

	if (!self)
		return fail_errno("cannot find paddock's own program");
	for (const char *at = self; *at; at++)
		buffer_format(&command, *at == '\'' ? "'\\%c'" : "%c", *at);
	for (size_t i = 0; i < COUNT_OF(moments); i++) {
		AUTO_FREE char *line = xformat("'%s' explain --hook %s", command.data, moments[i]);
		cJSON *entry = cJSON_CreateObject(), *hook = cJSON_CreateObject();

		cJSON_AddStringToObject(hook, "type", "command");
		cJSON_AddStringToObject(hook, "command", line);
		cJSON_AddItemToArray(cJSON_AddArrayToObject(entry, "hooks"), hook);
		cJSON_AddItemToArray(member(hooks, moments[i], cJSON_Array), entry);
	}
	return 0;
}

int client_settings_write(const char *given, const struct places *places, const char *state_file,
			  char **out)
{
	AUTO_JSON *settings = NULL;
	const char *text = given ?: "{}";
	bool is_file = !settings_are_inline(text);
	int err = is_file ? strict_json_read(text, &settings)
			  : strict_json_parse("--settings", text, strlen(text), &settings);

	if (err)
		return err;
	cJSON *permissions = member(settings, "permissions", cJSON_Object);
	if (is_file)
		keep_anchors(permissions, given);
	add_denies(member(permissions, "deny", cJSON_Array), places->config, state_file);
	align_own_sandbox(
		member(member(settings, "sandbox", cJSON_Object), "filesystem", cJSON_Object),
		places);
	err = add_hook(member(settings, "hooks", cJSON_Object));
	if (!err)
		*out = json_print(settings);
	return err;
}
