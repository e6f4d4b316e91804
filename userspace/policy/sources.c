/* Finds and reads the scopes, and decides what a running sandbox takes over from an edit. */
#include "base/paths.h"
#include "base/text.h"
#include "policy/bounds.h"
#include "policy/builder.h"
#include "policy/client.h"
#include "policy/domain.h"
#include "policy/formats/settings.h"
#include "policy/formats/strict_json.h"
#include "policy/trust.h"

#define INLINE_SOURCE "--settings"

static int read_file(struct builder *builder, const char *path, enum scope scope,
		     struct rules *rules)
{
	AUTO_JSON *json = NULL;

	strings_add(&builder->policy->watched_files, path);
	int err = strict_json_read(path, &json);
	if (err == -ENOENT && (scope != SCOPE_FLAG || builder->inputs->previous))
		return builder->inputs->update == POLICY_REREAD && scope == SCOPE_FLAG ? err : 0;
	return err ?: settings_read(json, path, scope, rules);
}

static int read_in(struct builder *builder, const char *folder, const char *name, enum scope scope,
		   struct rules *rules)
{
	AUTO_FREE char *path = xformat("%s/%s", equals(folder, "/") ? "" : folder, name);

	return read_file(builder, path, scope, rules);
}

static int read_flags(struct builder *builder, struct rules *rules)
{
	const struct strings *values = &builder->inputs->request->settings;

	if (values->count > MAX_SETTINGS_FILES)
		return fail(-E2BIG, "more --settings than the limit of %d", MAX_SETTINGS_FILES);
	FOR_EACH(value, values) {
		AUTO_JSON *json = NULL;
		int err = settings_are_inline(*value)
				  ? strict_json_parse(INLINE_SOURCE, *value, strlen(*value), &json)
					    ?: settings_read(json, INLINE_SOURCE, SCOPE_FLAG, rules)
				  : read_file(builder, *value, SCOPE_FLAG, rules);

		if (err)
			return err;
	}
	return 0;
}

/* In the home folder, the project's settings file is the user's. */
static bool project_is_user(const struct places *places)
{
	AUTO_FREE char *project = xformat("%s/.claude", places->cwd);
	AUTO_FREE char *real_project = places->cwd_is_broad ? path_resolve(project) : NULL;
	AUTO_FREE char *real_user =
		real_project && places->config ? path_resolve(places->config) : NULL;

	return real_user && equals(real_project, real_user);
}

static int read_scopes(struct builder *builder, struct rules *rules)
{
	static const char local[] = ".claude/settings.local.json";
	const struct places *places = &builder->places;
	int err = read_flags(builder, rules);

	if (!err && !equals(places->local_folder, places->cwd))
		err = read_in(builder, places->cwd, local, SCOPE_LOCAL, rules);
	err = err ?: read_in(builder, places->local_folder, local, SCOPE_LOCAL, rules);
	if (!err && !project_is_user(places))
		err = read_in(builder, places->cwd, ".claude/settings.json", SCOPE_PROJECT, rules);
	if (!err && places->config)
		err = read_in(builder, places->config, "settings.json", SCOPE_USER, rules);
	return err ?: trust_mark_accepted(places->passwd_home, places->cwd, rules);
}

/* As settings_read() gave it, before any other file had a say. */
static void add_as_read(struct rules *rules, const struct rule *rule)
{
	struct rule *added = rules_add(rules, rule);

	if (rule->kind == KIND_NONE || rule->scope == SCOPE_MANAGED)
		return;
	rule_settle(added, FATE_ENFORCED, NULL);
	added->warning = NULL;
	added->flags &= ~RULE_WIDENS;
}

static int compare_rules(const void *a, const void *b)
{
	const struct rule *left = *(const struct rule *const *)a;
	const struct rule *right = *(const struct rule *const *)b;
	const uint32_t meaning = ~(uint32_t)(RULE_ACCEPTED | RULE_WIDENS);

	return (int)left->scope - (int)right->scope
		       ?: (int)(left->flags & meaning) - (int)(right->flags & meaning)
		       ?: strcmp(left->text, right->text)
		       ?: strcmp(left->key ?: "", right->key ?: "")
		       ?: strcmp(left->source, right->source);
}

struct index {
	const struct rule **items;
	size_t count, capacity;
};

static struct index index_scope(const struct rules *rules, enum scope scope)
{
	struct index index = {0};

	FOR_EACH(rule, rules)
		if (rule->scope == scope)
			*PUSH(&index) = rule;
	if (index.count)
		qsort(index.items, index.count, sizeof(const struct rule *), compare_rules);
	return index;
}

static const struct rule *find_same(const struct index *index, const struct rule *rule)
{
	const struct rule **found = index->count
					    ? bsearch(&rule, index->items, index->count,
						      sizeof(const struct rule *), compare_rules)
					    : NULL;

	return found ? *found : NULL;
}

