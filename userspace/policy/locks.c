/* Who may set what, and whose word counts when scopes disagree. */
#include "base/text.h"
#include "policy/builder.h"

/* The first rule of each sort that takes something from other scopes, as a rule_number(). */
struct locks {
	size_t managed_files, domain_deny;
};

void override_rule(struct builder *builder, struct rule *rule, size_t by)
{
	const struct rule *winner = &builder->policy->rules.items[by - 1];
	AUTO_FREE char *place = rule_place(winner);

	rule_settle(rule, FATE_OVERRIDDEN,
		    builder_keep(builder, xformat("by %s: %.80s (%s)", winner->key ?: "guard",
						  winner->text, place)));
}

void require_trust(struct rule *rule)
{
	rule->flags |= RULE_WIDENS;
	if (!(rule->flags & RULE_ACCEPTED))
		rule_settle(rule, FATE_UNTRUSTED,
			    "a repository's grant counts once you accept it: paddock trust");
}

static bool is_on(const struct rule *rule)
{
	return rule_counts(rule) && rule->flags & RULE_ON;
}

static void check_scope(struct rule *rule)
{
	const char *fault = NULL;

	if (rule->kind >= KIND_MANAGED_RULES_ONLY && rule->kind <= KIND_MANAGED_DOMAINS_ONLY &&
	    rule->scope != SCOPE_MANAGED)
		fault = "ignored: counts only in managed settings";
	else if (rule_from_repository(rule) &&
		 (rule->kind == KIND_STRICT_ALLOWLIST || rule->kind == KIND_FILES_DISABLED ||
		  rule->kind == KIND_GIT_CONFIG || rule->flags & RULE_CLIENT ||
		  (rule->kind == KIND_PROXY && starts_with(rule->key, "env."))))
		fault = "ignored: counts only in user, --settings or managed settings";
	if (!fault)
		return;
	rule_settle(rule, FATE_NOT_APPLICABLE, fault);
	if (is_on(&(struct rule){.flags = rule->flags}))
		rule->warning = fault;
}

/* The best rank wins, and within it the last file. For some switches one `true` is enough. */
static void settle_switch(struct builder *builder, enum kind kind)
{
	bool one_true_wins = kind == KIND_STRICT_ALLOWLIST || kind == KIND_BLOCK_READS;
	const struct rule *winner = NULL;

	FOR_EACH(rule, &builder->policy->rules) {
		if (rule->kind != kind || !rule_counts(rule))
			continue;
		if (!winner ||
		    (one_true_wins ? is_on(rule) && !is_on(winner) : rule->scope == winner->scope))
			winner = rule;
	}
	if (!winner)
		return;
	FOR_EACH(rule, &builder->policy->rules)
		if (rule->kind == kind && rule_counts(rule) && is_on(rule) != is_on(winner))
			override_rule(builder, rule, rule_number(builder, winner));
	builder->switches[kind] = is_on(winner) ? rule_number(builder, winner) : 0;
}

static struct locks find_locks(struct builder *builder)
{
	struct locks locks = {0};

	builder->admin_lock = builder->switches[KIND_MANAGED_DOMAINS_ONLY];
	FOR_EACH(rule, &builder->policy->rules) {
		size_t number = rule_number(builder, rule);

		if (rule->kind == KIND_RUNTIME_FILE)
			builder->switches[KIND_RUNTIME_FILE] = number;
		if (rule->scope > SCOPE_FLAG)
			continue;
		if (rule->kind == KIND_UNSANDBOXED_COMMANDS && !(rule->flags & RULE_ON))
			builder->admin_lock = builder->admin_lock ?: number;
		if (rule->kind == KIND_DENY_HOST)
			locks.domain_deny = locks.domain_deny ?: number;
		if (rule->kind == KIND_DENY_READ)
			builder->read_lock = builder->read_lock ?: number;
		/* Managed permissions.deny is final, so it too keeps path rules switched on. */
		if (rule->scope == SCOPE_MANAGED &&
		    (starts_with(rule->key, "sandbox.filesystem.") ||
		     rule->kind == KIND_DENY_READ || rule->kind == KIND_DENY_WRITE))
			locks.managed_files = locks.managed_files ?: number;
	}
	return locks;
}

