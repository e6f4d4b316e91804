/* The options of the host configuration that are lists. */
#include "base/cleanup.h"
#include "base/text.h"
#include "policy/cgroup_pattern.h"
#include "policy/formats/host_config.h"
#include "policy/formats/strict_json.h"

static const struct path_key {
	const char *name;
	size_t offset;
} path_keys[] = {
	{"cgroup", offsetof(struct binding_terms, cgroup)},
	{"settings", offsetof(struct binding_terms, settings)},
	{"folder", offsetof(struct binding_terms, folder)},
	{"home", offsetof(struct binding_terms, home)},
};

static int read_term(const char *source, const cJSON *member, struct binding_terms *terms)
{
	const char *text = cJSON_GetStringValue(member) ?: "";

	if (equals(member->string, "mode")) {
		terms->audit_mode = equals(text, "audit");
		if (terms->audit_mode || equals(text, "enforce"))
			return 0;
		return fail_at(source, json_line(member), "mode must be \"enforce\" or \"audit\"");
	}
	for (size_t i = 0; i < COUNT_OF(path_keys); i++) {
		if (!equals(member->string, path_keys[i].name))
			continue;
		if (*text != '/' || strlen(text) >= HOST_TEXT_SIZE)
			return fail_at(source, json_line(member),
				       "%s must be an absolute path of under %d bytes",
				       member->string, HOST_TEXT_SIZE);
		memcpy((char *)terms + path_keys[i].offset, text, strlen(text) + 1);
		return 0;
	}
	return fail_at(source, json_line(member),
		       "a binding has no \"%s\"; it has cgroup, settings, folder, home and mode",
		       member->string);
}

int binding_terms_read(const char *source, const cJSON *json, struct binding_terms *terms)
{
	const cJSON *member;

	*terms = (struct binding_terms){0};
	if (!json_text(json, "cgroup") || !json_text(json, "settings"))
		return fail_at(source, json ? json_line(json) : 0,
			       "a binding is an object with \"cgroup\" and \"settings\"");
	cJSON_ArrayForEach(member, json) {
		int err = read_term(source, member, terms);

		if (err)
			return err;
	}
	if (pattern_check(terms->cgroup))
		return fail_at(source, json_line(json), "%s: %s", terms->cgroup, last_error());
	return 0;
}

cJSON *binding_terms_to_json(const struct binding_terms *terms)
{
	cJSON *json = cJSON_CreateObject();

	for (size_t i = 0; i < COUNT_OF(path_keys); i++) {
		const char *text = (const char *)terms + path_keys[i].offset;

		if (*text)
			cJSON_AddStringToObject(json, path_keys[i].name, text);
	}
	cJSON_AddStringToObject(json, "mode", terms->audit_mode ? "audit" : "enforce");
	return json;
}

static int add_binding(const char *path, const cJSON *item, struct host_lists *lists)
{
	struct binding_terms *terms = &lists->bindings[lists->binding_count++];
	struct kernel_pattern pattern;
	int err = binding_terms_read(path, item, terms);

	if (err)
		return err;
	if (pattern_for_kernel(terms->cgroup, &pattern))
		return fail_at(path, json_line(item), "%s: %s", terms->cgroup, last_error());
	for (const struct binding_terms *other = lists->bindings; other < terms; other++) {
		if (equals(other->cgroup, terms->cgroup))
			return fail_at(path, json_line(item), "%s is bound twice; keep one",
				       terms->cgroup);
		if (patterns_cross(other->cgroup, terms->cgroup))
			return fail_at(
				path, json_line(item),
				"%s and %s overlap in part; make one cover the other, or part them",
				other->cgroup, terms->cgroup);
	}
	return 0;
}

static int add_program(const char *path, const cJSON *item, struct host_lists *lists)
{
	const char *name = cJSON_GetStringValue(item) ?: "";

	/* The kernel cuts a longer name to the size of the key. */
	if (!*name || strchr(name, '/') || strlen(name) >= PROGRAM_NAME_SIZE - 1)
		return fail_at(path, json_line(item),
			       "write a program's name without its folder, in under %d bytes",
			       PROGRAM_NAME_SIZE - 1);
	if (starts_with(name, "paddock"))
		return fail_at(path, json_line(item), "paddock has to start outside; remove %s",
			       name);
	memcpy(lists->sandbox_only[lists->sandbox_only_count++], name, strlen(name) + 1);
	return 0;
}

int host_lists_parse(const char *path, const cJSON *config, struct host_lists *lists)
{
	static const struct {
		const char *name;
		int limit;
		int (*add)(const char *path, const cJSON *item, struct host_lists *lists);
	} options[] = {{"bindings", MAX_HOST_BINDINGS, add_binding},
		       {"sandboxOnly", MAX_SANDBOX_ONLY, add_program}};
	int err = 0;

	for (size_t i = 0; !err && i < COUNT_OF(options); i++) {
		const cJSON *list = cJSON_GetObjectItemCaseSensitive(config, options[i].name),
			    *item;

		if (list && (!cJSON_IsArray(list) || cJSON_GetArraySize(list) > options[i].limit))
			return fail_at(path, json_line(list), "%s must be a list of at most %d",
				       options[i].name, options[i].limit);
		cJSON_ArrayForEach(item, list)
			err = err ?: options[i].add(path, item, lists);
	}
	return err;
}

int host_lists_read(const char *path, struct host_lists *lists)
{
	AUTO_JSON *json = NULL;
	struct host_config rest;
	int err = host_config_read(path, &rest) ?: strict_json_read(path, &json);

	memset(lists, 0, sizeof(*lists));
	return err && err != -ENOENT ? err : host_lists_parse(path, json, lists);
}
