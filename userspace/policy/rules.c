#include "policy/rules.h"

#include "base/text.h"

const char *const scope_names[SCOPE_COUNT] = {
	[SCOPE_MANAGED] = "managed", [SCOPE_FLAG] = "flag",       [SCOPE_LOCAL] = "local",
	[SCOPE_PROJECT] = "project", [SCOPE_USER] = "user",       [SCOPE_SESSION] = "session",
	[SCOPE_DEFAULT] = "default", [SCOPE_PROFILE] = "profile",
};

const char *rules_keep(struct rules *rules, char *text)
{
	return *PUSH(&rules->pool) = text;
}

/* Neighbours mostly have the same source and key. */
static const char *copy(struct rules *rules, const char *text, const char *likely)
{
	if (text && likely && equals(text, likely))
		return likely;
	return text ? rules_keep(rules, xstrdup(text)) : NULL;
}

struct rule *rules_add(struct rules *rules, const struct rule *rule)
{
	struct rule before = rules->count ? rules->items[rules->count - 1] : (struct rule){0};
	struct rule added = *rule;

	added.source = copy(rules, rule->source, before.source);
	added.key = copy(rules, rule->key, before.key);
	added.text = copy(rules, rule->text, NULL);
	added.value = copy(rules, rule->value ?: rule->text, added.text);
	added.note = copy(rules, rule->note, before.note);
	added.warning = copy(rules, rule->warning, before.warning);
	added.hint = copy(rules, rule->hint, before.hint);
	*PUSH(rules) = added;
	return &rules->items[rules->count - 1];
}

void rules_clear(struct rules *rules)
{
	free(rules->items);
	strings_clear(&rules->pool);
	*rules = (struct rules){0};
}

bool rule_restricts(const struct rule *rule)
{
	if (kind_is_switch(rule->kind))
		return (rule->kind < KIND_UNSANDBOXED_COMMANDS) == !!(rule->flags & RULE_ON);
	switch (rule->kind) {
	case KIND_DENY_READ:
	case KIND_DENY_WRITE:
		return !(rule->flags & RULE_NEGATION);
	case KIND_DENY_HOST:
	case KIND_DENY_SOCKET:
	case KIND_DENY_PROGRAM:
	case KIND_HIDE_VARIABLE:
	case KIND_PROTECT:
	case KIND_RUNTIME_FILE:
		return true;
	default:
		return false;
	}
}

char *rule_place(const struct rule *rule)
{
	return rule->line ? xformat("%s:%u", rule->source, rule->line) : xstrdup(rule->source);
}
