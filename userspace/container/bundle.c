#include "container/bundle.h"

#include <libgen.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"

#define MAX_JSON_SIZE (64 << 20)
#define MAX_LABEL_SIZE 512

static cJSON *member(const cJSON *object, const char *key)
{
	return cJSON_GetObjectItemCaseSensitive(object, key);
}

int json_read_file(const char *path, cJSON **out)
{
	AUTO_BUFFER text = {0};
	int err = file_read(path, MAX_JSON_SIZE, &text);

	if (err)
		return err;
	*out = cJSON_Parse(text.data);
	return *out ? 0 : fail(-EINVAL, "%s is not JSON", path);
}

static char *hooks_with(const cJSON *present, const struct strings *command)
{
	AUTO_JSON *hooks =
		cJSON_IsObject(present) ? cJSON_Duplicate(present, true) : cJSON_CreateObject();
	cJSON *hook = cJSON_CreateObject();
	const cJSON *other;

	cJSON_AddStringToObject(hook, "path", command->items[0]);
	json_add_strings(hook, "args", command);
	if (!cJSON_IsArray(member(hooks, "createRuntime"))) {
		cJSON_DeleteItemFromObjectCaseSensitive(hooks, "createRuntime");
		cJSON_AddArrayToObject(hooks, "createRuntime");
	}
	cJSON *list = member(hooks, "createRuntime");
	cJSON_ArrayForEach(other, list)
		if (cJSON_Compare(other, hook, true)) /* A bundle may be run many times. */
			cJSON_Delete(MOVE(hook));
	cJSON_AddItemToArray(list, hook);
	return json_print(hooks);
}

/* Returns what follows the value at `text`, and the blanks after that. */
static const char *skip_value(const char *text)
{
	const char *end = text;

	cJSON_Delete(cJSON_ParseWithOpts(text, &end, false));
	while (*end && (unsigned char)*end <= ' ') /* As cJSON skips them. */
		end++;
	return end;
}

/* cJSON would round the 64-bit numbers of limits and seccomp rules, so members are copied. */
int config_add_hook(const char *config, const struct strings *command, struct buffer *out)
{
	AUTO_JSON *json = cJSON_ParseWithOpts(config, NULL, true);
	const cJSON *item;

	if (!cJSON_IsObject(json))
		return fail(-EINVAL, "the bundle's config.json is not a JSON object");
	const char *at = strchr(config, '{');
	buffer_format(out, "{");
	cJSON_ArrayForEach(item, json) {
		const char *start = at + 1;

		at = skip_value(skip_value(start) + 1);
		if (!equals(item->string, "hooks"))
			buffer_format(out, "%.*s,", (int)(at - start), start);
	}
	AUTO_FREE char *hooks = hooks_with(member(json, "hooks"), command);
	buffer_format(out, "\"hooks\":%s}\n", hooks);
	return 0;
}

static void add_label(cJSON *container, const char *key, const char *text)
{
	AUTO_FREE char *cut = xstrndup(text ?: "", MAX_LABEL_SIZE);

	if (*cut && !member(container, key))
		json_add_text(container, key, cut);
}

/* containerd's names come first, and then those of CRI-O. */
static void ask_kubernetes(cJSON *container, const cJSON *notes)
{
	const char *space = json_text(notes, "io.kubernetes.cri.sandbox-namespace")
				    ?: json_text(notes, "io.kubernetes.pod.namespace");
	const char *pod = json_text(notes, "io.kubernetes.cri.sandbox-name")
				  ?: json_text(notes, "io.kubernetes.pod.name");
	const char *name = json_text(notes, "io.kubernetes.cri.container-name")
				   ?: json_text(notes, "io.kubernetes.container.name");
	AUTO_FREE char *whole =
		space && pod ? xformat("%s/%s/%s", space, pod, name ?: "pause") : NULL;

	add_label(container, "name", whole);
	add_label(container, "image",
		  json_text(notes, "io.kubernetes.cri.image-name")
			  ?: json_text(notes, "io.kubernetes.cri-o.ImageName"));
}

/* The bundle is STORE/ID/userdata. */
static void ask_podman(cJSON *container, const char *id, const char *bundle, const char *file)
{
	AUTO_FREE char *path = xformat("%s/../../%s", bundle, file);
	AUTO_JSON *list = NULL;
	const cJSON *entry;

	(void)json_read_file(path, &list);
	cJSON_ArrayForEach(entry, list) {
		if (!equals(json_text(entry, "id") ?: "", id))
			continue;
		AUTO_JSON *metadata = cJSON_Parse(json_text(entry, "metadata"));
		add_label(container, "name",
			  cJSON_GetStringValue(cJSON_GetArrayItem(member(entry, "names"), 0)));
		add_label(container, "image", json_text(metadata, "image-name"));
	}
}

/* Docker mounts /etc/hostname from the folder in which it describes the container. */
static void ask_docker(cJSON *container, const char *id, const cJSON *mounts)
{
	const cJSON *mount;

	cJSON_ArrayForEach(mount, mounts) {
		AUTO_FREE char *source = xstrdup(json_text(mount, "source") ?: "");
		AUTO_FREE char *path = xformat("%s/config.v2.json", dirname(source));
		AUTO_JSON *facts = NULL;

		if (!equals(json_text(mount, "destination") ?: "", "/etc/hostname") ||
		    !strstr(path, id) || json_read_file(path, &facts))
			continue;
		const char *name = json_text(facts, "Name") ?: "";
		add_label(container, "name", name + (*name == '/'));
		add_label(container, "image", json_text(member(facts, "Config"), "Image"));
	}
}

cJSON *container_describe(const char *id, const char *bundle, const cJSON *config)
{
	cJSON *container = cJSON_CreateObject();

	add_label(container, "id", id);
	ask_podman(container, id, bundle, "containers.json");
	ask_podman(container, id, bundle, "volatile-containers.json");
	ask_docker(container, id, member(config, "mounts"));
	ask_kubernetes(container, member(config, "annotations"));
	add_label(container, "name", id);
	return container;
}
