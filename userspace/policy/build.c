#include "base/paths.h"
#include "base/text.h"
#include "policy/bounds.h"
#include "policy/builder.h"
#include "policy/compiler/compile.h"
#include "policy/formats/strict_json.h"

void add_pattern(struct builder *builder, const struct rule *rule, enum input input,
		 struct effect effect, const char *prefix, const char *tail)
{
	builder->pattern_bytes += strlen(prefix) + strlen(tail) + sizeof(struct pattern);
	*PUSH(&builder->policy->patterns) =
		(struct pattern){.rule = (uint32_t)rule_number(builder, rule) - 1,
				 .input = input,
				 .effect = effect,
				 .prefix = builder_keep(builder, xstrdup(prefix)),
				 .tail = *tail ? builder_keep(builder, xstrdup(tail)) : ""};
}

static int refuse_size(const struct rule *rule)
{
	return fail_at(
		rule->source, rule->line,
		"%.200s: the automaton outgrows its limits of size and work, and this rule costs most; use fewer wildcards or fewer rules",
		rule->text);
}

static void add_everywhere(struct builder *builder, const struct rule *rule, uint32_t marks)
{
	if (rule->flags & RULE_ON)
		add_pattern(builder, rule, INPUT_PATH, (struct effect){.marks = marks}, "", "");
}

static int add_rule(struct builder *builder, struct rule *rule)
{
	switch (rule->kind) {
	case KIND_DENY_READ:
	case KIND_ALLOW_READ:
	case KIND_DENY_WRITE:
	case KIND_ALLOW_WRITE:
	case KIND_ALLOW_SOCKET:
		return add_file_rule(builder, rule);
	case KIND_DENY_HOST:
	case KIND_ALLOW_HOST:
	case KIND_PROXY:
		add_host_rule(builder, rule);
		break;
	case KIND_DENY_PROGRAM:
		add_program_rule(builder, rule);
		break;
	case KIND_HIDE_VARIABLE:
		strings_add(&builder->policy->hidden_variables, rule->value);
		break;
	case KIND_FILES_DISABLED:
		add_everywhere(builder, rule, MARK_WRITE_GRANT);
		break;
	case KIND_ALL_SOCKETS:
		add_everywhere(builder, rule, MARK_SOCKET);
		break;
	default:
		break;
	}
	return 0;
}

static int add_settings_rules(struct builder *builder)
{
	FOR_EACH(rule, &builder->policy->rules) {
		if (rule->scope >= SCOPE_DEFAULT || !rule_counts(rule))
			continue;
		int err = add_rule(builder, rule);
		if (err)
			return err;
		if (builder->pattern_bytes > MAX_PATTERN_BYTES)
			return refuse_size(rule);
	}
	return 0;
}

static int compare_texts(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void keep_each_once(struct strings *list)
{
	size_t kept = 0;

	if (list->count)
		qsort(list->items, list->count, sizeof(char *), compare_texts);
	FOR_EACH(text, list) {
		if (kept && equals(*text, list->items[kept - 1]))
			free(*text);
		else
			list->items[kept++] = *text;
	}
	list->count = kept;
}

void keep_each_port_once(struct policy *policy)
{
	AUTO_WORDS ports = {0};

	FOR_EACH(port, &policy->ports)
		words_add(&ports, *port);
	words_sort_unique(&ports, 0);
	policy->ports.count = 0;
	FOR_EACH(port, &ports)
		*PUSH(&policy->ports) = (uint16_t)*port;
}

static int compile(struct builder *builder)
{
	static const char *const busy_everywhere[] = {
		"/usr/lib/", "/usr/bin/", "/usr/include/",    "/etc/",
		"/proc/",    "/dev/null", (OWN_TEMP_NAME "/")};
	struct policy *policy = builder->policy;
	uint32_t flags = (builder->switches[KIND_LOCAL_BINDING] ? TABLE_LOCAL_BINDING : 0) |
			 (builder->switches[KIND_ALL_SOCKETS] ? TABLE_ABSTRACT_SOCKETS : 0);
	struct compilation job = {.patterns = &policy->patterns, .flags = flags};

	FOR_EACH(rule, &policy->rules)
		job.suspects += rule->scope < SCOPE_DEFAULT;
	*PUSH(&job.busy_paths) = xformat("%s/", policy->cwd);
	for (size_t i = 0; i < COUNT_OF(busy_everywhere); i++)
		strings_add(&job.busy_paths, busy_everywhere[i]);
	int err = compile_patterns(&job, &policy->table);
	strings_clear(&job.busy_paths);
	return err ? refuse_size(&policy->rules.items[job.culprit]) : 0;
}

static int run_steps(struct builder *builder)
{
	struct policy *policy = builder->policy;
	int err = places_find(builder->inputs->request, &builder->places) ?: gather_rules(builder);

	if (err)
		return err;
	policy->cwd = builder_keep(builder, xstrdup(builder->places.cwd));
	apply_locks(builder);
	err = add_built_in_rules(builder) ?: add_settings_rules(builder);
	if (err)
		return err;
	vet_path_grants(builder);
	make_room_for_bubblewrap(builder);
	keep_each_once(&policy->addresses);
	keep_each_once(&policy->hidden_variables);
	keep_each_port_once(policy);
	add_remarks(builder);
	if (builder->inputs->likely && !builder->inputs->request->outer &&
	    policy_rules_equal(policy, builder->inputs->likely))
		return -EALREADY;
	return compile(builder);
}

int build_alone(const struct policy_inputs *inputs, struct policy **out)
{
	AUTO(policy) *policy = xcalloc(1, sizeof(*policy));
	struct builder builder = {.inputs = inputs, .policy = policy};
	int err = run_steps(&builder);

	places_clear(&builder.places);
	link_cache_clear(&builder.link_cache);
	free(builder.followed.items);
	strings_clear(&builder.shared_programs);
	strings_clear(&builder.shell_words);
	if (!err)
		*out = MOVE(policy);
	return err;
}
