#include "audit/event.h"

#include <stdio.h>
#include <sys/utsname.h>

#include "audit/chain.h"
#include "audit/line.h"
#include "base/clock.h"
#include "base/text.h"

#define TYPE_UNKNOWN 0

enum disposition {
	DISPOSITION_BLOCKED = 2,
	DISPOSITION_LOGGED = 17,
};

static struct utsname host;

void event_learn_host_name(void)
{
	uname(&host);
}

/* OCSF's type for host names has no room for "_", or for what a hostile program may ask for. */
static bool is_host_name(const char *name)
{
	static const char bytes[] =
		"-0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

	for (size_t size; name && (size = strspn(name, bytes)); name += size + 1) {
		if (name[0] == '-' || name[size - 1] == '-')
			return false;
		if (name[size] != '.')
			return !name[size];
	}
	return false;
}

void event_write_opening(struct buffer *out, const struct occurrence *occurrence)
{
	uint64_t first = wall_milliseconds_at(occurrence->first);

	line_raw(out, "{");
	line_number(out, "time", first);
	if (occurrence->count == 1)
		return;
	line_number(out, "count", occurrence->count);
	line_number(out, "start_time", first);
	line_number(out, "end_time", wall_milliseconds_at(occurrence->last));
}

static void write_common(struct buffer *out, const struct event_origin *origin,
			 const struct operation_info *operation, enum severity severity,
			 const char *message)
{
	line_number(out, "category_uid", operation->class / 1000);
	line_number(out, "class_uid", operation->class);
	line_number(out, "activity_id", operation->activity);
	if (operation->activity == ACTIVITY_OTHER)
		line_text(out, "activity_name", operation->name);
	line_number(out, "type_uid", operation->class * 100 + operation->activity);
	line_number(out, "severity_id", severity);
	line_text(out, "message", message);

	line_open(out, "metadata");
	line_raw(out, "\"product\":{\"name\":\"paddock\",\"vendor_name\":\"paddock\",\"version\":"
		      "\"" PADDOCK_VERSION "\"},\"version\":\"" OCSF_VERSION "\"");
	line_text(out, "correlation_uid", origin ? origin->sandbox : NULL);
	line_value(out, "profiles",
		   operation->class ? "[\"host\",\"security_control\"]}" : "[\"host\"]}");

	if (!*host.sysname)
		event_learn_host_name();
	line_open(out, "device");
	line_text(out, is_host_name(host.nodename) ? "hostname" : "name", host.nodename);
	line_number(out, "type_id", TYPE_UNKNOWN);
	line_raw(out, "}");
}

#define USER_OPENING "\"actor\":{\"user\":{\"uid\":\""
#define USER_OPENING_SIZE (sizeof(USER_OPENING) + 16)

static const char *user_opening(uid_t uid, char text[USER_OPENING_SIZE])
{
	snprintf(text, USER_OPENING_SIZE, USER_OPENING "%u\"", uid);
	return text;
}

static void open_actor(struct buffer *out, const struct event_origin *origin)
{
	char opening[USER_OPENING_SIZE];

	line_value(out, NULL, user_opening(origin->uid, opening));
	line_text(out, "name", origin->user);
	line_raw(out, "}");
}

static void open_unmapped(struct buffer *out, const struct event_origin *origin,
			  const char *operation)
{
	line_open(out, "unmapped");
	if (origin) {
		line_text(out, "sandbox", origin->sandbox);
		line_value(out, "mode", origin->audit_mode ? "\"audit\"" : "\"enforce\"");
		line_text(out, "policy_hash", origin->policy_hash);
	}
	line_text(out, "operation", operation);
	if (origin && origin->container) {
		line_open(out, "container");
		line_text(out, "id", json_text(origin->container, "id"));
		line_text(out, "name", json_text(origin->container, "name"));
		line_text(out, "image", json_text(origin->container, "image"));
		line_raw(out, "}");
	}
}

static void write_file(struct buffer *out, const char *path)
{
	line_open(out, "file");
	line_text(out, "name", *basename(path) ? basename(path) : path);
	line_text(out, "path", path);
	line_number(out, "type_id", TYPE_UNKNOWN);
	line_raw(out, "}");
}

static void open_process(struct buffer *out, const char *key, uint32_t pid,
			 const char name[TASK_NAME_SIZE])
{
	char text[TASK_NAME_SIZE + 1] = "";

	memcpy(text, name, TASK_NAME_SIZE);
	line_open(out, key);
	line_number(out, "pid", pid);
	line_text(out, "name", *text ? text : NULL);
}

static void write_acting_process(struct buffer *out, const struct violation *violation)
{
	const struct report *report = violation->report;
	size_t depth = 1;

	open_process(out, "process", report->actor.pid, report->actor.name);
	if (violation->program)
		write_file(out, violation->program);
	open_process(out, "parent_process", report->actor.parent, report->ancestors[0].name);
	for (; depth < MAX_ANCESTORS && report->ancestors[depth].pid; depth++)
		open_process(out, "parent_process", report->ancestors[depth].pid,
			     report->ancestors[depth].name);
	for (size_t i = 0; i <= depth; i++)
		line_raw(out, "}");
}

