#include "audit/summary.h"

#include "audit/event.h"
#include "base/text.h"

#define SHOWN_RULES 8
#define SHOWN_TARGETS 3
#define SHOWN_WIDTH 100
#define MAX_RULES 256
#define MAX_NOTICES 4

struct attempt {
	char *operation, *target, *process;
	size_t count;
};

/* Events are grouped by rule, since one rule is what the user would change. */
struct group {
	char *rule, *source, *hint;
	uint64_t line;
	bool refused;
	size_t count;
	ARRAY(struct attempt) attempts;
};

struct summary {
	ARRAY(struct group) groups;
	struct strings notices;
	size_t refused, recorded;
	uint64_t lost;
};

struct summary *summary_new(void)
{
	return xcalloc(1, sizeof(struct summary));
}

void summary_free(struct summary *summary)
{
	if (!summary)
		return;
	FOR_EACH(group, &summary->groups) {
		FOR_EACH(attempt, &group->attempts) {
			free(attempt->operation);
			free(attempt->target);
			free(attempt->process);
		}
		free(group->attempts.items);
		free(group->rule);
		free(group->source);
		free(group->hint);
	}
	free(summary->groups.items);
	strings_clear(&summary->notices);
	free(summary);
}

static const char *text_or_empty(const cJSON *object, const char *key)
{
	return json_text(object, key) ?: "";
}

/* "Read(.env)" explains itself, but "/" needs its list: "denyRead: /". */
static char *rule_label(const cJSON *rule)
{
	const char *text = text_or_empty(rule, "text"), *key = text_or_empty(rule, "key");
	const char *list = strrchr(key, '.');

	if (!list || starts_with(key, "permissions.") || !json_number(rule, "line"))
		return xstrdup(text);
	return xformat("%s: %s", list + 1, text);
}

static struct group *group_for(struct summary *summary, const cJSON *rule, bool refused)
{
	AUTO_FREE char *text = rule_label(rule);
	const char *source = text_or_empty(rule, "source");

	FOR_EACH(group, &summary->groups)
		if (group->refused == refused && equals(group->rule, text) &&
		    equals(group->source, source))
			return group;
	if (summary->groups.count == MAX_RULES)
		return NULL;
	struct group *group = PUSH(&summary->groups);
	*group = (struct group){.rule = xstrdup(text),
				.source = xstrdup(source),
				.hint = xstrdup(text_or_empty(rule, "hint")),
				.line = json_number(rule, "line"),
				.refused = refused};
	return group;
}

static void add_attempt(struct group *group, const cJSON *event, const cJSON *own, size_t count)
{
	const cJSON *process = cJSON_GetObjectItem(cJSON_GetObjectItem(event, "actor"), "process");
	const char *operation = text_or_empty(own, "operation");
	const char *target = text_or_empty(own, "target");

	group->count += count;
	FOR_EACH(attempt, &group->attempts) {
		if (equals(attempt->operation, operation) && equals(attempt->target, target)) {
			attempt->count += count;
			return;
		}
	}
	if (group->attempts.count < SHOWN_TARGETS)
		*PUSH(&group->attempts) =
			(struct attempt){xstrdup(operation), xstrdup(target),
					 xstrdup(text_or_empty(process, "name")), count};
}

static void add_notice(struct summary *summary, const cJSON *event, const char *operation)
{
	const char *message = text_or_empty(event, "message");

	if (equals(operation, "events-lost"))
		summary->lost += json_number(event, "count");
	else if (summary->notices.count < MAX_NOTICES &&
		 !strings_contain(&summary->notices, message))
		strings_add(&summary->notices, message);
}

void summary_add(struct summary *summary, const cJSON *event)
{
	const cJSON *own = cJSON_GetObjectItem(event, "unmapped");
	const cJSON *rule = cJSON_GetObjectItem(own, "rule");
	bool refused = json_number(event, "action_id") == ACTION_DENIED;

	if (!own || json_flag(own, "muted"))
		return;
	if (!rule) {
		add_notice(summary, event, text_or_empty(own, "operation"));
		return;
	}
	size_t count = json_number(event, "count") ?: 1;
	*(refused ? &summary->refused : &summary->recorded) += count;
	struct group *group = group_for(summary, rule, refused);
	if (group)
		add_attempt(group, event, own, count);
}

/* Event text is escaped already. This shortens it, keeping whole characters. */
static char *shorten(const char *path, const char *home)
{
	const char *rest = home && !equals(home, "/") ? path_below(path, home) : NULL;
	const char *text = rest ?: path;

	if (strlen(text) <= SHOWN_WIDTH)
		return xformat("%s%s", rest ? "~" : "", text);
	text += strlen(text) - SHOWN_WIDTH;
	while ((*text & 0xc0) == 0x80)
		text++;
	return xformat("...%s", text);
}

static void print_group(const struct group *group, const char *home, FILE *out)
{
	AUTO_FREE char *source = shorten(group->source, home);
	size_t shown = 0;

	fprintf(out, "  %s  (%s", group->rule, source);
	if (group->line)
		fprintf(out, ":%llu", (unsigned long long)group->line);
	fputs(group->refused ? ")\n" : "; not refused)\n", out);
	FOR_EACH(attempt, &group->attempts) {
		AUTO_FREE char *target = shorten(attempt->target, home);

		fprintf(out, "      %s %s  by %s", attempt->operation, target, attempt->process);
		fprintf(out, attempt->count > 1 ? ", %zu times\n" : "\n", attempt->count);
		shown += attempt->count;
	}
	if (group->count > shown)
		fprintf(out, "      and %zu more\n", group->count - shown);
	if (*group->hint)
		fprintf(out, "      %s\n", group->hint);
}

/* The user's own rules come before defaults, and otherwise the order of events stands. */
static int rank(const struct group *group)
{
	return (group->refused ? 0 : 2) + (group->line ? 0 : 1);
}

static const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

void summary_print(struct summary *summary, const char *home, FILE *out)
{
	size_t shown = 0;

	if (summary->refused && summary->recorded)
		fprintf(out, "paddock: refused %zu operation%s, and recorded %zu more\n",
			summary->refused, plural(summary->refused), summary->recorded);
	else if (summary->refused || summary->recorded)
		fprintf(out, "paddock: %s %zu operation%s\n",
			summary->refused ? "refused" : "recorded",
			summary->refused + summary->recorded,
			plural(summary->refused + summary->recorded));
	for (int wanted = 0; wanted < 4; wanted++)
		FOR_EACH(group, &summary->groups)
			if (rank(group) == wanted && shown++ < SHOWN_RULES)
				print_group(group, home, out);
	if (shown > SHOWN_RULES)
		fprintf(out, "  and %zu more rule%s; --events FILE keeps every event\n",
			shown - SHOWN_RULES, plural(shown - SHOWN_RULES));
	FOR_EACH(notice, &summary->notices)
		fprintf(out, "paddock: %s\n", *notice);
	if (summary->lost)
		fprintf(out, "paddock: %llu more event%s could not be recorded\n",
			(unsigned long long)summary->lost, plural(summary->lost));
}
