#include "sandbox/record.h"

#include <string.h>

#include "base/file.h"
#include "sandbox/binding/binding.h"

#define RECORD_FORMAT 1
#define MAX_RECORD_SIZE (4 << 20)

static char *path_of(const struct sandbox *sandbox)
{
	return xformat(RECORD_FOLDER "/%s", sandbox->id);
}

/* As text, since inode numbers can be too large for a JSON number. */
static void add_exact(cJSON *record, const char *key, uint64_t value)
{
	AUTO_FREE char *digits = xformat("%llu", (unsigned long long)value);

	cJSON_AddStringToObject(record, key, digits);
}

static uint64_t exact(const cJSON *record, const char *key)
{
	return strtoull(json_text(record, key) ?: "0", NULL, 10);
}

int record_save(const struct sandbox *sandbox)
{
	const struct charter *charter = &sandbox->charter;
	AUTO_JSON *record = cJSON_CreateObject();
	AUTO_FREE char *path = path_of(sandbox);

	cJSON_AddNumberToObject(record, "format", RECORD_FORMAT);
	cJSON_AddNumberToObject(record, "uid", charter->identity.uid);
	cJSON_AddNumberToObject(record, "gid", charter->identity.gid);
	cJSON *groups = cJSON_AddArrayToObject(record, "groups");
	for (size_t i = 0; i < charter->identity.group_count; i++)
		cJSON_AddItemToArray(groups, cJSON_CreateNumber(charter->identity.groups[i]));
	add_exact(record, "mountNamespace", charter->surroundings.mount_namespace);
	add_exact(record, "networkNamespace", charter->surroundings.network_namespace);
	add_exact(record, "rootDevice", charter->surroundings.root_device);
	add_exact(record, "rootInode", charter->surroundings.root_inode);
	add_exact(record, "started", charter->started);
	cJSON_AddStringToObject(record, "user", charter->user);
	cJSON_AddStringToObject(record, "command", charter->command);
	cJSON_AddStringToObject(record, "request", charter->request);
	if (sandbox->binding)
		cJSON_AddItemToObject(record, "binding", binding_to_json(sandbox->binding));

	AUTO_FREE char *text = json_print(record);
	return file_replace(path, 0600, text, strlen(text));
}

int record_load(struct sandbox *sandbox)
{
	AUTO_FREE char *path = path_of(sandbox);
	AUTO_BUFFER text = {0};
	ARRAY(gid_t) groups = {0};
	int err = file_read(path, MAX_RECORD_SIZE, &text);
	AUTO_JSON *record = err ? NULL : cJSON_Parse(text.data);
	const cJSON *list = cJSON_GetObjectItem(record, "groups"), *group;

	cJSON_ArrayForEach(group, list)
		*PUSH(&groups) = (gid_t)group->valuedouble;
	sandbox->charter = (struct charter){
		.identity = {(uid_t)json_number(record, "uid"), (gid_t)json_number(record, "gid"),
			     groups.items, groups.count},
		.surroundings = {exact(record, "mountNamespace"), exact(record, "networkNamespace"),
				 exact(record, "rootDevice"), exact(record, "rootInode")},
		.user = xstrdup(json_text(record, "user") ?: "unknown"),
		.command = xstrdup(json_text(record, "command") ?: "unknown"),
		.request = xstrdup(json_text(record, "request") ?: ""),
		.started = exact(record, "started"),
	};
	sandbox->binding = binding_from_json(cJSON_GetObjectItem(record, "binding"));
	if (!err && json_number(record, "format") != RECORD_FORMAT)
		return fail(-EPROTO, "%s is damaged, or of a later release", path);
	return err;
}

void record_remove(const struct sandbox *sandbox)
{
	AUTO_FREE char *path = path_of(sandbox);

	(void)unlink(path);
}

void charter_clear(struct charter *charter)
{
	free(charter->identity.groups);
	free(charter->user);
	free(charter->command);
	free(charter->request);
	*charter = (struct charter){0};
}
