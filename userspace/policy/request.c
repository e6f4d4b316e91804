#include <fcntl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "policy/bounds.h"
#include "policy/builder.h"
#include "policy/client.h"
#include "policy/domain.h"
#include "policy/formats/strict_json.h"

static char *copy_unless_empty(const char *text)
{
	return text && *text ? xstrdup(text) : NULL;
}

int policy_request_from_environment(struct policy_request *request)
{
	request->cwd = getcwd(NULL, 0);
	if (!request->cwd)
		return fail_errno("cannot find the working directory");
	request->home = copy_unless_empty(getenv("HOME"));
	request->config_dir = copy_unless_empty(getenv("CLAUDE_CONFIG_DIR"));
	request->ssh_auth_sock = copy_unless_empty(getenv("SSH_AUTH_SOCK"));
	request->api_url = copy_unless_empty(getenv(API_VARIABLE));
	for (const char *const *name = proxy_variables; *name && !request->proxy; name++)
		request->proxy = copy_unless_empty(getenv(*name));
	return 0;
}

bool settings_are_inline(const char *value)
{
	return value[strspn(value, " \t\r\n")] == '{';
}

static int add_stream(struct policy_request *request, const char *path)
{
	/* Opening must not wait for a writer that never comes. Reading may wait for one that has.
	 */
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	AUTO_BUFFER text = {0};
	AUTO_JSON *json = NULL;

	if (fd < 0 || fcntl(fd, F_SETFL, 0))
		return fail_errno("cannot read %s", path);
	int err = fd_read_all(fd, MAX_FILE_BYTES, &text);
	if (err)
		return fail(err, "%s: %s", path, last_error());
	err = strict_json_parse(path, text.data, text.size, &json);
	if (err)
		return err;
	if (!strchr(text.data, '{'))
		return fail(-EINVAL, "%s: no settings came through it", path);
	strings_add(&request->settings, text.data + strspn(text.data, "\xef\xbb\xbf"));
	return 0;
}

int policy_request_add_settings(struct policy_request *request, const char *value)
{
	struct stat status;

	if (settings_are_inline(value)) {
		strings_add(&request->settings, value);
		return 0;
	}
	if (stat(value, &status))
		return fail_errno("cannot read %s", value);
	if (S_ISFIFO(status.st_mode) || starts_with(value, "/dev/fd/") ||
	    starts_with(value, "/proc/self/") || equals(value, "/dev/stdin"))
		return add_stream(request, value);
	if (*value == '/') {
		strings_add(&request->settings, value);
		return 0;
	}
	AUTO_FREE char *cwd = getcwd(NULL, 0);
	if (!cwd)
		return fail_errno("cannot find the working directory");
	*PUSH(&request->settings) = xformat("%s/%s", equals(cwd, "/") ? "" : cwd,
					    value + (starts_with(value, "./") ? 2 : 0));
	return 0;
}

static void add_if_set(cJSON *json, const char *key, const char *text)
{
	if (text)
		cJSON_AddStringToObject(json, key, text);
}

cJSON *policy_request_to_json(const struct policy_request *request)
{
	cJSON *json = cJSON_CreateObject();

	add_if_set(json, "cwd", request->cwd);
	add_if_set(json, "home", request->home);
	add_if_set(json, "config_dir", request->config_dir);
	add_if_set(json, "proxy", request->proxy);
	add_if_set(json, "ssh_auth_sock", request->ssh_auth_sock);
	if (request->has_client) {
		cJSON_AddTrueToObject(json, "has_client");
		add_if_set(json, "client_program", request->client_program);
		add_if_set(json, "api_url", request->api_url);
	}
	add_if_set(json, "bound_to", request->bound_to);
	if (request->is_far)
		cJSON_AddTrueToObject(json, "is_far");
	if (request->in_container)
		cJSON_AddTrueToObject(json, "in_container");
	if (request->outer)
		cJSON_AddItemToObject(json, "outer", cJSON_Duplicate(request->outer, true));
	json_add_strings(json, "settings", &request->settings);
	json_add_strings(json, "approved", &request->approved);
	return json;
}

int policy_request_from_json(const cJSON *json, struct policy_request *request)
{
	const char *cwd = json_text(json, "cwd");

	if (!cwd || *cwd != '/')
		return fail(-EINVAL, "the request names no working directory");
	request->cwd = xstrdup(cwd);
	request->home = copy_unless_empty(json_text(json, "home"));
	request->config_dir = copy_unless_empty(json_text(json, "config_dir"));
	request->proxy = copy_unless_empty(json_text(json, "proxy"));
	request->ssh_auth_sock = copy_unless_empty(json_text(json, "ssh_auth_sock"));
	request->has_client = json_flag(json, "has_client");
	request->client_program = copy_unless_empty(json_text(json, "client_program"));
	request->api_url = copy_unless_empty(json_text(json, "api_url"));
	request->bound_to = copy_unless_empty(json_text(json, "bound_to"));
	request->is_far = json_flag(json, "is_far");
	request->in_container = json_flag(json, "in_container");
	request->outer = cJSON_Duplicate(cJSON_GetObjectItemCaseSensitive(json, "outer"), true);
	json_strings(json, "settings", &request->settings);
	json_strings(json, "approved", &request->approved);
	return 0;
}

void policy_request_clear(struct policy_request *request)
{
	free(request->cwd);
	free(request->home);
	free(request->config_dir);
	free(request->proxy);
	free(request->bound_to);
	cJSON_Delete(request->outer);
	free(request->ssh_auth_sock);
	free(request->client_program);
	free(request->api_url);
	strings_clear(&request->settings);
	strings_clear(&request->approved);
	*request = (struct policy_request){0};
}
