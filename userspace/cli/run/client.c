#include "cli/run/client.h"

#include <sys/resource.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/run/client_settings.h"
#include "policy/client.h"
#include "policy/places.h"

#define MAX_STATE_SIZE (256 << 20)

int profile_read(const char *name, bool *has_client)
{
	*has_client = equals(name, CLIENT_PROFILE);
	return *has_client || equals(name, "base")
		       ? 0
		       : fail(-EINVAL, "--profile is base or " CLIENT_PROFILE ", not \"%s\"", name);
}

char *command_locate(const char *name)
{
	if (strchr(name, '/'))
		return xstrdup(name);
	for (const char *folder = getenv("PATH") ?: "", *end; *folder;
	     folder = end + (*end == ':')) {
		end = strchrnul(folder, ':');
		AUTO_FREE char *path = xformat("%.*s/%s", (int)(end - folder), folder, name);

		if (access(path, X_OK) == 0)
			return MOVE(path);
	}
	return NULL;
}

bool command_is_client(const char *name, const char *program)
{
	return equals(basename(name), "claude") ||
	       (program && (strstr(program, "/node_modules/@anthropic-ai/claude-code") ||
			    strstr(program, "/share/claude/versions/")));
}

static int grant_folders(const struct strings *folders, struct policy_request *request)
{
	AUTO_JSON *settings = cJSON_CreateObject();
	AUTO_FREE char *text = NULL;

	json_add_strings(cJSON_AddObjectToObject(settings, "permissions"), "additionalDirectories",
			 folders);
	text = json_print(settings);
	return folders->count ? policy_request_add_settings(request, text) : 0;
}

/* Copies the arguments, but for the values of --settings. */
static void read_arguments(char **words, struct strings *kept, struct strings *folders,
			   struct strings *settings)
{
	bool in_options = true, in_folders = false;

	for (; *words; words++) {
		const char *word = *words;

		in_options = in_options && !equals(word, "--");
		if (in_options && starts_with(word, "--settings=")) {
			strings_add(settings, strchr(word, '=') + 1);
			word = NULL;
		} else if (in_options && equals(word, "--settings") && words[1]) {
			strings_add(settings, *++words);
			word = NULL;
		} else if (in_options && starts_with(word, "--add-dir=")) {
			strings_add(folders, strchr(word, '=') + 1);
		} else if (in_folders && *word != '-') {
			strings_add(folders, word);
			strings_add(kept, word);
			continue;
		}
		in_folders = in_options && word && equals(word, "--add-dir");
		/* It may have ended a list of values, so something has to stay in its place. */
		strings_add(kept, word ?: SETTINGS_OPTION);
	}
}

/* The sandbox may not create these, since that would let it create anything beside them. */
static void make_state_folders(const struct places *places)
{
	static const char *const in_config[] = {"shell-snapshots", "plugins"};

	for (size_t i = 0; i < COUNT_OF(in_config); i++) {
		AUTO_FREE char *path = xformat("%s/%s", places->config, in_config[i]);

		(void)folder_create(path, 0700); /* The client copes without. */
	}
}

static void tell_of_server_policy(const struct places *places)
{
	AUTO_FREE char *path = xformat("%s/remote-settings.json", places->config);
	AUTO_BUFFER text = {0};
	AUTO_JSON *json = file_read(path, MAX_STATE_SIZE, &text) ? NULL : cJSON_Parse(text.data);

	if (cJSON_GetArraySize(json))
		say("%s holds server-managed settings, which the client applies and paddock does not; to enforce them, add --settings %s",
		    path, path);
}

static int prepare_in(const struct places *places, char **command, struct policy_request *request,
		      struct agent *client)
{
	AUTO_STRINGS arguments = {0};
	AUTO_STRINGS folders = {0};
	AUTO_STRINGS settings = {0};

	read_arguments(command + 1, &arguments, &folders, &settings);
	int err = grant_folders(&folders, request);

