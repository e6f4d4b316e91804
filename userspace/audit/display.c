#include "audit/display.h"

#include <time.h>

#include "audit/event.h"
#include "base/text.h"

#define TIME_WIDTH 21
#define MAX_AGE_DIGITS 9

static const cJSON *member(const cJSON *object, const char *key)
{
	return cJSON_GetObjectItemCaseSensitive(object, key);
}

static void add_cause(struct buffer *text, const cJSON *event, const cJSON *rule)
{
	const cJSON *process = member(member(event, "actor"), "process");

	buffer_format(text, "by %s (%llu)", json_text(process, "name") ?: "a process",
		      (unsigned long long)json_number(process, "pid"));
	while ((process = member(process, "parent_process")) && json_text(process, "name"))
		buffer_format(text, " < %s", json_text(process, "name"));
	buffer_format(text, "; rule: %s (%s", json_text(rule, "text") ?: "",
		      json_text(rule, "source") ?: "");
	if (json_number(rule, "line"))
		buffer_format(text, ":%llu", (unsigned long long)json_number(rule, "line"));
	buffer_format(text, ")");
}

static void add_violation(struct buffer *text, const cJSON *event, const cJSON *own)
{
	unsigned long long count = json_number(event, "count");
	const char *command = json_text(member(event, "process"), "cmd_line");

	buffer_format(text, "%s %s %s",
		      json_number(event, "action_id") == ACTION_DENIED ? "refused" : "recorded",
		      json_text(own, "operation") ?: "", command ?: json_text(own, "target") ?: "");
	if (count)
		buffer_format(text, ", %llu times", count);
	if (json_flag(own, "credential"))
		buffer_format(text, "  [credential]");
}

static void add_notice(struct buffer *text, const cJSON *event, const cJSON *own)
{
	const char *error = json_text(member(own, "host"), "settings_error");

	if (json_number(event, "count") && json_text(own, "sandbox"))
		buffer_format(text, "%llu ", (unsigned long long)json_number(event, "count"));
	buffer_format(text, "%s", json_text(event, "message") ?: "");
	if (json_text(own, "folder"))
		buffer_format(text, "  (in %s%s)", json_text(own, "folder"),
			      equals(json_text(own, "mode") ?: "", "audit") ? "; audit mode" : "");
	if (error)
		buffer_format(text, "; settings are unusable: %s", error);
}

/* The daemon has escaped its text, but a log may come from anywhere. */
static void print_safely(FILE *stream, int indent, const struct buffer *text, const char *colour)
{
	AUTO_FREE char *safe = text_escape(text->data);

	if (colour)
		fprintf(stream, "%*s\033[%sm%s\033[m\n", indent, "", colour, safe);
	else
		fprintf(stream, "%*s%s\n", indent, "", safe);
}

static bool takes_colour(FILE *stream)
{
	static int known = -1;

	if (known < 0)
		known = isatty(fileno(stream)) && !getenv("NO_COLOR") &&
			!equals(getenv("TERM") ?: "dumb", "dumb");
	return known;
}

void display_event(FILE *stream, const char *record)
{
	AUTO_JSON *event = cJSON_Parse(record);
	const cJSON *own = member(event, "unmapped"), *rule = member(own, "rule");
	time_t seconds = (time_t)(json_number(event, "time") / 1000);
	bool is_grave = json_number(event, "severity_id") >= SEVERITY_HIGH;
	AUTO_BUFFER text = {0};
	struct tm local = {0};
	char when[32];

	localtime_r(&seconds, &local);
	strftime(when, sizeof(when), "%F %T", &local);
	buffer_format(&text, "%s  %-12s  %-8s  ", when, json_text(own, "sandbox") ?: "-",
		      json_text(member(member(event, "actor"), "user"), "name") ?: "-");
	(rule ? add_violation : add_notice)(&text, event, own);
	print_safely(stream, 0, &text, is_grave && takes_colour(stream) ? "31" : NULL);
	if (!rule)
		return;
	text.size = 0;
	add_cause(&text, event, rule);
	print_safely(stream, TIME_WIDTH, &text, takes_colour(stream) ? "2" : NULL);
}

static bool parse_age(const char *text, uint64_t *milliseconds)
{
	static const char units[] = "smhd";
	static const uint64_t seconds[] = {1, 60, 3600, 86400};
	size_t digits = strspn(text, "0123456789");
	const char *unit = strlen(text) == digits + 1 ? strchr(units, text[digits]) : NULL;

	if (!unit || !digits || digits > MAX_AGE_DIGITS)
		return false;
	*milliseconds = strtoull(text, NULL, 10) * seconds[unit - units] * 1000;
	return true;
}

int parse_moment(const char *text, uint64_t now_milliseconds, uint64_t *milliseconds)
{
	static const char *const formats[] = {"%F %T", "%FT%T", "%F %R", "%FT%R", "%F", "%T", "%R"};
	time_t now = (time_t)(now_milliseconds / 1000);
	uint64_t age;

	if (parse_age(text, &age)) {
		*milliseconds = age < now_milliseconds ? now_milliseconds - age : 0;
		return 0;
	}
	for (size_t i = 0; i < COUNT_OF(formats); i++) {
		struct tm moment;

		localtime_r(&now, &moment);
		moment.tm_hour = moment.tm_min = moment.tm_sec = 0;
		moment.tm_isdst = -1;
		const char *end = strptime(text, formats[i], &moment);
		if (end && !*end) {
			time_t seconds = mktime(&moment);

			*milliseconds = seconds > 0 ? (uint64_t)seconds * 1000 : 0;
			return 0;
		}
	}
	return fail(
		-EINVAL,
		"\"%s\" is not a time; write 90s, 10m, 2h, 7d, 08:30, 2027-01-02 or \"2027-01-02 08:30\"",
		text);
}
