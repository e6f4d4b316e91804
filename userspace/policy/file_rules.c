/* The patterns of a rule that names paths. */
#include <sys/stat.h>

#include "base/text.h"
#include "policy/builder.h"
#include "policy/formats/strict_json.h"
#include "policy/glob.h"
#include "policy/spelling.h"

#define ANY_DEPTH "/**/"

/* A wildcard is broad unless it starts inside the essential entry that it would cover. */
static bool is_broad(const struct builder *builder, const char *prefix, const char *tail)
{
	if (!*tail)
		return false;
	FOR_EACH(pattern, &builder->policy->patterns) {
		if (builder->policy->rules.items[pattern->rule].scope < SCOPE_DEFAULT)
			break; /* The built-in patterns come first. */
		if (pattern->effect.exempts && *pattern->tail && *pattern->prefix &&
		    path_below(prefix, pattern->prefix))
			return false;
	}
	return true;
}

static void add_deny(struct builder *builder, const struct rule *rule, struct effect effect,
		     const char *prefix, const char *tail)
{
	const char *own = path_below(prefix, "/proc/self");
	AUTO_BUFFER every_process = {0};

	if (own) {
		buffer_format(&every_process, "/[0-9]*");
		glob_append_literal(&every_process, own, strlen(own));
		buffer_format(&every_process, "%s", tail);
		prefix = "/proc";
		tail = every_process.data;
	}
	if (!*prefix && !*tail)
		effect.marks |= MARK_ROOT;
	if (rule->scope < SCOPE_DEFAULT && is_broad(builder, prefix, tail))
		effect.exempt_by |= EXEMPT_ESSENTIAL;
	add_pattern(builder, rule, INPUT_PATH, effect, prefix, tail);
}

void keep_off_final_denies(struct effect *effect)
{
	effect->marks &= ~(MARK_FINAL_OPEN | MARK_FINAL_NAMED | MARK_CLIENT_FINAL);
	effect->exempts &= ~EXEMPT_ESSENTIAL;
}

static bool belongs_to_root(const char *link)
{
	struct stat status;

	return lstat(link, &status) == 0 && status.st_uid == 0;
}

void add_path(struct builder *builder, const struct rule *rule, struct effect effect,
	      const char *prefix, const char *tail)
{
	AUTO_ROUTE route = {0};

	route_find(prefix, &builder->link_cache, &route);
	if (effect.marks & MARKS_DENYING) {
		FOR_EACH(hop, &route.hops)
			add_deny(builder, rule, effect, hop->spelling, tail);
		add_deny(builder, rule, effect, route.target, tail);
		return;
	}
	FOR_EACH(hop, &route.hops)
		if (!belongs_to_root(hop->link))
			keep_off_final_denies(&effect);
	FOR_EACH(hop, &route.hops)
		*PUSH(&builder->followed) = (struct followed_link){
			builder->policy->patterns.count, builder_keep(builder, MOVE(hop->link)),
			builder_keep(builder, MOVE(hop->spelling))};
	if (effect.marks & MARK_WRITE_GRANT && path_below(route.target, "/dev"))
		effect.marks |= MARK_DEVICE_GRANT;
	add_pattern(builder, rule, INPUT_PATH, effect, route.target, tail);
}

/* No tree is searched for links, but the likeliest one is at the top: .env for Read(.env). */
static void add_linked_name(struct builder *builder, const struct rule *rule, struct effect effect,
			    const struct spelling *spelling)
{
	if (!starts_with(spelling->tail.data, ANY_DEPTH) || effect.exempt_by)
		return;
	const char *name = spelling->tail.data + strlen(ANY_DEPTH);
	if (strpbrk(name, "\\*?[/"))
		return;
	AUTO_FREE char *path = xformat("%s/%s", spelling->prefix.data, name);
	char byte;

	if (readlink(path, &byte, 1) > 0)
		add_path(builder, rule, effect, path, "");
}

static void add_reading(struct builder *builder, const struct rule *rule, struct effect effect,
			const struct spelling *spelling)
{
	const char *prefix = spelling->prefix.data, *tail = spelling->tail.data;

	if (*tail && strpbrk(strrchr(tail, '/'), "*?["))
		effect.marks &= ~MARKS_NAMED;
	/* Apart, because the part that opens reading stops at denies and this one does not. */
	if (*tail && effect.marks & MARK_WRITE_GRANT) {
		add_path(builder, rule, (struct effect){.marks = MARK_WRITE_GRANT}, prefix, tail);
		effect.marks &= ~MARK_WRITE_GRANT;
	}
	add_path(builder, rule, effect, prefix, tail);
	if (effect.marks & MARKS_DENYING)
		add_linked_name(builder, rule, effect, spelling);
}

void add_spelled_path(struct builder *builder, const struct rule *rule, struct effect effect,
		      const char *base, const char *rest)
{
	/* In sandbox.filesystem, [id] is a set and also a name. */
	bool both = !(rule->flags & (RULE_PERMISSION | RULE_LITERAL)) && strchr(rest, '[');

	for (int plain_sets = 0; plain_sets <= both; plain_sets++) {
		AUTO_SPELLING spelling = {0};

		spelling_read(rule, base, rest, plain_sets, &spelling);
		add_reading(builder, rule, effect, &spelling);
	}
}

