/* The top of `paddock check`: the merged policy at a glance, then the likely mistakes. */
#include <stdio.h>

#include "base/text.h"
#include "cli/check/check.h"

#define MOST_ITEMS 12
#define MOST_PER_WARNING 3

struct summary {
	struct strings of[KIND_COUNT];
	struct strings recorded;
	bool on[KIND_COUNT];
	bool root_denied, stores_denied;
	size_t fates[FATE_COUNT];
};

/* Only what is shown needs to be unique. */
static void add_item(struct strings *list, const char *text)
{
	if (list->count > 4 * MOST_ITEMS || !strings_contain(list, text))
		strings_add(list, text);
}

static void add_paths(struct summary *summary, const struct policy *policy, enum kind kind,
		      const struct strings *paths)
{
	FOR_EACH(path, paths) {
		AUTO_FREE char *shown = shorten_path(policy, *path);

		if (kind == KIND_DENY_READ && equals(shown, "/"))
			summary->root_denied = true;
		else
			add_item(&summary->of[kind], shown);
	}
}

static void add_rule(struct summary *summary, const struct policy *policy, const struct rule *rule,
		     const struct strings *paths)
{
	if (rule->scope < SCOPE_DEFAULT)
		summary->fates[rule->fate]++;
	if (!rule_counts(rule) || rule->flags & RULE_CLIENT)
		return;
	summary->on[rule->kind] |= !!(rule->flags & RULE_ON);
	if (rule->scope == SCOPE_PROFILE)
		summary->stores_denied |= rule->kind == KIND_DENY_READ;
	else if (rule->scope == SCOPE_DEFAULT && rule->kind != KIND_ALLOW_WRITE)
		return;
	else if (rule->scope == SCOPE_DEFAULT && strstr(rule->text, "TMPDIR"))
		add_item(&summary->of[KIND_ALLOW_WRITE], "a private $TMPDIR");
	else if (rule->scope == SCOPE_DEFAULT && strstr(rule->text, "caches"))
		add_item(&summary->of[KIND_ALLOW_WRITE], "package caches");
	else if (rule->flags & RULE_NEGATION)
		add_paths(summary, policy,
			  rule->kind == KIND_DENY_READ ? KIND_ALLOW_READ : KIND_NONE, paths);
	else if (paths->count && rule->value[0] == '~') /* once, not for each home */
		add_paths(summary, policy, rule->kind, &(struct strings){paths->items, 1, 1});
	else if (paths->count)
		add_paths(summary, policy,
			  rule->kind == KIND_BLOCK_READS ? KIND_DENY_READ : rule->kind, paths);
	else
		add_item(rule->fate == FATE_RECORDED ? &summary->recorded
						     : &summary->of[rule->kind],
			 rule->value);
}

static void print_part(const char *subject, const char *verb, const struct strings *items)
{
	AUTO_FREE char *label = xformat("  %-10s %-9s", subject, verb);

	print_wrapped(label, items, MOST_ITEMS);
}

static void print_text(const char *subject, const char *verb, const char *text)
{
	print_part(subject, verb, &(struct strings){(char **)&text, 1, 1});
}

static void print_files(struct summary *summary)
{
	struct strings *of = summary->of;

	print_text("Read", "allowed",
		   summary->root_denied ? "system paths and what may be written"
					: "all that is not denied");
	print_part("", "denied", &of[KIND_DENY_READ]);
	if (summary->stores_denied)
		print_text("", of[KIND_DENY_READ].count ? "" : "denied",
			   "credential stores such as ~/.ssh and ~/.aws");
	print_part("", "reopened", &of[KIND_ALLOW_READ]);
	if (summary->on[KIND_FILES_DISABLED]) {
		print_text("Write", "allowed", "everything but paddock's own files");
		return;
	}
	print_part("Write", "allowed", &of[KIND_ALLOW_WRITE]);
	print_part("", "denied", &of[KIND_DENY_WRITE]);
	print_text("", of[KIND_DENY_WRITE].count ? "" : "denied",
		   "what may not be read, and protected names such as .git/hooks");
}

static void print_network(struct summary *summary)
{
	struct strings *of = summary->of;

	if (!of[KIND_ALLOW_HOST].count)
		strings_add(&of[KIND_ALLOW_HOST], "no hosts");
	print_part("Network", "allowed", &of[KIND_ALLOW_HOST]);
	print_part("", "denied", &of[KIND_DENY_HOST]);
	print_part("", "proxy", &of[KIND_PROXY]);
	if (summary->on[KIND_ALL_SOCKETS])
		print_text("", "sockets", "all");
	else
		print_part("", "sockets", &of[KIND_ALLOW_SOCKET]);
	if (summary->on[KIND_LOCAL_BINDING])
		print_text("", "listens", "for the host, on loopback");
}

static void print_counts(const struct summary *summary)
{
	AUTO_STRINGS counts = {0};

	for (enum fate fate = 0; fate < FATE_COUNT; fate++)
		if (summary->fates[fate])
			*PUSH(&counts) = xformat("%zu %s", summary->fates[fate], fate_names[fate]);
	if (!counts.count)
		strings_add(&counts, "none found, so the defaults hold");
	print_wrapped("  Rules      ", &counts, 0);
}

static bool same_warning(const struct rule *a, const struct rule *b)
{
	return b->warning && equals(a->warning, b->warning) && equals(a->source, b->source);
}

static void print_warning(const struct rule *rule)
{
	AUTO_FREE char *place = rule_place(rule);
	AUTO_FREE char *shown = shorten_home(place);

	print_line("  %s: %s%s%.100s", shown, rule->key ?: "", rule->key ? ": " : "", rule->text);
}

static void print_warnings(const struct policy *policy)
{
	const struct rule *end = policy->rules.items + policy->rules.count;
	const char *title = "\nWarnings\n";

	for (const struct rule *rule = policy->rules.items, *next; rule < end; rule = next) {
		next = rule + 1;
		if (!rule->warning)
			continue;
		fputs(EXCHANGE(title, ""), stdout);
		print_warning(rule);
		for (; next < end && same_warning(rule, next); next++)
			if (next - rule < MOST_PER_WARNING)
				print_warning(next);
		if (next - rule > MOST_PER_WARNING)
			print_line("  and the next %td", next - rule - MOST_PER_WARNING);
		print_line("    %s", rule->warning);
	}
}

void check_print_summary(const struct policy *policy, const struct coverage *coverage)
{
	struct summary summary = {0};

	for (size_t i = 0; i < policy->rules.count; i++)
		add_rule(&summary, policy, &policy->rules.items[i], &coverage->items[i]);
	print_line("Policy for %s", policy->cwd);
	print_files(&summary);
	print_network(&summary);
	print_part("Programs", "refused", &summary.of[KIND_DENY_PROGRAM]);
	print_part(summary.of[KIND_DENY_PROGRAM].count ? "" : "Programs", "recorded",
		   &summary.recorded);
	print_part("Variables", "hidden", &summary.of[KIND_HIDE_VARIABLE]);
	print_counts(&summary);
	print_warnings(policy);
	for (enum kind kind = 0; kind < KIND_COUNT; kind++)
		strings_clear(&summary.of[kind]);
	strings_clear(&summary.recorded);
}
