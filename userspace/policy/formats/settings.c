#include "policy/formats/settings.h"

#include <ctype.h>

#include "base/text.h"
#include "policy/bounds.h"
#include "policy/client.h"
#include "policy/domain.h"
#include "policy/formats/keys.h"
#include "policy/formats/strict_json.h"
#include "policy/spelling.h"

struct reader {
	struct rules *rules;
	const char *source;
	enum scope scope;
	const char *key; /* the one being read, as the file spells it */
};

static struct rule rule_at(const struct reader *reader, const cJSON *json, enum kind kind)
{
	return (struct rule){.kind = kind,
			     .scope = reader->scope,
			     .line = json_line(json),
			     .source = reader->source,
			     .key = reader->key,
			     .text = cJSON_IsString(json)
					     ? json->valuestring
					     : rules_keep(reader->rules, json_print(json))};
}

static int add(const struct reader *reader, struct rule *rule)
{
	if (reader->rules->count >= MAX_RULES)
		return fail_at(rule->source, rule->line, "more rules than the limit of %d",
			       MAX_RULES);
	if (rule->kind == KIND_NONE)
		rule->fate = FATE_NOT_APPLICABLE;
	rules_add(reader->rules, rule);
	return 0;
}

/* last_error() says what is wrong. Without a grant the sandbox is tighter, so that can go on. */
static int reject(const struct reader *reader, struct rule *rule, bool fatal)
{
	if (fatal)
		return fail_at(rule->source, rule->line, "%s: %.200s: %s", rule->key, rule->text,
			       last_error());
	rule->kind = KIND_NONE;
	rule->note = rule->warning = last_error();
	return add(reader, rule);
}

static int check_value(const struct rule *rule)
{
	const char *value = rule->value ?: rule->text;
	struct domain domain;

	if (rule->kind != KIND_NONE && strlen(value) > MAX_RULE_BYTES)
		return fail(-EINVAL, "longer than the limit of %d bytes", MAX_RULE_BYTES);
	switch (rule->kind) {
	case KIND_DENY_HOST:
	case KIND_ALLOW_HOST:
		return domain_read(value, rule->kind == KIND_DENY_HOST, &domain);
	case KIND_DENY_READ:
	case KIND_DENY_WRITE:
	case KIND_ALLOW_READ:
	case KIND_ALLOW_WRITE:
	case KIND_ALLOW_SOCKET:
		return spelling_check(rule, value);
	case KIND_HIDE_VARIABLE:
		for (const char *at = value; *at || at == value; at++)
			if (*at != '_' && !(at == value ? isalpha : isalnum)((unsigned char)*at))
				return fail(-EINVAL, "not the name of a variable");
		return 0;
	default:
		return 0;
	}
}

static int read_credential(const cJSON *item, struct rule *rule)
{
	const char *field = rule->kind == KIND_HIDE_VARIABLE ? "name" : "path";
	const char *text = json_text(item, field), *mode = json_text(item, "mode");

	if (!text || !mode || !(equals(mode, "deny") || equals(mode, "mask")))
		return fail(-EINVAL, "write {\"%s\": \"...\", \"mode\": \"deny\"}", field);
	rule->text = text;
	rule->flags |= RULE_CREDENTIAL | (equals(mode, "mask") ? RULE_MASK : 0);
	return 0;
}

static int read_entry(const struct reader *reader, const struct key *key, const cJSON *item,
		      struct rule *rule)
{
	if (key->shape == SHAPE_CREDENTIALS)
		return read_credential(item, rule);
	if (equals(key->section, "sandbox.filesystem.") && json_text(item, "path")) {
		rule->text = json_text(item, "path");
		rule->flags |= json_flag(item, "literal") ? RULE_LITERAL : 0;
		return 0;
	}
	if (!cJSON_IsString(item))
		return fail(-EINVAL, "not a string; each entry must be one, in double quotes");
	if (key->shape == SHAPE_PERMISSIONS)
		return permission_read(rule, key->kind == KIND_DENY_WRITE, reader->rules);
	if (equals(key->name, "additionalDirectories"))
		rule->flags |= RULE_LITERAL;
	rule->note = key->note;
	return 0;
}

