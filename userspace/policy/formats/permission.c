#include <ctype.h>

#include "base/text.h"
#include "policy/formats/keys.h"
#include "policy/formats/settings.h"

static const char tool_only[] = "steers the agent's own tool, not the kernel";

static const struct tool {
	const char *name;
	enum kind deny, allow;
	const char *note; /* where the kind is KIND_NONE */
} tools[] = {
	{"Read", KIND_DENY_READ, KIND_NONE,
	 "only spares a prompt; allowRead reopens a denied path"},
	{"Edit", KIND_DENY_WRITE, KIND_ALLOW_WRITE, NULL},
	{"Write", KIND_DENY_WRITE, KIND_NONE, "matches nothing in Claude Code; write Edit(...)"},
	{"MultiEdit", KIND_DENY_WRITE, KIND_NONE,
	 "matches nothing in Claude Code; write Edit(...)"},
	{"NotebookEdit", KIND_DENY_WRITE, KIND_NONE,
	 "matches nothing in Claude Code; write Edit(...)"},
	{"Glob", KIND_NONE, KIND_NONE, "matches nothing in Claude Code; write Read(...)"},
	{"Grep", KIND_NONE, KIND_NONE, "matches nothing in Claude Code; write Read(...)"},
	{"WebFetch", KIND_DENY_HOST, KIND_ALLOW_HOST, NULL},
	{"Bash", KIND_DENY_PROGRAM, KIND_NONE, "only spares a prompt; programs run unless denied"},
};

static size_t length_of_name(const char *text)
{
	const char *at = text;

	while (isalnum((unsigned char)*at) || *at == '_' || *at == '-' || *at == '*')
		at++;
	return (size_t)(at - text);
}

static int refuse_spelling(const char *text, size_t name_length)
{
	const char *rest = text + name_length + strspn(text + name_length, " \t:(");
	int length = (int)strlen(rest);

	if (!name_length || !isupper((unsigned char)*text))
		return fail(-EINVAL, "not a rule; write Tool(...), such as \"Read(%s)\"", text);
	length -= length && rest[length - 1] == ')';
	return fail(-EINVAL, "not a rule; write \"%.*s(%.*s)\"", (int)name_length, text, length,
		    rest);
}

static int read_value(struct rule *rule, const struct tool *tool, bool deny)
{
	rule->kind = deny ? tool->deny : tool->allow;
	rule->flags |= RULE_PERMISSION;
	if (rule->kind == KIND_NONE) {
		rule->note = tool->note;
		rule->warning = deny ? tool->note : NULL;
	} else if (tool->deny == KIND_DENY_HOST) {
		if (!starts_with(rule->value, "domain:"))
			return fail(-EINVAL, "names no domain; write WebFetch(domain:example.com)");
		rule->value += strlen("domain:");
	} else if (deny && tool->deny != KIND_DENY_PROGRAM && *rule->value == '!') {
		rule->flags |= RULE_NEGATION;
		rule->value++;
	}
	return 0;
}

int permission_read(struct rule *rule, bool deny, struct rules *pool)
{
	const char *text = rule->text;
	size_t length = strlen(text), name_length = length_of_name(text);

	rule->kind = KIND_NONE;
	/* JSON has no comments, so people put headings among their rules. */
	if (!length || *text == '#' || starts_with(text, "// ")) {
		rule->note = "a comment";
		return 0;
	}
	if (starts_with(text, "mcp__") || (length && name_length == length)) {
		rule->note = tool_only;
		return 0;
	}
	if (!name_length || text[name_length] != '(' || text[length - 1] != ')')
		return refuse_spelling(text, name_length);

	AUTO_FREE char *name = xstrndup(text, name_length);
	rule->value = rules_keep(pool, xstrndup(text + name_length + 1, length - name_length - 2));
	if (*rule->value && !equals(rule->value, "*")) {
		for (size_t i = 0; i < COUNT_OF(tools); i++)
			if (equals(name, tools[i].name))
				return read_value(rule, &tools[i], deny);
		for (size_t i = 0; i < COUNT_OF(tools); i++)
			if (is_near_miss(name, tools[i].name))
				return fail(-EINVAL, "no such tool; write \"%s(%s)\"",
					    tools[i].name, rule->value);
	}
	rule->note = tool_only;
	return 0;
}