void add_home_path(struct builder *builder, const struct rule *rule, struct effect effect,
		   const char *rest)
{
	const struct places *places = &builder->places;

	if (!places->home)
		return;
	bool moved = places->passwd_home && !equals(places->passwd_home, places->home);

	if (moved)
		keep_off_final_denies(&effect);
	add_spelled_path(builder, rule, effect, places->home, rest);
	if (moved && effect.marks & MARKS_DENYING)
		add_spelled_path(builder, rule, effect, places->passwd_home, rest);
}

static uint32_t opening_marks(const struct builder *builder, const struct rule *rule)
{
	/* Within permissions, a deny beats every allow. */
	if (rule->scope == SCOPE_MANAGED)
		return MARK_READ_OPEN | MARK_STORE_OPEN |
		       (rule->flags & RULE_PERMISSION ? 0 : MARK_FINAL_OPEN);
	if (rule_from_repository(rule) || builder->switches[KIND_MANAGED_READS_ONLY])
		return MARK_READ_OPEN;
	return MARK_READ_OPEN | MARK_STORE_OPEN;
}

static uint32_t marks_of(const struct builder *builder, const struct rule *rule)
{
	bool managed = rule->scope == SCOPE_MANAGED;
	/* Under the lock, a write grant or the choice of folder must not do what allowRead may not.
	 */
	bool final = managed && (rule->flags & (RULE_PERMISSION | RULE_CREDENTIAL) ||
				 builder->switches[KIND_MANAGED_READS_ONLY]);

	switch (rule->kind) {
	case KIND_DENY_READ:
		return final ? MARK_FINAL_DENY : MARK_READ_DENY;
	case KIND_DENY_WRITE:
		return MARK_WRITE_DENY | managed_deny_mark(builder, rule);
	case KIND_ALLOW_READ:
		return opening_marks(builder, rule) | (managed ? MARKS_NAMED : MARK_READ_NAMED);
	case KIND_ALLOW_WRITE:
		return opening_marks(builder, rule) | MARK_WRITE_GRANT;
	default:
		return MARK_SOCKET;
	}
}

static bool can_be_negated(const struct rule *rule, const struct rule *negation)
{
	const char *rest;

	return rule->kind == negation->kind && rule->scope == negation->scope &&
	       (rule->flags & (RULE_PERMISSION | RULE_NEGATION)) == RULE_PERMISSION &&
	       equals(rule->source, negation->source) && spelling_anchor(rule, &rest) == ANCHOR_CWD;
}

/* Gives the earlier relative denies of the same file a bit that this rule exempts. */
static uint32_t claim_exemption(struct builder *builder, struct rule *negation)
{
	const struct rule *before = negation > builder->policy->rules.items ? negation - 1 : NULL;
	uint32_t bit = (builder->last_exemption ?: EXEMPT_ESSENTIAL) << 1;
	bool any = false;

	if (before && before->flags & RULE_NEGATION && rule_counts(before) &&
	    before->kind == negation->kind && before->scope == negation->scope &&
	    equals(before->source, negation->source))
		return builder->last_exemption;
	for (size_t i = builder->policy->patterns.count; bit && i-- > 0;) {
		struct pattern *pattern = &builder->policy->patterns.items[i];
		const struct rule *rule = &builder->policy->rules.items[pattern->rule];

		if (rule->scope != negation->scope)
			break;
		if (can_be_negated(rule, negation)) {
			pattern->effect.exempt_by |= bit;
			any = true;
		}
	}
	builder->last_exemption = bit ?: builder->last_exemption;
	if (any)
		return bit;
	rule_settle(negation, FATE_NOT_APPLICABLE,
		    bit ? "follows no relative deny of the same kind in this file"
			: "more runs of negations than the limit of 31");
	negation->warning = negation->note;
	return 0;
}

static char *base_of(const struct builder *builder, const struct rule *rule, enum anchor anchor)
{
	if (anchor == ANCHOR_ROOT || anchor == ANCHOR_HOME)
		return xstrdup("");
	if (anchor == ANCHOR_CWD || (rule->scope != SCOPE_USER && rule->scope != SCOPE_FLAG) ||
	    rule->source[0] != '/')
		return xstrdup(builder->places.cwd);
	char *folder = xstrdup(rule->source);
	path_go_up(folder);
	return folder;
}

int add_file_rule(struct builder *builder, struct rule *rule)
{
	struct effect effect = {.marks = marks_of(builder, rule)};
	const char *rest;
	enum anchor anchor = spelling_anchor(rule, &rest);
	AUTO_FREE char *base = base_of(builder, rule, anchor);
	char *mistake = spelling_mistake(rule, base);

	if (mistake)
		rule->warning = builder_keep(builder, mistake);
	if (anchor == ANCHOR_HOME && !builder->places.home)
		return fail_at(rule->source, rule->line, "%s: there is no home folder; set HOME",
			       rule->text);
	if (rule->flags & RULE_NEGATION) {
		effect = (struct effect){.exempts = claim_exemption(builder, rule)};
		if (!effect.exempts)
			return 0;
	}
	if (anchor == ANCHOR_HOME)
		add_home_path(builder, rule, effect, rest);
	else
		add_spelled_path(builder, rule, effect, base, rest);
	return 0;
}