static int read_list(const struct reader *reader, const struct key *key, const cJSON *list)
{
	bool denies = rule_restricts(&(struct rule){.kind = key->kind});
	const cJSON *item;

	if (!cJSON_IsArray(list)) {
		struct rule rule = rule_at(reader, list, KIND_NONE);

		set_error("must be a list, [...]");
		return reject(reader, &rule, denies || reader->scope != SCOPE_MANAGED);
	}
	cJSON_ArrayForEach(item, list) {
		struct rule rule = rule_at(reader, item, key->kind);
		int err = read_entry(reader, key, item, &rule) ?: check_value(&rule);

		err = err ? reject(reader, &rule, denies) : add(reader, &rule);
		if (err)
			return err;
	}
	return 0;
}

/* As in Claude Code, a bad value in a managed file takes the strict one. */
static int read_switch(const struct reader *reader, const struct key *key, const cJSON *value)
{
	struct rule rule = rule_at(reader, value, key->kind);

	if (!cJSON_IsBool(value) && reader->scope != SCOPE_MANAGED) {
		set_error("must be true or false, with no quotes");
		return reject(reader, &rule, true);
	}
	if (equals(rule.text, "true")) {
		rule.flags = RULE_ON;
	} else if (!equals(rule.text, "false")) {
		rule.flags = rule_restricts(&rule) ? 0 : RULE_ON;
		rule.warning = "neither true nor false, so the stricter of the two counts";
	}
	return add(reader, &rule);
}

static int read_port(const struct reader *reader, const cJSON *value)
{
	struct rule rule = rule_at(reader, value, KIND_PROXY);
	double port = cJSON_GetNumberValue(value);

	if (!(port >= 1 && port <= UINT16_MAX && port == (int)port)) {
		set_error("must be a port, from 1 to 65535");
		return reject(reader, &rule, false);
	}
	rule.value = rules_keep(reader->rules, xformat("127.0.0.1:%d", (int)port));
	return add(reader, &rule);
}

static int read_api_url(const struct reader *reader, const cJSON *variables)
{
	const cJSON *url = cJSON_GetObjectItemCaseSensitive(variables, API_VARIABLE);

	if (!cJSON_IsString(url) || !*url->valuestring)
		return 0;
	struct rule rule = rule_at(reader, url, KIND_ALLOW_HOST);
	AUTO_FREE char *host = host_from_url(url->valuestring);

	rule.key = "env." API_VARIABLE;
	rule.text = host ?: "(not shown)";
	rule.flags = RULE_CLIENT | RULE_SCALAR;
	return host ? add(reader, &rule) : reject(reader, &rule, false);
}

static int read_proxy(const struct reader *reader, const cJSON *variables)
{
	for (const char *const *name = proxy_variables; *name; name++) {
		const cJSON *url = cJSON_GetObjectItemCaseSensitive(variables, *name);

		if (!cJSON_IsString(url) || !*url->valuestring)
			continue;
		struct rule rule = rule_at(reader, url, KIND_PROXY);
		AUTO_FREE char *key = xformat("env.%s", *name);
		AUTO_FREE char *proxy = proxy_from_url(url->valuestring);

		rule.key = key;
		rule.text = proxy ?: "(not shown)";
		return proxy ? add(reader, &rule) : reject(reader, &rule, false);
	}
	return 0;
}

/* The rule's text is "COMMAND: TARGET", and its value the command. */
static int read_mutes(const struct reader *reader, const cJSON *commands)
{
	const cJSON *targets, *target;
	bool usable = cJSON_IsObject(commands);
	int err = 0;

	cJSON_ArrayForEach(targets, commands) {
		usable &= cJSON_IsArray(targets) && strlen(targets->string ?: "") <= 256;
		cJSON_ArrayForEach(target, targets)
			usable &= cJSON_IsString(target);
	}
	if (!usable) {
		struct rule rule = rule_at(reader, commands, KIND_NONE);

		set_error("write {\"COMMAND\": [\"TEXT\", ...]}");
		return reject(reader, &rule, false);
	}
	cJSON_ArrayForEach(targets, commands)
		cJSON_ArrayForEach(target, targets) {
			struct rule rule = rule_at(reader, target, KIND_MUTE);
			AUTO_FREE char *text = xformat("%s: %s", targets->string, rule.text);

			rule.text = text;
			rule.value = targets->string;
			err = err ?: add(reader, &rule);
		}
	return err;
}

