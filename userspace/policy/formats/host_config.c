#include "policy/formats/host_config.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "policy/formats/keys.h"
#include "policy/formats/strict_json.h"

const struct host_option host_options[] = {
	{"allowAuditMode", offsetof(struct host_config, allow_audit_mode), 0},
	{"allowSshAgent", offsetof(struct host_config, allow_ssh_agent), 0},
	{"sandboxesPerUser", offsetof(struct host_config, sandboxes_per_user), 1000000},
	{"logMegabytes", offsetof(struct host_config, log_megabytes), 1000000},
	{"logMegabytesPerSandbox", offsetof(struct host_config, log_megabytes_per_sandbox),
	 1000000},
	{"otlpEndpoint", offsetof(struct host_config, otlp_endpoint), OPTION_IS_TEXT},
	{"otlpTokenFile", offsetof(struct host_config, otlp_token_file), OPTION_IS_TEXT},
	{"syslogAddress", offsetof(struct host_config, syslog_address), OPTION_IS_TEXT},
	{"exportCaFile", offsetof(struct host_config, export_ca_file), OPTION_IS_TEXT},
	{"journalSocket", offsetof(struct host_config, journal_socket), OPTION_IS_TEXT},
	{"metricsAddress", offsetof(struct host_config, metrics_address), OPTION_IS_TEXT},
};

const size_t host_option_count = COUNT_OF(host_options);

static int read_value(const char *path, const cJSON *value, const struct host_option *option,
		      void *field)
{
	double number = cJSON_GetNumberValue(value);

	if (option->maximum == OPTION_IS_TEXT) {
		if (!cJSON_IsString(value) || strlen(value->valuestring) >= HOST_TEXT_SIZE)
			return fail_at(path, json_line(value), "%s must be text of under %d bytes",
				       option->name, HOST_TEXT_SIZE);
		memcpy(field, value->valuestring, strlen(value->valuestring) + 1);
		return 0;
	}
	if (!option->maximum) {
		if (!cJSON_IsBool(value))
			return fail_at(path, json_line(value), "%s must be true or false",
				       option->name);
		*(bool *)field = cJSON_IsTrue(value);
		return 0;
	}
	if (!(number >= 1 && number <= option->maximum && number == (uint32_t)number))
		return fail_at(path, json_line(value), "%s must be a whole number from 1 to %u",
			       option->name, option->maximum);
	*(uint32_t *)field = (uint32_t)number;
	return 0;
}

static int read_option(const char *path, const cJSON *member, struct host_config *config)
{
	const char *meant = NULL;

	for (const struct host_option *option = host_options;
	     option < host_options + host_option_count; option++) {
		if (equals(member->string, option->name))
			return read_value(path, member, option, (char *)config + option->offset);
		if (is_near_miss(member->string, option->name))
			meant = option->name;
	}
	if (equals(member->string, "$schema") || equals(member->string, "bindings") ||
	    equals(member->string, "sandboxOnly"))
		return 0;
	return fail_at(path, json_line(member), "unknown option \"%s\"; %s%s", member->string,
		       meant ? "write " : "remove it", meant ?: "");
}

int host_config_read(const char *path, struct host_config *config)
{
	struct host_config read = {.sandboxes_per_user = 1024,
				   .log_megabytes = 512,
				   .log_megabytes_per_sandbox = DEFAULT_LOG_MEGABYTES_PER_SANDBOX};
	AUTO_JSON *json = NULL;
	const cJSON *member;
	int err = strict_json_read(path, &json);

	if (err && err != -ENOENT)
		return err;
	cJSON_ArrayForEach(member, json) {
		err = read_option(path, member, &read);
		if (err)
			return err;
	}
	AUTO_FREE struct host_lists *lists = xcalloc(1, sizeof(*lists));

	err = host_lists_parse(path, json, lists);
	if (!err)
		*config = read;
	return err;
}
