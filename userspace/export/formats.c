#include "export/formats.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <syslog.h>

#include "audit/event.h"
#include "audit/line.h"
#include "base/clock.h"
#include "base/text.h"

/* RFC 5424's limits. */
#define MAX_HOST_NAME 255
#define MAX_MESSAGE_ID 32
#define MAX_SEQUENCE_ID 2147483647

static const struct level {
	int otlp, syslog;
	const char *name;
} levels[] = {
	[SEVERITY_INFO] = {9, LOG_INFO, "INFO"},
	[SEVERITY_LOW] = {10, LOG_NOTICE, "INFO2"},
	[SEVERITY_MEDIUM] = {13, LOG_WARNING, "WARN"},
	[SEVERITY_HIGH] = {17, LOG_ERR, "ERROR"},
};

static const struct level *level_of(const struct record *record)
{
	uint64_t severity = json_number(record->event, "severity_id");

	return &levels[severity && severity < COUNT_OF(levels) ? severity : SEVERITY_HIGH];
}

/* `path` is keys joined by dots. */
static const cJSON *find(const struct record *record, const char *path)
{
	const cJSON *json = record->event;
	char keys[64], *rest = keys;

	snprintf(keys, sizeof(keys), "%s", path);
	while (rest && json)
		json = cJSON_GetObjectItemCaseSensitive(json, strsep(&rest, "."));
	return json;
}

static const char *find_text(const struct record *record, const char *path)
{
	return cJSON_GetStringValue(find(record, path));
}

static const char *host_of(const struct record *record)
{
	return find_text(record, "device.hostname") ?: find_text(record, "device.name");
}

static void add_attribute(struct buffer *out, const char *key, const char *type, const char *value)
{
	if (!value)
		return;
	line_open(out, NULL);
	line_text(out, "key", key);
	line_open(out, "value");
	line_text(out, type, value);
	line_raw(out, "}}");
}

/* Numbers of 64 bits are written as text. */
static void add_nanoseconds(struct buffer *out, const char *key, uint64_t milliseconds)
{
	AUTO_FREE char *text = xformat("%" PRIu64, milliseconds * 1000000);

	line_text(out, key, text);
}

static void add_log_record(struct buffer *out, const struct record *record, uint64_t now)
{
	AUTO_FREE char *sequence = xformat("%" PRIu64, record->link.sequence);
	AUTO_FREE char *uid = xformat("%s-%s", record->link.log, sequence);

	line_open(out, NULL);
	add_nanoseconds(out, "timeUnixNano", json_number(record->event, "time"));
	add_nanoseconds(out, "observedTimeUnixNano", now);
	line_number(out, "severityNumber", level_of(record)->otlp);
	line_text(out, "severityText", level_of(record)->name);
	line_open(out, "body");
	line_whole_text(out, "stringValue", record->line);
	line_raw(out, "}");
	line_open_array(out, "attributes");
	add_attribute(out, "log.record.uid", "stringValue", uid);
	add_attribute(out, "paddock.log.id", "stringValue", record->link.log);
	add_attribute(out, "paddock.log.sequence", "intValue", sequence);
	add_attribute(out, "paddock.log.hash", "stringValue", record->link.hash);
	add_attribute(out, "paddock.operation", "stringValue",
		      find_text(record, "unmapped.operation"));
	line_raw(out, "]}");
}

void format_otlp(struct buffer *out, const struct record *records, size_t count)
{
	uint64_t now = clock_milliseconds(CLOCK_REALTIME);

	line_raw(out, "{\"resourceLogs\":[{\"resource\":{\"attributes\":[");
	add_attribute(out, "service.name", "stringValue", "paddock");
	add_attribute(out, "service.version", "stringValue", PADDOCK_VERSION);
	add_attribute(out, "host.name", "stringValue", host_of(&records[count - 1]));
	line_raw(out, "]},\"scopeLogs\":[{\"scope\":{\"name\":\"paddock\"},\"logRecords\":[");
	for (size_t i = 0; i < count; i++)
		add_log_record(out, &records[i], now);
	line_raw(out, "]}]}]}");
}

/* A field of the header is printable ASCII with no space, or else "-". */
static const char *header_field(const char *text, size_t most)
{
	size_t size = 0;

	while (text && isgraph((unsigned char)text[size]))
		size++;
	return size && size <= most && !text[size] ? text : "-";
}

void format_syslog(struct buffer *out, const struct record *record)
{
	uint64_t time = json_number(record->event, "time");
	time_t seconds = (time_t)(time / 1000);
	AUTO_FREE char *line = text_escape(record->line);
	struct tm utc = {0};
	char date[32];

	gmtime_r(&seconds, &utc);
	strftime(date, sizeof(date), "%FT%T", &utc);
	/* With no byte order mark, which the RFC leaves open and which breaks JSON parsers. */
	buffer_format(out, "<%d>1 %s.%03dZ %s paddock - %s [meta sequenceId=\"%" PRIu64 "\"] %s",
		      LOG_AUTHPRIV | level_of(record)->syslog, date, (int)(time % 1000),
		      header_field(host_of(record), MAX_HOST_NAME),
		      header_field(find_text(record, "unmapped.operation"), MAX_MESSAGE_ID),
		      (record->link.sequence - 1) % MAX_SEQUENCE_ID + 1, line);
}

/* Escaped text has no line break, so the protocol's simple form always does. */
static void add_field(struct buffer *out, const char *name, const char *value)
{
	AUTO_FREE char *safe = value ? text_escape(value) : NULL;

	if (safe)
		buffer_format(out, "%s=%s\n", name, safe);
}

void format_journal(struct buffer *out, const struct record *record)
{
	static const char *const fields[][2] = {
		{"MESSAGE", "message"},
		{"PADDOCK_OPERATION", "unmapped.operation"},
		{"PADDOCK_SANDBOX", "unmapped.sandbox"},
		{"PADDOCK_MODE", "unmapped.mode"},
		{"PADDOCK_TARGET", "unmapped.target"},
		{"PADDOCK_RULE", "unmapped.rule.text"},
		{"PADDOCK_RULE_SOURCE", "unmapped.rule.source"},
		{"PADDOCK_USER", "actor.user.name"},
		{"PADDOCK_UID", "actor.user.uid"},
		{"PADDOCK_PROCESS", "actor.process.name"},
	};
	uint64_t action = json_number(record->event, "action_id");
	uint64_t count = json_number(record->event, "count") ?: action != 0;

	buffer_format(out,
		      "PRIORITY=%d\nSYSLOG_FACILITY=%d\nSYSLOG_IDENTIFIER=paddock\n"
		      "PADDOCK_SEQUENCE=%" PRIu64 "\n",
		      level_of(record)->syslog, LOG_FAC(LOG_AUTHPRIV), record->link.sequence);
	for (size_t i = 0; i < COUNT_OF(fields); i++)
		add_field(out, fields[i][0], find_text(record, fields[i][1]));
	if (action)
		add_field(out, "PADDOCK_ACTION", action == ACTION_DENIED ? "refused" : "recorded");
	if (count)
		buffer_format(out, "PADDOCK_COUNT=%" PRIu64 "\n", count);
	if (cJSON_IsTrue(find(record, "unmapped.credential")))
		add_field(out, "PADDOCK_CREDENTIAL", "1");
	add_field(out, "PADDOCK_EVENT", record->line);
}
