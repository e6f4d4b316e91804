#include "policy/spelling.h"

#include <ctype.h>

#include "base/text.h"
#include "policy/glob.h"

struct grammar {
	bool gitignore; /* backslashes escape, and sets can be negated */
	bool wildcards, sets;
};

void spelling_clear(struct spelling *spelling)
{
	buffer_clear(&spelling->prefix);
	buffer_clear(&spelling->tail);
}

int spelling_check(const struct rule *rule, const char *path)
{
	const char *wildcard = rule->flags & RULE_LITERAL ? NULL : strpbrk(path, "*?[");

	if (!path[strspn(path, " \t")])
		return fail(-EINVAL, "names no path");
	for (const char *up = wildcard; up && (up = strstr(up, "/..")); up++)
		if (!up[3] || up[3] == '/')
			return fail(-EINVAL, "\"..\" cannot follow a wildcard");
	size_t length;
	for (const char *set = wildcard; set && (set = strchr(set, '[')); set += length) {
		length = strcspn(set, "]/");

		if (set[length] != ']')
			continue;
		if (memmem(set + 1, length, "[:", 2))
			return fail(-EINVAL, "named sets are not supported; write [0-9] or [a-z]");
		for (size_t i = 0; i < length && !rule_restricts(rule); i++)
			if (!isascii((unsigned char)set[i]))
				return fail(-EINVAL,
					    "a set in a grant takes only ASCII characters");
	}
	return 0;
}

enum anchor spelling_anchor(const struct rule *rule, const char **rest)
{
	const char *path = *rest = rule->value;

	if (path[0] == '~' && (!path[1] || path[1] == '/')) {
		++*rest;
		return ANCHOR_HOME;
	}
	if (!(rule->flags & RULE_PERMISSION)) {
		/* Claude Code takes an added directory from where it was started. */
		bool added = rule->key && equals(rule->key, "permissions.additionalDirectories");

		if (*path == '/')
			return ANCHOR_ROOT;
		return rule->scope == SCOPE_USER && !added ? ANCHOR_SCOPE : ANCHOR_CWD;
	}
	return path[0] != '/' ? ANCHOR_CWD : path[1] == '/' ? ANCHOR_ROOT : ANCHOR_SCOPE;
}

/* Appends the set at `at` and returns its length. Or returns 0, and where plain text ends. */
static size_t translate_set(const char *at, const char *end, struct grammar grammar,
			    struct buffer *glob, const char **plain_end)
{
	AUTO_BUFFER set = {0};
	bool negated = grammar.gitignore && (at[1] == '!' || at[1] == '^');
	const char *first = at + 1 + negated, *member = first;

	buffer_append(&set, "[^", 1 + negated);
	for (; member < end && (*member != ']' || (grammar.gitignore && member == first));
	     member++) {
		bool range =
			*member == '-' && member > first && member + 1 < end && member[1] != ']';

		if (range && isascii((unsigned char)member[1]) && (uint8_t)member[-1] > member[1])
			break;
		member += grammar.gitignore && *member == '\\' && member + 1 < end;
		if (!range && strchr("\\]^-", *member))
			buffer_append(&set, "\\", 1);
		buffer_append(&set, member, 1);
	}
	*plain_end = member;
	if (member >= end || member == first || *member != ']')
		return 0;
	buffer_format(glob, "%s]", set.data);
	return (size_t)(member + 1 - at);
}

/* Writes one name both as a glob and as plain bytes. Returns whether it has a wildcard. */
static bool translate_name(const char *at, const char *end, struct grammar grammar,
			   struct buffer *glob, struct buffer *plain)
{
	const char *plain_end = at;
	bool wild = false;

	while (at < end) {
		size_t taken = *at == '[' && grammar.sets && at >= plain_end
				       ? translate_set(at, end, grammar, glob, &plain_end)
				       : 0;

		if (!taken && grammar.wildcards && (*at == '*' || *at == '?')) {
			buffer_append(glob, at, 1);
			taken = 1;
		}
		wild |= taken > 0;
		at += taken;
		if (taken)
			continue;
		at += grammar.gitignore && *at == '\\' && at + 1 < end;
		glob_append_literal(glob, at, 1);
		buffer_append(plain, at++, 1);
	}
	return wild;
}

static void cut(struct buffer *buffer, size_t size)
{
	buffer->data[buffer->size = size] = '\0';
}

