/* Whether two policies would pack to the same bytes. It names the fields that pack.c does. */
#include "base/text.h"
#include "policy/rules.h"

#define LISTS_EQUAL(a, b, items_equal)                                                             \
	({                                                                                         \
		bool equal_ = (a).count == (b).count;                                              \
		for (size_t i_ = 0; equal_ && i_ < (a).count; i_++)                                \
			equal_ = items_equal(&(a).items[i_], &(b).items[i_]);                      \
		equal_;                                                                            \
	})

static bool same_text(const char *a, const char *b)
{
	return a && b ? equals(a, b) : a == b;
}

static bool strings_equal(char *const *a, char *const *b)
{
	return equals(*a, *b);
}

static bool ports_equal(const uint16_t *a, const uint16_t *b)
{
	return *a == *b;
}

static bool rules_equal(const struct rule *a, const struct rule *b)
{
	return a->kind == b->kind && a->scope == b->scope && a->fate == b->fate &&
	       a->flags == b->flags && a->line == b->line && same_text(a->source, b->source) &&
	       same_text(a->key, b->key) && same_text(a->text, b->text) &&
	       same_text(a->value, b->value) && same_text(a->note, b->note) &&
	       same_text(a->warning, b->warning) && same_text(a->hint, b->hint);
}

static bool patterns_equal(const struct pattern *a, const struct pattern *b)
{
	return a->rule == b->rule && a->input == b->input &&
	       memcmp(&a->effect, &b->effect, sizeof(a->effect)) == 0 &&
	       equals(a->prefix, b->prefix) && equals(a->tail, b->tail);
}

bool policy_rules_equal(const struct policy *a, const struct policy *b)
{
	return !a->outer && !b->outer && equals(a->cwd, b->cwd) && same_text(a->proxy, b->proxy) &&
	       a->proxy_port == b->proxy_port && a->may_ask == b->may_ask &&
	       LISTS_EQUAL(a->rules, b->rules, rules_equal) &&
	       LISTS_EQUAL(a->patterns, b->patterns, patterns_equal) &&
	       LISTS_EQUAL(a->hidden_variables, b->hidden_variables, strings_equal) &&
	       LISTS_EQUAL(a->watched_files, b->watched_files, strings_equal) &&
	       LISTS_EQUAL(a->notices, b->notices, strings_equal) &&
	       LISTS_EQUAL(a->addresses, b->addresses, strings_equal) &&
	       LISTS_EQUAL(a->ports, b->ports, ports_equal);
}
