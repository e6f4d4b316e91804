/* The steps of policy_build(), in their order, and what they share. */
#pragma once

#include "policy/places.h"
#include "policy/rules.h"

#define ESSENTIAL (MARK_READ_OPEN | MARK_FINAL_OPEN)
#define ESSENTIAL_WRITE (ESSENTIAL | MARK_WRITE_GRANT | MARK_WRITE_RESET)

extern const char protected_hint[];

/* A link that a grant leads through. Whether it may is known only once all grants are. */
struct followed_link {
	size_t pattern;
	const char *link, *spelling;
};

struct builder {
	const struct policy_inputs *inputs;
	struct policy *policy;
	struct places places;
	/* For each switch the rule that turns it on, as an index plus one, or 0. */
	size_t switches[KIND_COUNT];
	size_t admin_lock, read_lock; /* likewise: what keeps a repository from granting */
	struct link_cache link_cache;
	ARRAY(struct followed_link) followed;
	struct strings shared_programs, shell_words;
	size_t pattern_bytes;
	uint32_t last_exemption;
};

/* build.c: one request's policy, without the bindings around it. */
int build_alone(const struct policy_inputs *inputs, struct policy **out);
void keep_each_once(struct strings *list);
void keep_each_port_once(struct policy *policy);

/* sources.c: every scope's rules, in order of rank. */
int gather_rules(struct builder *builder);
/* locks.c: which of them count. */
void apply_locks(struct builder *builder);
/* profile.c: the defaults and built-in profiles, as rules and patterns. */
int add_built_in_rules(struct builder *builder);
/* defaults.c, client.c: parts of that. */
void add_defaults(struct builder *builder);
void add_package_cache(struct builder *builder);
void add_client_rules(struct builder *builder);
/* file_rules.c, host_rules.c, program_rules.c: the patterns of one rule. */
int add_file_rule(struct builder *builder, struct rule *rule);
void add_host_rule(struct builder *builder, struct rule *rule);
void add_program_rule(struct builder *builder, struct rule *rule);
/* grants.c: takes back the grants of paths that reach too far. */
void vet_path_grants(struct builder *builder);
/* client.c: what Claude Code's own sandbox needs, given the grants that count. */
void make_room_for_bubblewrap(struct builder *builder);
/* remarks.c: what the user should know of the result. */
void add_remarks(struct builder *builder);

bool settings_are_inline(const char *value);

void add_pattern(struct builder *builder, const struct rule *rule, enum input input,
		 struct effect effect, const char *prefix, const char *tail);
/* A deny covers every spelling that links give it. A grant goes to their target. */
void add_path(struct builder *builder, const struct rule *rule, struct effect effect,
	      const char *prefix, const char *tail);
/* The same for a path as the rule's grammar spells it, below `base`. */
void add_spelled_path(struct builder *builder, const struct rule *rule, struct effect effect,
		      const char *base, const char *rest);
/* Likewise below the home folder; for a deny, below both. */
void add_home_path(struct builder *builder, const struct rule *rule, struct effect effect,
		   const char *rest);

/* A built-in rule that no profile lists, with a pattern unless `marks` is 0. */
struct rule *add_default(struct builder *builder, enum kind kind, const char *text, uint32_t marks,
			 const char *path);
/* For a grant whose place the user can choose, which must not be a way past a managed deny. */
void keep_off_final_denies(struct effect *effect);

void override_rule(struct builder *builder, struct rule *rule, size_t by);
/* Lets a repository's grant count only if the user has accepted it. */
void require_trust(struct rule *rule);

static inline const char *builder_keep(struct builder *builder, char *text)
{
	return rules_keep(&builder->policy->rules, text);
}

/* Without a client the mark would only add states. */
static inline uint32_t managed_deny_mark(const struct builder *builder, const struct rule *rule)
{
	return rule->scope == SCOPE_MANAGED && builder->inputs->request->has_client
		       ? MARK_MANAGED_DENY
		       : 0;
}

/* The form that `switches` holds. */
static inline size_t rule_number(const struct builder *builder, const struct rule *rule)
{
	return (size_t)(rule - builder->policy->rules.items) + 1;
}
