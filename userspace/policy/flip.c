#include "policy/flip.h"

#include "base/text.h"

#define MOST_REMOVALS 4

struct change {
	const struct rule *removed[MOST_REMOVALS];
	size_t removals;
	const struct rule *added;
	bool trusts;
};

struct search {
	const struct policy_inputs *inputs;
	const struct policy *policy;
	const struct flip_question *question;
	bool allowed;
};

static bool removes(const struct change *change, const struct rule *rule)
{
	for (size_t i = 0; i < change->removals; i++)
		if (change->removed[i] == rule)
			return true;
	return false;
}

static int build_changed(const struct search *search, const struct change *change,
			 struct policy **out)
{
	AUTO(managed) *managed = xcalloc(1, sizeof(*managed));
	AUTO(policy) *edited = xcalloc(1, sizeof(*edited));
	struct policy_inputs inputs = *search->inputs;

	FOR_EACH(rule, &search->policy->rules)
		if (rule->scope <= SCOPE_USER && !removes(change, rule)) {
			struct rule *kept = rules_add(rule->scope == SCOPE_MANAGED ? &managed->rules
										   : &edited->rules,
						      rule);

			kept->flags |= change->trusts ? RULE_ACCEPTED : 0;
			kept->fate = kept->kind == KIND_NONE ? kept->fate : FATE_ENFORCED;
		}
	if (change->added)
		rules_add(change->added->scope == SCOPE_MANAGED ? &managed->rules : &edited->rules,
			  change->added);
	inputs.managed = managed;
	inputs.previous = edited;
	inputs.update = POLICY_KEEP_FILES;
	return policy_build(&inputs, out);
}

/* The entry of a settings file that an explanation names, even one from another build. */
static const struct rule *entry_behind(const struct search *search, const struct change *change,
				       struct explanation explanation)
{
	FOR_EACH(rule, &search->policy->rules)
		if (rule->scope <= SCOPE_USER && explanation.key &&
		    rule->line == explanation.line && equals(rule->source, explanation.source) &&
		    equals(rule->key, explanation.key) &&
		    (kind_is_switch(rule->kind) || equals(rule->text, explanation.rule)) &&
		    !removes(change, rule))
			return rule;
	return NULL;
}

/* If it does not flip the verdict, `obstacle` is the entry that decides then, or NULL. */
static bool flips(const struct search *search, const struct change *change,
		  const struct rule **obstacle)
{
	AUTO(policy) *changed = NULL;

	*obstacle = NULL;
	if (build_changed(search, change, &changed))
		return false;
	struct explanation explanation = search->question->ask(changed, search->question->context);
	*obstacle = entry_behind(search, change, explanation);
	return explanation.allowed != search->allowed;
}

/* Tries ever more removals, each time with and without `added`. */
static bool find_change(const struct search *search, const struct rule *added,
			struct change *change)
{
	const struct rule *obstacle, *unused;

	for (*change = (struct change){0};; change->removed[change->removals++] = obstacle) {
		change->added = NULL;
		if (flips(search, change, &obstacle))
			return true;
		change->added = added;
		if (flips(search, change, &unused))
			return true;
		if (!obstacle || change->removals == MOST_REMOVALS)
			return false;
	}
}

static void describe(const struct change *change, struct strings *steps)
{
	static const char administrator[] = "ask the administrator to ";

	if (change->trusts)
		strings_add(steps, "accept this repository's grants: paddock trust");
	for (size_t i = 0; i < change->removals; i++) {
		const struct rule *rule = change->removed[i];
		AUTO_FREE char *place = rule_place(rule);

		*PUSH(steps) = xformat("%sremove \"%s\" from %s",
				       rule->scope == SCOPE_MANAGED ? administrator : "",
				       kind_is_switch(rule->kind) ? rule->key : rule->text, place);
	}
	if (change->added) {
		AUTO_JSON *text = cJSON_CreateString(change->added->text);
		AUTO_FREE char *quoted = json_print(text);

		*PUSH(steps) = xformat("%sadd %s to %s in %s",
				       change->added->scope == SCOPE_MANAGED ? administrator : "",
				       quoted, change->added->key, change->added->source);
	}
}

void flip_find(const struct policy_inputs *inputs, const struct policy *policy,
	       const struct flip_question *question, struct strings *steps)
{
	struct explanation now = question->ask(policy, question->context);
	struct search search = {inputs, policy, question, now.allowed};
	struct rule by_user = question->opposite, by_administrator = question->opposite;
	struct change change = {.trusts = true};
	const struct rule *unused;

	by_user.scope = SCOPE_USER;
	by_user.source = "your user settings";
	by_administrator.scope = SCOPE_MANAGED;
	by_administrator.source = "the managed settings";
	if ((!now.allowed && flips(&search, &change, &unused)) ||
	    find_change(&search, by_user.kind ? &by_user : NULL, &change) ||
	    (by_user.kind && find_change(&search, &by_administrator, &change)))
		describe(&change, steps);
}
