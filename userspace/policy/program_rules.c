/* The patterns of a Bash(...) deny. Claude Code matches command text; the kernel sees an exec. */
#include <fnmatch.h>

#include "base/text.h"
#include "policy/builder.h"
#include "policy/glob.h"

/* Turns the first `length` bytes of a rule, in which only stars are special, into a glob. */
static char *glob_of(const char *text, size_t length)
{
	struct buffer glob = {0};

	buffer_append(&glob, "", 0);
	for (size_t i = 0; i < length; i++) {
		if (text[i] == '*')
			buffer_append(&glob, "{^}", 3);
		else
			glob_append_literal(&glob, &text[i], 1);
	}
	return glob.data;
}

static void add_text(struct builder *builder, const struct rule *rule, enum input input,
		     struct effect effect, const char *text, size_t length)
{
	size_t plain = strcspn(text, "*") < length ? strcspn(text, "*") : length;
	AUTO_FREE char *prefix = xstrndup(text, plain);
	AUTO_FREE char *tail = glob_of(text + plain, length - plain);

	add_pattern(builder, rule, input, effect, prefix, tail);
}

static bool is_shared(const struct builder *builder, const char *name)
{
	FOR_EACH(shared, &builder->shared_programs)
		if (fnmatch(*shared, name, 0) == 0)
			return true;
	return false;
}

/*
 * nc is a link to nc.openbsd, which could be called by that name. But reboot is a link to
 * systemctl, which does much else: only a variant of the name, or an alternative, is the same.
 */
static void deny_real_names(struct builder *builder, const struct rule *rule, const char *name)
{
	static const char *const folders[] = {"/usr/local/bin", "/usr/bin", "/usr/sbin", "/bin",
					      "/sbin"};

	for (size_t i = 0; i < COUNT_OF(folders); i++) {
		AUTO_FREE char *path = xformat("%s/%s", folders[i], name);
		AUTO_ROUTE route = {0};
		bool alternative = false;

		route_find(path, &builder->link_cache, &route);
		FOR_EACH(hop, &route.hops)
			alternative |= starts_with(hop->link, "/etc/alternatives/");
		const char *real = basename(route.target);
		if (!equals(real, name) && (alternative || starts_with(real, name)) &&
		    !is_shared(builder, real))
			add_pattern(builder, rule, INPUT_PROGRAM,
				    (struct effect){.marks = MARK_PROGRAM_DENY}, real, "");
	}
}

/* A star in a name could cover a shared program, so those get patterns that exempt them. */
static void exempt_shared(struct builder *builder, const struct rule *rule)
{
	if (EXCHANGE(builder->switches[KIND_DENY_PROGRAM], 1))
		return;
	FOR_EACH(shared, &builder->shared_programs)
		add_text(builder, rule, INPUT_PROGRAM, (struct effect){.exempts = EXEMPT_ESSENTIAL},
			 *shared, strlen(*shared));
}

static void deny_program(struct builder *builder, struct rule *rule, const char *name)
{
	struct effect effect = {.marks = MARK_PROGRAM_DENY};

	if (strchr(name, '*')) {
		effect.exempt_by = EXEMPT_ESSENTIAL;
		exempt_shared(builder, rule);
		rule->note =
			*name == '*'
				? "refuses programs with such a name; only the agent can find it in arguments"
				: "refuses programs with such a name, but for those that others depend on";
	} else {
		deny_real_names(builder, rule, name);
	}
	add_text(builder, rule, INPUT_PROGRAM, effect, name, strlen(name));
}

static void record_command(struct builder *builder, const struct rule *rule, const char *name,
			   const char *command)
{
	const struct effect effect = {.marks = MARK_PROGRAM_RECORD};
	size_t length = strlen(command);

	add_text(builder, rule, INPUT_PROGRAM, effect, name, strlen(name));
	add_text(builder, rule, INPUT_COMMAND, effect, command, length);
	if (length > 2 && strchr(command, '*') == command + length - 1 &&
	    command[length - 2] == ' ')
		add_text(builder, rule, INPUT_COMMAND, effect, command, length - 2);
}

/* The rule with ":*" written as " *", and its program without a folder. */
static char *normal_command(const char *value)
{
	value += strspn(value, " ");
	const char *slash = memrchr(value, '/', strcspn(value, " *"));
	char *command = xstrdup(slash ? slash + 1 : value);
	size_t length = strlen(command);

	if (length > 2 && equals(command + length - 2, ":*"))
		command[length - 2] = ' ';
	return command;
}

static const char *why_no_exec(const struct builder *builder, const char *command, const char *name)
{
	if (strpbrk(command, "|&;<>") || strpbrk(name, "=$(`"))
		return "shell syntax never reaches an exec; only the agent can match it";
	/* Between two stars stands a word that could be a program's name. Between more, it is a
	 * phrase. */
	const char *word = name + strspn(name, "*");
	if (!*word || strpbrk(name, ":/") ||
	    (word > name && strchr(word, '*') != strrchr(word, '*')))
		return "names no program; only the agent can match it";
	if (strings_contain(&builder->shell_words, name))
		return "built into the shell, so there is no exec; only the agent can match it";
	return NULL;
}

void add_program_rule(struct builder *builder, struct rule *rule)
{
	AUTO_FREE char *command = normal_command(rule->value);
	size_t word = strcspn(command, " "), star = strcspn(command, "*");
	/* A star can run on into the arguments, as in curl*example.com*. */
	size_t length = star > 0 && star < word ? star + 1 : word;
	AUTO_FREE char *name = xstrndup(command, length);
	const char *rest = command + length, *note = why_no_exec(builder, command, name);
	bool whole = equals(rest, " *") || (!*rest && length && name[length - 1] == '*');

	if (note) {
		rule_settle(rule, FATE_NOT_APPLICABLE, note);
		return;
	}
	if (!whole)
		rule_settle(
			rule, FATE_RECORDED,
			*rest ? "arguments are matched after the exec"
			      : "matches only a call with no arguments; add \" *\" for every call");
	else if (is_shared(builder, name))
		rule_settle(rule, FATE_RECORDED, "other programs depend on this one");
	else
		deny_program(builder, rule, name);
	if (rule->fate == FATE_RECORDED || strchr(name, '*'))
		record_command(builder, rule, name, command);
}
