#include "audit/rule_list.h"

#include <sodium.h>

#include "audit/line.h"
#include "audit/mask.h"
#include "policy/rules.h"

/* Syslog servers commonly take messages of 8 KB. */
#define POLICY_PART_SIZE 5000
#define MANAGED_HASH_SIZE 16

static void write_rule(struct buffer *part, const struct rule *rule)
{
	bool may_hold_secret = rule->kind == KIND_PROXY || rule->kind == KIND_DENY_PROGRAM;
	AUTO_FREE char *masked = may_hold_secret ? mask_text(rule->text) : NULL;

	line_open(part, NULL);
	line_text(part, "text", masked ?: rule->text);
	line_text(part, "key", rule->key);
	line_text(part, "source", rule->source);
	if (rule->line)
		line_number(part, "line", rule->line);
	line_text(part, "scope", scope_names[rule->scope]);
	line_text(part, "fate", rule->fate == FATE_ENFORCED ? "enforced" : "recorded");
	line_raw(part, "}");
}

void rule_list_parts(const struct policy *policy, struct strings *parts)
{
	struct buffer part = {0};

	line_raw(&part, "[");
	for (; policy; policy = policy->outer)
		FOR_EACH(rule, &policy->rules) {
			if (!rule_counts(rule) || rule->kind == KIND_PROFILE_DATA)
				continue;
			if (part.size >= POLICY_PART_SIZE) {
				line_raw(&part, "]");
				*PUSH(parts) = EXCHANGE(part, (struct buffer){0}).data;
				line_raw(&part, "[");
			}
			write_rule(&part, rule);
		}
	line_raw(&part, "]");
	*PUSH(parts) = part.data;
}

char *managed_hash(const struct managed *managed)
{
	unsigned char hash[MANAGED_HASH_SIZE];
	char text[2 * MANAGED_HASH_SIZE + 1] = "";
	AUTO_BUFFER entries = {0};

	if (managed)
		FOR_EACH(rule, &managed->rules)
			buffer_format(&entries, "%s\n%s\n", rule->key ?: "", rule->text);
	if (entries.size) {
		crypto_generichash(hash, sizeof(hash), (const unsigned char *)entries.data,
				   entries.size, NULL, 0);
		sodium_bin2hex(text, sizeof(text), hash, sizeof(hash));
	}
	return xstrdup(text);
}
