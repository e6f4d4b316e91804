/* The rest of `paddock check`: every rule, under its file and key. */
#include <stdio.h>

#include "base/text.h"
#include "cli/check/check.h"

#define NOTE_INDENT 24

static bool same_text(const char *a, const char *b)
{
	return a && b ? equals(a, b) : a == b;
}

static bool same_file(const struct rule *a, const struct rule *b)
{
	return a->scope == b->scope && equals(a->source, b->source);
}

static bool same_run(const struct rule *a, const struct rule *b)
{
	return same_file(a, b) && same_text(a->key, b->key) && a->fate == b->fate &&
	       same_text(a->note, b->note);
}

/* A key with one value needs no heading. */
static bool is_scalar(const struct rule *rule)
{
	return kind_is_switch(rule->kind) || rule->kind == KIND_PROXY || rule->flags & RULE_SCALAR;
}

static void print_heading(const struct rule *rule)
{
	AUTO_FREE char *source = shorten_home(rule->source);

	putchar('\n');
	if (rule->scope >= SCOPE_DEFAULT)
		print_line("Built in: %s", rule->scope == SCOPE_DEFAULT ? "defaults" : source);
	else
		print_line("%s (%s)", source, scope_names[rule->scope]);
}

/* Shows where a path leads, unless that is plain from how it is written. */
static void print_rule(const struct policy *policy, const struct rule *rule,
		       const struct strings *paths)
{
	AUTO_FREE char *line = rule->line ? xformat("%u", rule->line) : xstrdup("");
	AUTO_BUFFER text = {0};
	const char *separator = "  -> ";

	if (is_scalar(rule))
		buffer_format(&text, "%s: ", rule->key);
	buffer_format(&text, "%.200s", rule->text);
	FOR_EACH(path, paths) {
		AUTO_FREE char *shown = shorten_path(policy, *path);
		const char *rest =
			starts_with(rule->value, shown) ? rule->value + strlen(shown) : NULL;
		bool plain = equals(*path, rule->value) ||
			     (rest && (!*rest || equals(rest, "/") || equals(rest, "/**")));

		if (plain && rule->scope != SCOPE_DEFAULT)
			separator = "  -> also ";
		else if (!is_scalar(rule))
			buffer_format(&text, "%s%s", EXCHANGE(separator, ", "), shown);
	}
	print_line("  %5s %-15s %s", line, fate_names[rule->fate], text.data);
}

static void print_profile_run(const struct rule *first, const struct rule *end)
{
	AUTO_FREE char *label = xformat("        %-15s ", fate_names[first->fate]);
	AUTO_STRINGS texts = {0};

	for (const struct rule *rule = first; rule < end; rule++)
		strings_add(&texts, rule->text);
	print_wrapped(label, &texts, 0);
}

void check_print_rules(const struct policy *policy, const struct coverage *coverage)
{
	const struct rule *all = policy->rules.items, *end = all + policy->rules.count;

	for (const struct rule *first = all, *next; first < end; first = next) {
		bool new_file = first == all || !same_file(first - 1, first);

		for (next = first + 1; next < end && same_run(first, next);)
			next++;
		if (new_file)
			print_heading(first);
		if (first->key && !is_scalar(first) &&
		    (new_file || !same_text(first[-1].key, first->key)))
			print_line("  %s", first->key);
		if (first->scope == SCOPE_PROFILE)
			print_profile_run(first, next);
		else
			for (const struct rule *rule = first; rule < next; rule++)
				print_rule(policy, rule, &coverage->items[rule - all]);
		if (first->note && next - first > 1)
			print_line("%*s  these %td: %s", NOTE_INDENT, "", next - first,
				   first->note);
		else if (first->note)
			print_line("%*s  %s", NOTE_INDENT, "", first->note);
	}
}