static void write_target_process(struct buffer *out, const struct violation *violation)
{
	const struct report *report = violation->report;
	bool aims_at_other = report->operation == OP_SIGNAL || report->operation == OP_TRACE ||
			     report->operation == OP_ADJUST;

	line_open(out, "process");
	line_number(out, "pid", aims_at_other ? report->number : report->actor.pid);
	line_text(out, "cmd_line", violation->command);
	if (violation->command)
		write_file(out, violation->target);
	line_raw(out, "}");
}

static void write_endpoint(struct buffer *out, const char *key, const uint8_t *address,
			   uint16_t port, const char *name)
{
	AUTO_FREE char *ip = address_text(address);

	line_open(out, key);
	line_text(out, "ip", ip);
	line_number(out, "port", port);
	line_text(out, "hostname", is_host_name(name) ? name : NULL);
	line_raw(out, "}");
}

static void write_endpoints(struct buffer *out, const struct violation *violation)
{
	const struct peer *peer = &violation->report->peer;
	bool inbound = violation->report->operation == OP_ACCEPT;
	bool is_query = violation->operation->class == OCSF_DNS;

	write_endpoint(out, inbound ? "src_endpoint" : "dst_endpoint", peer->address, peer->port,
		       is_query ? NULL : violation->host);
	write_endpoint(out, inbound ? "dst_endpoint" : "src_endpoint", peer->local_address,
		       peer->local_port, NULL);
	if (!is_query || !is_host_name(violation->target))
		return;
	line_open(out, "query");
	line_text(out, "hostname", violation->target);
	line_raw(out, "}");
}

static void write_rule(struct buffer *out, const struct explanation *why)
{
	line_open(out, "rule");
	line_text(out, "text", why->rule);
	line_text(out, "key", why->key);
	line_text(out, "source", why->source);
	if (why->line)
		line_number(out, "line", why->line);
	line_text(out, "hint", why->hint);
	line_raw(out, "}");
}

void event_write_body(struct buffer *out, const struct event_origin *origin,
		      const struct violation *violation, bool muted)
{
	bool allowed = violation->report->flags & REPORT_ALLOWED;
	enum severity severity = allowed ? SEVERITY_LOW : SEVERITY_MEDIUM;
	AUTO_FREE char *message =
		xformat("%s %s %s: %s", allowed ? "recorded" : "refused",
			violation->operation->name, violation->target, violation->why.rule);

	write_common(out, origin, violation->operation,
		     violation->why.credential ? SEVERITY_HIGH : severity, message);
	open_actor(out, origin);
	write_acting_process(out, violation);
	line_raw(out, "}");
	line_number(out, "action_id", allowed ? ACTION_ALLOWED : ACTION_DENIED);
	line_number(out, "disposition_id", allowed ? DISPOSITION_LOGGED : DISPOSITION_BLOCKED);
	if (violation->operation->class == OCSF_FILE)
		write_file(out, violation->target);
	else if (violation->operation->class == OCSF_PROCESS)
		write_target_process(out, violation);
	else
		write_endpoints(out, violation);

	open_unmapped(out, origin, violation->operation->name);
	line_text(out, "target", violation->target);
	write_rule(out, &violation->why);
	if (violation->why.credential)
		line_value(out, "credential", "true");
	if (muted)
		line_value(out, "muted", "true");
	line_raw(out, "}}");
}

void event_write_notice(struct buffer *out, const struct event_origin *origin,
			const struct notice *notice)
{
	const struct operation_info info = {notice->operation, OCSF_BASE, ACTIVITY_OTHER};

	line_raw(out, "{");
	line_number(out, "time", clock_milliseconds(CLOCK_REALTIME));
	if (notice->count)
		line_number(out, "count", notice->count);
	write_common(out, origin, &info, notice->severity, notice->message);
	if (origin) {
		open_actor(out, origin);
		line_raw(out, "}");
	}
	open_unmapped(out, origin, notice->operation);
	line_raw(out, notice->detail ?: "");
	line_raw(out, "}}");
}

/* Within text every quote has a backslash before it, so no path can pass for one of these. */

uint64_t event_time(const char *line)
{
	static const char opening[] = "{\"time\":";

	return starts_with(line, opening) ? strtoull(line + strlen(opening), NULL, 10) : 0;
}

bool event_is_of_user(const char *line, uid_t uid)
{
	char opening[USER_OPENING_SIZE];

	return strstr(line, user_opening(uid, opening));
}

const char *event_own_text(const char *line, const char *member)
{
	const char *own = strstr(line, "\"unmapped\":{");
	char key[32];
	int size = snprintf(key, sizeof(key), "\"%s\":\"", member);
	const char *found = own ? strstr(own, key) : NULL;

	return found ? found + size : "";
}
