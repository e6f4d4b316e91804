/* The built-in profiles: lists of names, and where each list's names go. */
#include <glob.h>

#include "base/text.h"
#include "policy/builder.h"
#include "policy/client.h"
#include "policy/formats/strict_json.h"

__asm__(".pushsection .rodata\n"
	"base_profile: .incbin \"policy-schema/profiles/base.json\"\n"
	".byte 0\n"
	"client_profile: .incbin \"policy-schema/profiles/claude-code.json\"\n"
	".byte 0\n"
	".popsection");
extern const char base_profile[] __attribute__((visibility("hidden")));
extern const char client_profile[] __attribute__((visibility("hidden")));

enum placement {
	AS_WRITTEN,
	IN_PROJECT,
	ON_THE_WAY, /* in the working directory, above it, and at home */
	IN_CLAUDE_FOLDERS,
	IN_CONFIG_FOLDER,
	IN_GIT_FOLDERS,
	WHEN_READS_ARE_BLOCKED,
	CONFIG_IN_USE, /* for grants: only the folder that the client will use */
	CLIENT_HOST,
	EXPECTED,
	EXPECTED_OF_CLIENT,
	SHARED_PROGRAM,
	SHELL_WORD,
};

static const char settings_hint[] =
	"a sandbox cannot save settings; make the change in this file from outside, then run paddock reload";
static const char git_config_hint[] =
	"git's config can run programs later; change it from outside, or set sandbox.filesystem.allowGitConfig in your user settings";

/* The lists that a profile may have. */
static const struct list {
	const char *key;
	enum kind kind;
	enum placement placement;
	struct effect effect;
	const char *hint;
} lists[] = {
	{"essential", KIND_ALLOW_READ, AS_WRITTEN, {ESSENTIAL, 0, EXEMPT_ESSENTIAL}, NULL},
	{"certificates", KIND_ALLOW_READ, AS_WRITTEN, {0, 0, EXEMPT_ESSENTIAL}, NULL},
	{"ownProcesses",
	 KIND_ALLOW_WRITE,
	 AS_WRITTEN,
	 {ESSENTIAL_WRITE, 0, EXEMPT_ESSENTIAL},
	 NULL},
	{"devices",
	 KIND_ALLOW_WRITE,
	 AS_WRITTEN,
	 {ESSENTIAL | MARK_DEVICE, 0, EXEMPT_ESSENTIAL},
	 NULL},
	{"sharedFolders",
	 KIND_ALLOW_WRITE,
	 AS_WRITTEN,
	 {MARK_SHARED | MARK_FINAL_OPEN | MARK_WRITE_RESET, 0, EXEMPT_ESSENTIAL},
	 "a sandbox opens only what it made here; to open the rest, list it in sandbox.filesystem.allowWrite"},
	{"credentialStores",
	 KIND_DENY_READ,
	 AS_WRITTEN,
	 {MARK_STORE_DENY, 0, 0},
	 "a credential store; to open it, name it in sandbox.filesystem.allowRead in your user settings"},
	{"credentialsInConfig",
	 KIND_DENY_READ,
	 IN_CONFIG_FOLDER,
	 {MARK_STORE_DENY, 0, 0},
	 "the login token, which only the client itself may use"},
	{"publicInStores", KIND_ALLOW_READ, AS_WRITTEN, {MARK_STORE_OPEN, 0, 0}, NULL},
	{"privateFolders", KIND_DENY_READ, WHEN_READS_ARE_BLOCKED, {MARK_READ_DENY, 0, 0}, NULL},
	{"protected", KIND_PROTECT, ON_THE_WAY, {MARK_WRITE_DENY, 0, 0}, protected_hint},
	{"protectedInProject", KIND_PROTECT, IN_PROJECT, {MARK_WRITE_DENY, 0, 0}, protected_hint},
	{"protectedAtHome", KIND_PROTECT, AS_WRITTEN, {MARK_WRITE_DENY, 0, 0}, protected_hint},
	{"protectedInClaude",
	 KIND_PROTECT,
	 IN_CLAUDE_FOLDERS,
	 {MARK_WRITE_DENY, 0, 0},
	 protected_hint},
	{"protectedInConfig",
	 KIND_PROTECT,
	 IN_CONFIG_FOLDER,
	 {MARK_WRITE_DENY, 0, 0},
	 protected_hint},
	{"protectedInGit", KIND_PROTECT, IN_GIT_FOLDERS, {MARK_WRITE_DENY, 0, 0}, protected_hint},
	{"gitConfig", KIND_PROTECT, IN_GIT_FOLDERS, {MARK_WRITE_DENY, 0, 0}, git_config_hint},
	{"sockets", KIND_ALLOW_SOCKET, AS_WRITTEN, {MARK_SOCKET, 0, 0}, NULL},
	{"deniedSockets",
	 KIND_DENY_SOCKET,
	 AS_WRITTEN,
	 {MARK_SOCKET_DENY, 0, 0},
	 "it would look up names past the domain lists, so no setting opens it"},
	{"essentialInConfig",
	 KIND_ALLOW_READ,
	 CONFIG_IN_USE,
	 {ESSENTIAL, 0, EXEMPT_ESSENTIAL},
	 NULL},
	{"ownFilesInConfig", KIND_ALLOW_WRITE, CONFIG_IN_USE, {MARK_OWN_FILES, 0, 0}, NULL},
	{"clientOnly", KIND_ALLOW_WRITE, AS_WRITTEN, {MARKS_CLIENT, 0, 0}, NULL},
	{"clientOnlyInConfig", KIND_ALLOW_WRITE, CONFIG_IN_USE, {MARKS_CLIENT, 0, 0}, NULL},
	{"clientOnlyHosts", KIND_ALLOW_HOST, CLIENT_HOST, {0}, NULL},
	{"expected", KIND_MUTE, EXPECTED, {0}, NULL},
	{"expectedOfClient", KIND_MUTE, EXPECTED_OF_CLIENT, {0}, NULL},
	{"sharedPrograms", KIND_PROFILE_DATA, SHARED_PROGRAM, {0}, NULL},
	{"shellWords", KIND_PROFILE_DATA, SHELL_WORD, {0}, NULL},
};

