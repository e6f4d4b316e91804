/* Grants of paths that reach further than their source may. */
#include "base/text.h"
#include "policy/builder.h"

static struct rule *rule_of(const struct builder *builder, const struct pattern *pattern)
{
	return &builder->policy->rules.items[pattern->rule];
}

/* The patterns with one of `marks`, from a repository too or not. */
static struct patterns select_patterns(const struct builder *builder, uint32_t marks,
				       bool of_repository)
{
	struct patterns selected = {0};

	FOR_EACH(pattern, &builder->policy->patterns) {
		const struct rule *rule = rule_of(builder, pattern);

		if (pattern->effect.marks & marks && (of_repository || !rule_from_repository(rule)))
			*PUSH(&selected) = *pattern;
	}
	return selected;
}

/* Many rules in a row tend to pass through the same link. */
struct link_verdict {
	const char *link;
	bool writable;
};

static bool could_be_planted(const struct builder *builder, const struct patterns *writable,
			     const struct rule *rule, const char *link, struct link_verdict *last)
{
	const struct places *places = &builder->places;
	struct trace trace;

	/* A link can also come with a clone. */
	if (rule_from_repository(rule) && path_below(link, places->git_top ?: places->cwd))
		return true;
	if (!equals(link, last->link)) {
		trace_input(writable, INPUT_PATH, link, &trace);
		*last = (struct link_verdict){link, trace_last(&trace, MARK_WRITE_GRANT)};
	}
	return last->writable;
}

/* A sandbox could point such a link anywhere, and have the next one granted its target. */
static void stop_at_planted_links(struct builder *builder)
{
	struct patterns writable = select_patterns(builder, MARK_WRITE_GRANT, true);
	size_t stopped = SIZE_MAX;
	struct link_verdict last = {"", false};

	FOR_EACH(followed, &builder->followed) {
		struct pattern *pattern = &builder->policy->patterns.items[followed->pattern];
		struct rule *rule = rule_of(builder, pattern);

		if (followed->pattern == stopped ||
		    !could_be_planted(builder, &writable, rule, followed->link, &last))
			continue;
		stopped = followed->pattern;
		if (rule->scope < SCOPE_DEFAULT)
			rule->warning = builder_keep(
				builder,
				xformat("the link %s is not followed, since a sandbox could change it; name %s itself",
					followed->link, *pattern->prefix ? pattern->prefix : "/"));
		pattern->prefix = followed->spelling;
		pattern->effect.marks &= ~MARK_DEVICE_GRANT;
	}
	free(writable.items);
}

/* Such a pattern wins against a deny of the same file, wherever the two meet. */
static bool may_reopen_anywhere(const struct pattern *grant)
{
	return *grant->tail && grant->effect.marks & MARK_READ_NAMED;
}

/* The read deny of a trusted settings file that the grant lies in or may meet, or NULL. */
static const struct pattern *deny_around(const struct patterns *denies, const struct pattern *grant)
{
	struct trace trace;

	if (may_reopen_anywhere(grant) && denies->count)
		return &denies->items[0];
	trace_input(denies, INPUT_PATH, grant->prefix, &trace);
	return trace_last(&trace, MARK_READ_DENY) ?: trace_last(&trace, MARK_FINAL_DENY);
}

static bool widens(const struct builder *builder, const struct patterns *trusted,
		   const struct pattern *grant)
{
	struct trace trace;

	if (builder->places.cwd_is_broad || !path_below(grant->prefix, builder->places.cwd) ||
	    may_reopen_anywhere(grant))
		return true;
	trace_input(trusted, INPUT_PATH, grant->prefix, &trace);
	uint32_t verdict = standing_verdict(trace.standing, trace.marks);
	return !(verdict & VERDICT_READ) ||
	       (grant->effect.marks & MARK_WRITE_GRANT && !trace_last(&trace, MARK_WRITE_GRANT));
}

static void vet_repository(struct builder *builder)
{
	struct patterns denies = select_patterns(builder, MARK_READ_DENY | MARK_FINAL_DENY, false);
	struct patterns trusted = select_patterns(
		builder, MARKS_DENYING_READ | MARK_READ_OPEN | MARK_WRITE_GRANT, false);
	size_t lock = builder->admin_lock ?: builder->read_lock;

	FOR_EACH(grant, &builder->policy->patterns) {
		struct rule *rule = rule_of(builder, grant);

		if (!rule_from_repository(rule) || rule->fate == FATE_OVERRIDDEN ||
		    (rule->kind != KIND_ALLOW_READ && rule->kind != KIND_ALLOW_WRITE))
			continue;
		const struct pattern *deny = lock ? deny_around(&denies, grant) : NULL;
		if (deny) {
			override_rule(builder, rule, deny->rule + 1);
			rule->flags &= ~RULE_WIDENS;
		} else if (widens(builder, &trusted, grant)) {
			require_trust(rule);
		}
	}
	free(denies.items);
	free(trusted.items);
}

void vet_path_grants(struct builder *builder)
{
	struct patterns *patterns = &builder->policy->patterns;
	size_t kept = 0;
	uint32_t exemptible = 0;

	stop_at_planted_links(builder);
	vet_repository(builder);
	FOR_EACH(pattern, patterns)
		exemptible |= pattern->effect.exempt_by;
	/* A pattern that only exempts, and has nothing to exempt from, would just slow the
	 * compiler. */
	FOR_EACH(pattern, patterns)
		if (rule_counts(rule_of(builder, pattern)) &&
		    (pattern->effect.marks || pattern->effect.exempts & exemptible))
			patterns->items[kept++] = *pattern;
	patterns->count = kept;
}