	if (!err && (!places->home || !places->config))
		return fail(-ENOENT, "there is no home folder; set HOME");
	FOR_EACH(value, &settings)
		err = err ?: policy_request_add_settings(request, *value);
	if (err)
		return err;
	/* The client takes only the last. The request has its text if it came through a pipe. */
	const char *given =
		settings.count ? request->settings.items[request->settings.count - 1] : NULL;
	client->state_file =
		xformat("%s/.claude.json", request->config_dir ? places->config : places->home);
	err = client_settings_write(given, places, client->state_file, &client->settings);
	if (err)
		return err;
	strings_add(&client->words, command[0]);
	if (!given) {
		*PUSH(&client->words) = xformat(SETTINGS_OPTION "%s", client->settings);
		free(MOVE(client->settings));
	}
	FOR_EACH(word, &arguments)
		strings_add(&client->words, *word);
	make_state_folders(places);
	tell_of_server_policy(places);
	(void)client_servers_changed(client);
	return 0;
}

int client_prepare(char **command, struct policy_request *request, struct agent *client)
{
	struct places places = {0};
	int err = places_find(request, &places) ?: prepare_in(&places, command, request, client);

	places_clear(&places);
	return err;
}

/* The user's settings may hold secrets, which a command line would show to everyone. */
int client_hand_over(const struct agent *client, const char *temp)
{
	AUTO_FREE char *path = xformat("%s" HANDED_SETTINGS, temp);

	return client->settings
		       ? file_replace(path, 0400, client->settings, strlen(client->settings))
		       : 0;
}

char **client_finish(struct agent *client)
{
	AUTO_FREE char *path = xformat("%s" HANDED_SETTINGS, getenv("TMPDIR"));
	struct rlimit core = {0};

	FOR_EACH(word, &client->words)
		if (client->settings && equals(*word, SETTINGS_OPTION))
			free(EXCHANGE(*word, xformat(SETTINGS_OPTION "%s", path)));
	/* A core file would hand the client's memory to whoever signals it. */
	if (getrlimit(RLIMIT_CORE, &core) ||
	    setrlimit(RLIMIT_CORE, &(struct rlimit){0, core.rlim_max}) ||
	    setenv("DISABLE_AUTOUPDATER", "1", true)) {
		(void)fail_errno("cannot prepare the client");
		return NULL;
	}
	*PUSH(&client->words) = NULL;
	return client->words.items;
}

static void add_servers(cJSON *all, const char *place, cJSON *holder)
{
	cJSON *servers = cJSON_GetObjectItemCaseSensitive(holder, "mcpServers");

	if (cJSON_GetArraySize(servers))
		cJSON_AddItemToObject(all, place, cJSON_DetachItemViaPointer(holder, servers));
}

bool client_servers_changed(struct agent *client)
{
	uint64_t stamp = client->state_file ? file_stamp(1, client->state_file) : 0;
	AUTO_BUFFER text = {0};

	if (EXCHANGE(client->state_stamp, stamp) == stamp)
		return false;
	AUTO_JSON *state = file_read(client->state_file, MAX_STATE_SIZE, &text)
				   ? NULL
				   : cJSON_Parse(text.data);
	if (!state && client->servers) /* It is half written, or of no use to the client either. */
		return false;
	AUTO_JSON *before = EXCHANGE(client->servers, cJSON_CreateObject());
	cJSON *projects = cJSON_GetObjectItemCaseSensitive(state, "projects"), *project;

	add_servers(client->servers, "", state);
	cJSON_ArrayForEach(project, projects)
		add_servers(client->servers, project->string ?: "", project);
	return before && !cJSON_Compare(before, client->servers, true);
}

void client_clear(struct agent *client)
{
	strings_clear(&client->words);
	free(client->settings);
	free(client->state_file);
	cJSON_Delete(client->servers);
}
