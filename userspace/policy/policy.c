/* Questions to a finished policy. */
#include <fnmatch.h>

#include "base/text.h"
#include "policy/rules.h"

#define FEW_PATTERNS 700

// NOLINTNEXTLINE(misc-no-recursion): MAX_BINDING_DEPTH deep
void policy_free(struct policy *policy)
{
	if (!policy)
		return;
	policy_free(policy->outer);
	rules_clear(&policy->rules);
	shortlister_free(policy->shortlister);
	free(policy->mutes.items);
	free(policy->patterns.items);
	free((void *)policy->table.cells);
	strings_clear(&policy->hidden_variables);
	strings_clear(&policy->watched_files);
	strings_clear(&policy->notices);
	strings_clear(&policy->addresses);
	free(policy->ports.items);
	free(policy);
}

void policy_index(struct policy *policy)
{
	if (policy->patterns.count > FEW_PATTERNS)
		policy->shortlister = shortlister_build(&policy->patterns);
	FOR_EACH(rule, &policy->rules)
		if (rule->kind == KIND_MUTE)
			*PUSH(&policy->mutes) = *rule;
}

const struct table *policy_table(const struct policy *policy)
{
	return &policy->table;
}

const struct strings *policy_hidden_variables(const struct policy *policy)
{
	return &policy->hidden_variables;
}

const struct strings *policy_watched_files(const struct policy *policy)
{
	return &policy->watched_files;
}

const struct strings *policy_notices(const struct policy *policy)
{
	return &policy->notices;
}

bool policy_mutes(const struct policy *policy, const char *command, const char *target)
{
	FOR_EACH(rule, &policy->mutes) {
		if (!rule_counts(rule) || rule->scope == SCOPE_PROFILE)
			continue;
		/* The text is "COMMAND: TARGET". */
		const char *muted = rule->text + strnlen(rule->text, strlen(rule->value) + 2);

		if ((equals(rule->value, "*") || strstr(command, rule->value)) &&
		    strstr(target, muted))
			return true;
	}
	return false;
}

bool policy_expects(const struct policy *policy, const char *target, bool by_client)
{
	FOR_EACH(rule, &policy->mutes)
		if (rule->scope == SCOPE_PROFILE && (by_client || !(rule->flags & RULE_CLIENT)) &&
		    fnmatch(rule->value, target, FNM_NOESCAPE) == 0)
			return true;
	return false;
}

bool policy_denies_write(const struct policy *policy, const char *path)
{
	const struct table *table = &policy->table;
	uint32_t state = automaton_path(table, table_cell(table, TABLE_PATH_START), path);

	return automaton_verdict(table, state) & VERDICT_WRITE_DENIED;
}

static uint32_t host_verdict(const struct policy *policy, const char *host, uint16_t port)
{
	const struct table *table = &policy->table;
	AUTO_FREE char *input = xformat("%s:%u", host, port);
	uint32_t state = automaton_run(table, table_cell(table, TABLE_HOST_START), input,
				       (uint32_t)strlen(input));

	return automaton_verdict(table, state);
}

enum host_verdict policy_client_host(const struct policy *policy, const char *host, uint16_t port)
{
	uint32_t verdict = host_verdict(policy, host, port);

	if (verdict & VERDICT_CLIENT)
		return HOST_ALLOWED;
	return verdict & VERDICT_HOST_NAMED ? HOST_DENIED : HOST_UNLISTED;
}

enum host_verdict policy_host(const struct policy *policy, const char *host, uint16_t port)
{
	uint32_t verdict = host_verdict(policy, host, port);

	if (verdict & VERDICT_HOST)
		return HOST_ALLOWED;
	return verdict & VERDICT_HOST_DENIED ? HOST_DENIED : HOST_UNLISTED;
}

size_t policy_ports(const struct policy *policy, const uint16_t **ports)
{
	*ports = policy->ports.items;
	return policy->ports.count;
}

const struct strings *policy_addresses(const struct policy *policy)
{
	return &policy->addresses;
}

const char *policy_proxy(const struct policy *policy, uint16_t *port)
{
	*port = policy->proxy_port;
	return policy->proxy;
}

bool policy_may_ask(const struct policy *policy)
{
	return policy->may_ask;
}