static bool cut_ending(struct buffer *buffer, const char *ending)
{
	size_t length = strlen(ending);

	if (buffer->size < length || !equals(buffer->data + buffer->size - length, ending))
		return false;
	cut(buffer, buffer->size - length);
	return true;
}

static void append_names(const char *path, struct grammar grammar, struct spelling *out)
{
	for (const char *name = path, *end; *(name += strspn(name, "/")); name = end) {
		AUTO_BUFFER glob = {0};
		AUTO_BUFFER plain = {0};

		end = strchrnul(name, '/');
		buffer_append(&glob, "/", 1);
		buffer_append(&plain, "/", 1);
		bool wild = translate_name(name, end, grammar, &glob, &plain);

		if (equals(glob.data, "/."))
			continue;
		if (wild || out->tail.size)
			buffer_append(&out->tail, glob.data, glob.size);
		else if (!equals(plain.data, "/.."))
			buffer_append(&out->prefix, plain.data, plain.size);
		else if (out->prefix.size)
			cut(&out->prefix,
			    (size_t)(strrchr(out->prefix.data, '/') - out->prefix.data));
	}
}

/* As in gitignore, a bare name is found at any depth. In a deny, so is a bare folder. */
static bool matches_at_any_depth(const struct rule *rule, const char *rest)
{
	size_t length = strcspn(rest, "/");

	if (!(rule->flags & RULE_PERMISSION) || rest != rule->value || !length ||
	    (length <= 2 && strspn(rest, ".") == length))
		return false;
	return !rest[length] || equals(rest + length, "/") ||
	       (rule->kind != KIND_ALLOW_WRITE && equals(rest + length, "/**"));
}

void spelling_read(const struct rule *rule, const char *base, const char *rest, bool plain_sets,
		   struct spelling *out)
{
	bool wildcards = !(rule->flags & RULE_LITERAL);
	struct grammar grammar = {rule->flags & RULE_PERMISSION, wildcards,
				  wildcards && !plain_sets};

	buffer_append(&out->prefix, base, equals(base, "/") ? 0 : strlen(base));
	buffer_append(&out->tail, "/**", matches_at_any_depth(rule, rest) ? 3 : 0);
	append_names(rest, grammar, out);
	/* Every entry covers what is below it. */
	while (cut_ending(&out->tail, "/**") || cut_ending(&out->tail, "/**/*"))
		;
}

static bool starts_at_system_folder(const char *path)
{
	static const char *const folders[] = {
		"/etc", "/home", "/root", "/usr",  "/var", "/tmp",  "/opt",   "/proc",   "/sys",
		"/dev", "/run",  "/mnt",  "/boot", "/srv", "/sbin", "/Users", "/private"};

	for (size_t i = 0; i < COUNT_OF(folders); i++)
		if (path_below(path, folders[i]))
			return true;
	return false;
}

char *spelling_mistake(const struct rule *rule, const char *base)
{
	const char *path = rule->value, *rest, *brace = strchr(path, '{');
	const char *comma = brace ? strchr(brace, ',') : NULL, *dollar = strchr(path, '$');
	enum anchor anchor = spelling_anchor(rule, &rest);

	if (starts_with(path, "$HOME") || starts_with(path, "${HOME}"))
		return xformat("$HOME is not expanded; write ~%s", strchrnul(path, '/'));
	if (dollar && (dollar[1] == '{' || isupper((unsigned char)dollar[1])))
		return xstrdup("variables are not expanded; write the path out");
	if (comma && strchr(comma, '}'))
		return xstrdup("braces are not expanded; write one rule for each alternative");
	if (*path == '~' && anchor != ANCHOR_HOME && isalpha((unsigned char)path[1]))
		return xstrdup("~user is not expanded; write the path out");
	if (*path == '!')
		return xstrdup(
			"! negates only in a Read() or Edit() deny; here it is part of a name");
	if (isspace((unsigned char)*path) || isspace((unsigned char)path[strlen(path) - 1]))
		return xstrdup("the space at its edge is part of the name; remove it");
	if (anchor != ANCHOR_SCOPE)
		return NULL;
	if (!(rule->flags & RULE_PERMISSION))
		return xformat(
			"in user settings this starts at %s, not at the project; write ~/... or, in permissions, Read(...) or Edit(...)",
			base);
	if (starts_at_system_folder(path) || rule->scope == SCOPE_USER)
		return xformat("one slash starts at %s; for the absolute path write /%s", base,
			       path);
	return NULL;
}