/* Keeps what restricts in either, and what grants in both. */
static void add_tightened(struct rules *rules, const struct rules *before, const struct rules *now,
			  enum scope scope)
{
	struct index old = index_scope(before, scope), current = index_scope(now, scope);

	FOR_EACH(rule, before) {
		const struct rule *same = rule->scope == scope ? find_same(&current, rule) : NULL;
		struct rule kept = *rule;

		if (same) {
			kept.line = same->line;
			kept.flags &= same->flags;
		}
		if (same || (rule->scope == scope && rule_restricts(rule)))
			add_as_read(rules, &kept);
	}
	FOR_EACH(rule, now)
		if (rule->scope == scope && rule_restricts(rule) && !find_same(&old, rule))
			rules_add(rules, rule);
	free(old.items);
	free(current.items);
}

static int read_bound(const struct policy_request *request, struct rules *rules)
{
	AUTO_JSON *json = NULL;

	if (request->settings.count != 1)
		return fail(-EINVAL, "%s could not be read", request->bound_to);
	const char *text = request->settings.items[0];
	return strict_json_parse(request->bound_to, text, strlen(text), &json)
		       ?: settings_read(json, request->bound_to, SCOPE_FLAG, rules);
}

static int add_other_scopes(struct builder *builder)
{
	const struct policy *previous = builder->inputs->previous;
	struct rules *rules = &builder->policy->rules;
	AUTO_RULES now = {0};

	if (builder->inputs->request->bound_to)
		return read_bound(builder->inputs->request, rules);
	if (!previous || builder->inputs->update == POLICY_REREAD)
		return read_scopes(builder, rules);
	if (builder->inputs->update == POLICY_KEEP_FILES) {
		FOR_EACH(rule, &previous->rules)
			if (rule->scope >= SCOPE_FLAG && rule->scope <= SCOPE_USER)
				add_as_read(rules, rule);
		FOR_EACH(file, &previous->watched_files)
			strings_add(&builder->policy->watched_files, *file);
		return 0;
	}
	int err = read_scopes(builder, &now);
	for (enum scope scope = SCOPE_FLAG; !err && scope <= SCOPE_USER; scope++)
		add_tightened(rules, &previous->rules, &now, scope);
	return err;
}

static struct rule *add_session_rule(struct builder *builder, enum kind kind, const char *source,
				     const char *key, const char *text)
{
	struct rule rule = {.kind = kind,
			    .scope = SCOPE_SESSION,
			    .flags = RULE_LITERAL,
			    .source = source,
			    .key = key,
			    .text = text};

	if (kind == KIND_NONE) {
		rule_settle(&rule, FATE_NOT_APPLICABLE, last_error());
		rule.warning = rule.note;
	}
	return rules_add(&builder->policy->rules, &rule);
}

static int add_session(struct builder *builder)
{
	const struct policy_request *request = builder->inputs->request;
	const struct host_config *host = builder->inputs->host;
	struct domain domain;

	FOR_EACH(name, &request->approved) {
		if (domain_read(*name, false, &domain))
			return fail(-EINVAL, "cannot approve %s: %s", *name, last_error());
		add_session_rule(builder, KIND_ALLOW_HOST, "paddock approve", "approved", *name);
	}
	if (request->proxy) {
		AUTO_FREE char *proxy = proxy_from_url(request->proxy);

		add_session_rule(builder, proxy ? KIND_PROXY : KIND_NONE, "environment",
				 "HTTPS_PROXY", proxy ?: "(not shown)");
	}
	if (request->has_client && request->api_url) {
		AUTO_FREE char *api = host_from_url(request->api_url);

		add_session_rule(builder, api ? KIND_ALLOW_HOST : KIND_NONE, "environment",
				 API_VARIABLE, api ?: "(not shown)")
			->flags |= RULE_CLIENT | RULE_SCALAR;
	}
	if (host && host->allow_ssh_agent && request->ssh_auth_sock &&
	    request->ssh_auth_sock[0] == '/')
		add_session_rule(builder, KIND_ALLOW_SOCKET, HOST_CONFIG_FILE, "allowSshAgent",
				 request->ssh_auth_sock);
	return 0;
}

int gather_rules(struct builder *builder)
{
	struct rules *rules = &builder->policy->rules;

	if (builder->inputs->managed)
		FOR_EACH(rule, &builder->inputs->managed->rules)
			add_as_read(rules, rule);
	int err = add_other_scopes(builder) ?: add_session(builder);
	if (!err && rules->count > MAX_RULES)
		return fail(-E2BIG, "more rules than the limit of %d", MAX_RULES);
	return err;
}
