#include "cli/check/check.h"

#include <stdio.h>

#include "base/text.h"
#include "cli/commands.h"

#define PAGE_WIDTH 100

static const char usage[] =
	"Usage: paddock check [--settings FILE|JSON]... [--profile claude-code] [--json]\n"
	"Shows the policy that `paddock run` would enforce here, and what became of every rule.\n"
	"Exits 0, or 2 if the settings cannot be used.\n";

const char *const fate_names[FATE_COUNT] = {
	[FATE_ENFORCED] = "enforced",
	[FATE_RECORDED] = "recorded only",
	[FATE_OVERRIDDEN] = "overridden",
	[FATE_UNTRUSTED] = "awaiting trust",
	[FATE_NOT_APPLICABLE] = "not applicable",
};

void print_wrapped(const char *label, const struct strings *items, size_t most)
{
	size_t shown = most && items->count > most + 1 ? most : items->count,
	       indent = strlen(label);
	AUTO_FREE char *more = xformat("and %zu more", items->count - shown);
	size_t count = shown + (shown < items->count);
	AUTO_BUFFER line = {0};

	buffer_format(&line, "%s", label);
	for (size_t i = 0; i < count; i++) {
		const char *item = i < shown ? items->items[i] : more;

		if (i && line.size + strlen(item) + 2 > PAGE_WIDTH) {
			print_line("%s", line.data);
			line.size = 0;
			buffer_format(&line, "%*s", (int)indent, "");
		}
		buffer_format(&line, "%s%s%s", line.size > indent ? " " : "", item,
			      i + 1 < count ? "," : "");
	}
	if (count)
		print_line("%s", line.data);
}

char *shorten_path(const struct policy *policy, const char *path)
{
	const char *rest = equals(policy->cwd, "/") ? NULL : path_below(path, policy->cwd);

	return rest && *rest ? xformat(".%s", rest) : shorten_home(path);
}

static struct coverage find_coverage(const struct policy *policy)
{
	struct coverage coverage = {xcalloc(policy->rules.count, sizeof(struct strings)),
				    policy->rules.count};

	FOR_EACH(pattern, &policy->patterns) {
		AUTO_FREE char *path = xformat("%s%s", pattern->prefix, pattern->tail);
		const char *shown = *path ? path : "/";

		if (pattern->input == INPUT_PATH &&
		    !strings_contain(&coverage.items[pattern->rule], shown))
			strings_add(&coverage.items[pattern->rule], shown);
	}
	return coverage;
}

static void add_texts(cJSON *object, const char *key, const struct strings *list)
{
	AUTO_STRINGS safe = {0};

	FOR_EACH(text, list)
		*PUSH(&safe) = text_escape(*text);
	json_add_strings(object, key, &safe);
}

static cJSON *rule_to_json(const struct rule *rule, const struct strings *paths)
{
	cJSON *json = cJSON_CreateObject();

	json_add_text(json, "rule", rule->text);
	json_add_text(json, "key", rule->key);
	json_add_text(json, "scope", scope_names[rule->scope]);
	json_add_text(json, "source", rule->source);
	if (rule->line)
		cJSON_AddNumberToObject(json, "line", rule->line);
	json_add_text(json, "fate", fate_names[rule->fate]);
	json_add_text(json, "note", rule->note);
	json_add_text(json, "warning", rule->warning);
	if (paths->count)
		add_texts(json, "paths", paths);
	return json;
}

static void print_json(const struct policy *policy, const struct coverage *coverage)
{
	AUTO_JSON *json = cJSON_CreateObject();

	json_add_text(json, "cwd", policy->cwd);
	add_texts(json, "notices", &policy->notices);
	cJSON *rules = cJSON_AddArrayToObject(json, "rules");
	for (size_t i = 0; i < policy->rules.count; i++)
		cJSON_AddItemToArray(rules,
				     rule_to_json(&policy->rules.items[i], &coverage->items[i]));
	AUTO_FREE char *text = json_print(json);
	puts(text);
}

int command_check(int argc, char **argv)
{
	AUTO_REQUEST request = {0};
	AUTO_PREVIEW preview = {0};
	bool as_json = false;
	int status = preview_options(argc, argv, usage, "json", &as_json, &request);

	if (status >= 0)
		return status;
	if (optind < argc) {
		say("check takes no operand; for a file, write --settings %s", argv[optind]);
		return EXIT_UNUSABLE;
	}
	if (preview_build(&request, &preview))
		return preview_failed();

	struct coverage coverage = find_coverage(preview.policy);
	if (as_json) {
		print_json(preview.policy, &coverage);
	} else {
		check_print_summary(preview.policy, &coverage);
		check_print_rules(preview.policy, &coverage);
	}
	FOR_EACH(paths, &coverage)
		strings_clear(paths);
	free(coverage.items);
	return EXIT_SUCCESS;
}