/* Where the names of each placement go. */
struct folders {
	struct strings of[IN_GIT_FOLDERS + 1];
	struct strings worktrees;
};

static void add_once(struct strings *list, const char *folder, const char *name)
{
	if (!folder)
		return;
	AUTO_FREE char *path = xformat("%s%s", equals(folder, "/") ? "" : folder, name);

	if (!strings_contain(list, path))
		strings_add(list, path);
}

/* Only those that exist, since `git worktree add` has to write a new one's commondir. */
static void find_worktrees(const char *git_folder, struct strings *out)
{
	AUTO_BUFFER pattern = {0};
	glob_t found;

	for (const char *at = git_folder; *at; at++)
		buffer_format(&pattern, "%s%c", strchr("\\*?[", *at) ? "\\" : "", *at);
	buffer_format(&pattern, "/worktrees/*");
	if (glob(pattern.data, GLOB_ONLYDIR, NULL, &found) == 0)
		for (size_t i = 0; i < found.gl_pathc; i++)
			strings_add(out, found.gl_pathv[i]);
	globfree(&found);
}

static void find_folders(const struct places *places, struct folders *folders)
{
	AUTO_FREE char *above = xstrdup(places->cwd);
	struct strings *way = &folders->of[ON_THE_WAY];

	do
		add_once(way, above, "");
	while (path_go_up(above));
	add_once(way, places->home, "");
	add_once(way, places->passwd_home, "");
	add_once(way, places->local_folder, "");
	FOR_EACH(folder, way) {
		add_once(&folders->of[IN_CLAUDE_FOLDERS], *folder, "/.claude");
		add_once(&folders->of[IN_GIT_FOLDERS], *folder, "/.git");
	}
	add_once(&folders->of[IN_PROJECT], places->cwd, "");
	add_once(&folders->of[IN_CLAUDE_FOLDERS], places->config, "");
	add_once(&folders->of[IN_CONFIG_FOLDER], places->config, "");
	add_once(&folders->of[IN_CONFIG_FOLDER], places->home, "/.claude");
	add_once(&folders->of[IN_CONFIG_FOLDER], places->passwd_home, "/.claude");
	add_once(&folders->of[IN_GIT_FOLDERS], places->git_folder, "");
	add_once(&folders->of[IN_GIT_FOLDERS], places->git_pointee, "");
	if (places->git_folder)
		find_worktrees(places->git_folder, &folders->worktrees);
}

static void place_entry(struct builder *builder, const struct folders *folders,
			const struct list *list, const struct rule *rule, const char *text)
{
	/* ".git/hooks" reads best, but the folder may have another name. */
	if (list->placement >= IN_CLAUDE_FOLDERS && list->placement <= IN_GIT_FOLDERS)
		text = strchr(strchr(text, '.'), '/') + 1;
	if (*text == '~')
		add_home_path(builder, rule, list->effect, text + 1);
	else if (*text == '/')
		add_spelled_path(builder, rule, list->effect, "", text);
	else if (list->placement <= IN_GIT_FOLDERS)
		FOR_EACH(folder, &folders->of[list->placement])
			add_spelled_path(builder, rule, list->effect, *folder, text);
	if (list->placement == IN_GIT_FOLDERS && !strchr(text, '/'))
		FOR_EACH(folder, &folders->worktrees)
			add_spelled_path(builder, rule, list->effect, *folder, text);
}