/* A grant in the wrong place only leaves the sandbox tighter. */
static int read_near_miss(const struct reader *reader, const char *section, const cJSON *member,
			  const struct key *meant)
{
	struct rule rule = rule_at(reader, member, KIND_NONE);
	int length = (int)strlen(meant->section);
	bool restricts = meant->shape == SHAPE_SECTION ||
			 rule_restricts(&(struct rule){.kind = meant->kind, .flags = RULE_ON});

	if (equals(meant->section, section))
		set_error("unknown key; write \"%s\"", meant->name);
	else if (length)
		set_error("has no effect here; write \"%s\" inside \"%.*s\"", meant->name,
			  length - 1, meant->section);
	else
		set_error("has no effect here; write \"%s\" at the top level", meant->name);
	if (restricts || equals(meant->section, section))
		return fail_at(rule.source, rule.line, "%s: %s", rule.key, last_error());
	rule.flags = RULE_SCALAR;
	return reject(reader, &rule, false);
}

static int read_unknown(const struct reader *reader, const char *section, const cJSON *member)
{
	const struct key *meant = key_resembling(section, member->string);

	if (meant && meant->shape != SHAPE_UNUSED && meant->shape != SHAPE_ENVIRONMENT)
		return read_near_miss(reader, section, member, meant);
	/* The top level has many more keys, and some hold secrets. Others serve as comments. */
	if (!*section || strchr("$_/#", *member->string))
		return 0;
	struct rule rule = rule_at(reader, member, KIND_NONE);
	rule.text = meant && meant->shape == SHAPE_ENVIRONMENT ? "{...}" : rule.text;
	rule.flags = RULE_SCALAR;
	rule.note = meant && meant->note ? meant->note : "unknown key";
	rule.warning = meant ? NULL : "unknown key, so nothing enforces it";
	return add(reader, &rule);
}

static int read_value(const struct reader *reader, const struct key *key, const cJSON *value)
{
	switch (key->shape) {
	case SHAPE_SWITCH:
		return read_switch(reader, key, value);
	case SHAPE_PORT:
		return read_port(reader, value);
	case SHAPE_ENVIRONMENT: /* Other values may be secrets, and are not kept. */
		return read_proxy(reader, value) ?: read_api_url(reader, value);
	case SHAPE_MUTES:
		return read_mutes(reader, value);
	case SHAPE_UNUSED: {
		struct rule rule = rule_at(reader, value, KIND_NONE);

		rule.text = cJSON_IsObject(value) ? "{...}" : rule.text;
		rule.flags = RULE_SCALAR;
		rule.note = key->note;
		rule.warning = equals(key->name, "policyHelper") ? key->note : NULL;
		return add(reader, &rule);
	}
	default:
		return read_list(reader, key, value);
	}
}

/* The file leaves out the first `implied` bytes of `section`. */
// NOLINTNEXTLINE(misc-no-recursion): sections nest two deep
static int read_section(struct reader reader, const char *section, size_t implied,
			const cJSON *object)
{
	const cJSON *member;

	if (!cJSON_IsObject(object))
		return fail_at(reader.source, json_line(object), "%s: must be an object, {...}",
			       reader.key);
	cJSON_ArrayForEach(member, object) {
		const struct key *key = key_find(section, member->string);
		AUTO_FREE char *name = xformat("%s%s", section + implied, member->string);
		int err = 0;

		reader.key = name;
		if (!key) {
			err = read_unknown(&reader, section, member);
		} else if (cJSON_IsNull(member)) {
			continue;
		} else if (key->shape == SHAPE_SECTION) {
			AUTO_FREE char *inner = xformat("%s%s.", section, key->name);

			err = read_section(reader, inner, implied, member);
		} else {
			err = read_value(&reader, key, member);
		}
		if (err)
			return err;
	}
	return 0;
}

static bool has(const cJSON *object, const char *name)
{
	return cJSON_GetObjectItemCaseSensitive(object, name);
}

int settings_read(const cJSON *json, const char *source, enum scope scope, struct rules *rules)
{
	struct reader reader = {rules, source, scope, NULL};

	if (scope != SCOPE_FLAG || has(json, "sandbox") || has(json, "permissions") ||
	    !(has(json, "filesystem") || has(json, "network") || has(json, "credentials")))
		return read_section(reader, "", 0, json);
	rules_add(rules, &(struct rule){.kind = KIND_RUNTIME_FILE,
					.scope = scope,
					.source = source,
					.flags = RULE_SCALAR,
					.key = "format",
					.text = "sandbox-runtime"});
	return read_section(reader, "sandbox.", strlen("sandbox."), json);
}
