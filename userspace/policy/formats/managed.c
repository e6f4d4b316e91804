#include <dirent.h>

#include "base/file.h"
#include "base/text.h"
#include "policy/bounds.h"
#include "policy/formats/settings.h"
#include "policy/formats/strict_json.h"

static int is_drop_in(const struct dirent *entry)
{
	const char *dot = strrchr(entry->d_name, '.');

	return entry->d_name[0] != '.' && dot && equals(dot, ".json");
}

/* Not alphasort(), whose order follows the locale. */
static int compare_names(const struct dirent **a, const struct dirent **b)
{
	return strcmp((*a)->d_name, (*b)->d_name);
}

static int list_files(const char *folder, struct strings *files)
{
	AUTO_FREE char *drop_ins = xformat("%s/managed-settings.d", folder);
	AUTO_FREE struct dirent **entries = NULL;

	*PUSH(files) = xformat("%s/managed-settings.json", folder);
	int count = scandir(drop_ins, &entries, is_drop_in, compare_names);
	if (count < 0)
		return errno == ENOENT ? 0 : fail_errno("cannot list %s", drop_ins);
	for (int i = 0; i < count; i++) {
		*PUSH(files) = xformat("%s/%s", drop_ins, entries[i]->d_name);
		free(entries[i]);
	}
	if (count > MAX_SETTINGS_FILES)
		return fail(-E2BIG, "%s: more files than the limit of %d", drop_ins,
			    MAX_SETTINGS_FILES);
	return 0;
}

int managed_read(const char *folder, struct managed **out)
{
	AUTO(managed) *managed = xcalloc(1, sizeof(*managed));
	AUTO_STRINGS files = {0};
	int err = list_files(folder, &files);

	if (err)
		return err;
	FOR_EACH(file, &files) {
		AUTO_JSON *json = NULL;

		err = strict_json_read(*file, &json)
			      ?: settings_read(json, *file, SCOPE_MANAGED, &managed->rules);
		if (err && err != -ENOENT)
			return err;
	}
	*out = MOVE(managed);
	return 0;
}

uint64_t managed_stamp(const char *folder)
{
	AUTO_STRINGS files = {0};
	uint64_t stamp = (uint64_t)list_files(folder, &files);

	/* Renaming a drop-in changes its own change time too. */
	FOR_EACH(file, &files)
		stamp = file_stamp(stamp, *file);
	return stamp;
}

void managed_free(struct managed *managed)
{
	if (managed)
		rules_clear(&managed->rules);
	free(managed);
}