static void place_in_config(struct builder *builder, const struct list *list,
			    const struct rule *rule)
{
	const struct places *places = &builder->places;
	const char *rest = places->config && places->passwd_home
				   ? path_below(places->config, places->passwd_home)
				   : NULL;
	struct effect effect = list->effect;

	if (!rest || !equals(rest, "/.claude"))
		keep_off_final_denies(&effect);
	if (places->config)
		add_spelled_path(builder, rule, effect, places->config,
				 rule->text + strlen("~/.claude/"));
}

/* The value is what a refusal's target is matched against. */
static void add_expectation(struct builder *builder, const struct list *list, struct rule *entry)
{
	const char *rest = path_below(entry->text, "~/.claude");
	const char *base = rest ? builder->places.config : builder->places.home;

	rest = rest ?: path_below(entry->text, "~");
	AUTO_FREE char *value = rest && base ? xformat("%s%s", base, rest) : NULL;

	entry->value = value;
	entry->flags = list->placement == EXPECTED_OF_CLIENT ? RULE_CLIENT : 0;
	rules_add(&builder->policy->rules, entry);
}

static void add_entry(struct builder *builder, const struct folders *folders,
		      const struct list *list, struct rule *entry)
{
	struct rules *rules = &builder->policy->rules;
	const size_t *on = builder->switches;

	if (list->kind == KIND_PROFILE_DATA) {
		strings_add(list->placement == SHELL_WORD ? &builder->shell_words
							  : &builder->shared_programs,
			    entry->text);
		return;
	}
	if (list->placement == WHEN_READS_ARE_BLOCKED) {
		if (on[KIND_BLOCK_READS] && !on[KIND_FILES_DISABLED])
			place_entry(builder, folders, list, &rules->items[on[KIND_BLOCK_READS] - 1],
				    entry->text);
		return;
	}
	if (list->kind == KIND_MUTE) {
		add_expectation(builder, list, entry);
		return;
	}
	entry->flags = list->placement == CLIENT_HOST ? RULE_CLIENT : 0;
	struct rule *rule = rules_add(rules, entry);
	if (list->placement == CLIENT_HOST)
		add_host_rule(builder, rule);
	else if (list->placement == CONFIG_IN_USE)
		place_in_config(builder, list, rule);
	else if (on[KIND_FILES_DISABLED] && list->effect.marks & MARKS_DENYING_WRITE)
		override_rule(builder, rule, on[KIND_FILES_DISABLED]);
	else if (on[KIND_GIT_CONFIG] && list->hint == git_config_hint)
		override_rule(builder, rule, on[KIND_GIT_CONFIG]);
	else
		place_entry(builder, folders, list, rule, rule->text);
}

static int add_profile(struct builder *builder, const struct folders *folders, const char *source,
		       const char *text)
{
	AUTO_JSON *json = NULL;
	int err = strict_json_parse(source, text, strlen(text), &json);

	for (const struct list *list = lists; !err && list < lists + COUNT_OF(lists); list++) {
		const cJSON *entries = cJSON_GetObjectItemCaseSensitive(json, list->key), *entry;

		cJSON_ArrayForEach(entry, entries)
			add_entry(builder, folders, list,
				  &(struct rule){
					  .kind = list->kind,
					  .scope = SCOPE_PROFILE,
					  .source = source,
					  .key = list->key,
					  .text = entry->valuestring,
					  .hint = strstr(entry->valuestring, ".claude/settings.") &&
								  list->kind == KIND_PROTECT
							  ? settings_hint
							  : list->hint});
	}
	return err;
}

int add_built_in_rules(struct builder *builder)
{
	struct folders folders = {0};

	add_defaults(builder);
	find_folders(&builder->places, &folders);
	int err = add_profile(builder, &folders, "base profile", base_profile);
	if (!err && builder->inputs->request->has_client) {
		add_client_rules(builder);
		err = add_profile(builder, &folders, CLIENT_PROFILE " profile", client_profile);
	}
	for (size_t i = 0; i < COUNT_OF(folders.of); i++)
		strings_clear(&folders.of[i]);
	strings_clear(&folders.worktrees);
	return err;
}
