/* The built-in rules that depend on the command and on the project. */
#include "policy/client.h"

#include <sodium.h>
#include <sys/stat.h>

#include "base/paths.h"
#include "base/text.h"
#include "policy/builder.h"

#define NAME_SIZE 8

char *cache_folder(const char *home, const char *cwd)
{
	unsigned char hash[crypto_hash_sha256_BYTES];
	char name[2 * NAME_SIZE + 1];

	crypto_hash_sha256(hash, (const unsigned char *)cwd, strlen(cwd));
	sodium_bin2hex(name, sizeof(name), hash, NAME_SIZE);
	return xformat("%s/.cache/paddock/projects/%s", home, name);
}

void add_package_cache(struct builder *builder)
{
	const struct places *places = &builder->places;
	AUTO_FREE char *folder = places->home ? cache_folder(places->home, places->cwd) : NULL;

	if (folder)
		add_default(builder, KIND_ALLOW_WRITE, "this project's package caches",
			    MARK_READ_OPEN | MARK_WRITE_GRANT, folder);
}

static bool starts_own_sandbox(const struct builder *builder)
{
	FOR_EACH(rule, &builder->policy->rules)
		if (rule->key && equals(rule->key, "sandbox.enabled") && equals(rule->text, "true"))
			return true;
	return false;
}

void add_client_rules(struct builder *builder)
{
	const char *program = builder->inputs->request->client_program;

	if (program && *program == '/') {
		add_default(builder, KIND_ALLOW_READ, "the client's program", MARK_READ_OPEN,
			    program);
		/* Whatever is there at the next start gets the login token. */
		if (!builder->switches[KIND_FILES_DISABLED])
			add_default(builder, KIND_PROTECT, "the client's program", MARK_WRITE_DENY,
				    program);
	}
	add_default(builder, KIND_PROTECT, "the settings that the client is handed",
		    MARK_GUARD_WRITE, OWN_TEMP_NAME HANDED_SETTINGS);
}

static void list_folders_above(struct builder *builder, const struct rule *rule, const char *path)
{
	AUTO_FREE char *folder = xstrdup(path);
	struct stat status;

	while (path_go_up(folder))
		if (stat(*folder ? folder : "/", &status) == 0 && S_ISDIR(status.st_mode))
			add_pattern(builder, rule, INPUT_PATH,
				    (struct effect){.marks = MARK_LISTED}, folder, "");
}

/* It makes a file to mount over each missing name, and opens the folders above what is writable. */
void make_room_for_bubblewrap(struct builder *builder)
{
	if (!builder->inputs->request->has_client || !starts_own_sandbox(builder))
		return;
	const struct patterns *patterns = &builder->policy->patterns;
	const struct rule *rule =
		add_default(builder, KIND_ALLOW_READ, "the listing alone, for bubblewrap", 0, "/");

	for (size_t i = patterns->count; i-- > 0;) {
		const char *path = patterns->items[i].prefix;

		if (patterns->items[i].effect.marks & MARK_WRITE_GRANT &&
		    !path_below(path, STATE_FOLDER) && !path_below(path, RUN_FOLDER))
			list_folders_above(builder, rule, path);
	}
	list_folders_above(builder, rule, OWN_TEMP_NAME);
	add_pattern(builder, rule, INPUT_PATH, (struct effect){.marks = MARK_PLACEHOLDERS}, "", "");
}