/* What takes this grant of a scope other than managed away, or 0. */
static size_t lock_on(const struct builder *builder, const struct locks *locks,
		      const struct rule *rule)
{
	const size_t *on = builder->switches;
	bool repository = rule_from_repository(rule);
	size_t admin = repository ? builder->admin_lock : 0;
	size_t strict = repository || equals(rule->key, "approved") ? on[KIND_STRICT_ALLOWLIST] : 0;
	size_t blocked =
		repository && !(rule->flags & RULE_PERMISSION) && starts_with(rule->key, "sandbox.")
			? on[KIND_BLOCK_READS]
			: 0;

	if (rule->flags & RULE_PERMISSION && !(rule->flags & RULE_NEGATION) &&
	    on[KIND_MANAGED_RULES_ONLY])
		return on[KIND_MANAGED_RULES_ONLY];
	switch (rule->kind) {
	case KIND_ALLOW_HOST:
		return on[KIND_MANAGED_DOMAINS_ONLY] ?: admin ?: strict;
	case KIND_PROXY:
		return on[KIND_MANAGED_DOMAINS_ONLY] ?: admin ?: strict ?: repository ? locks->domain_deny : 0;
	case KIND_ALLOW_READ:
		return on[KIND_MANAGED_READS_ONLY] ?: blocked;
	case KIND_ALLOW_WRITE:
		return admin ?: blocked;
	case KIND_FILES_DISABLED:
		return locks->managed_files;
	case KIND_ALLOW_SOCKET:
	case KIND_ALL_SOCKETS:
	case KIND_LOCAL_BINDING:
	case KIND_MUTE:
		return admin;
	default:
		return 0;
	}
}

static void vet_grant(struct builder *builder, const struct locks *locks, struct rule *rule)
{
	size_t lock = lock_on(builder, locks, rule);

	if (lock)
		override_rule(builder, rule, lock);
	else if (rule_from_repository(rule) &&
		 (rule->kind == KIND_ALLOW_HOST || rule->kind == KIND_ALLOW_SOCKET ||
		  rule->kind == KIND_PROXY || rule->kind == KIND_ALL_SOCKETS ||
		  rule->kind == KIND_LOCAL_BINDING))
		require_trust(rule);
}

static void lift_path_rules(struct builder *builder)
{
	FOR_EACH(rule, &builder->policy->rules)
		if (rule_counts(rule) &&
		    (rule->kind == KIND_DENY_READ || rule->kind == KIND_DENY_WRITE ||
		     rule->kind == KIND_BLOCK_READS))
			override_rule(builder, rule, builder->switches[KIND_FILES_DISABLED]);
}

void apply_locks(struct builder *builder)
{
	struct rules *rules = &builder->policy->rules;

	FOR_EACH(rule, rules)
		check_scope(rule);
	for (enum kind kind = KIND_MANAGED_RULES_ONLY; kind < KIND_UNSANDBOXED_COMMANDS; kind++)
		settle_switch(builder, kind);
	struct locks locks = find_locks(builder);
	FOR_EACH(rule, rules)
		if (rule->scope != SCOPE_MANAGED && rule_counts(rule) && !rule_restricts(rule))
			vet_grant(builder, &locks, rule);
	for (enum kind kind = KIND_FILES_DISABLED; kind < KIND_COUNT; kind++)
		settle_switch(builder, kind);
	if (builder->switches[KIND_FILES_DISABLED])
		lift_path_rules(builder);
	builder->policy->may_ask = !builder->switches[KIND_STRICT_ALLOWLIST] &&
				   !builder->switches[KIND_MANAGED_DOMAINS_ONLY];
}
