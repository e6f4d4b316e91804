#include "audit/event.h"

#include <sys/utsname.h>
#include <time.h>

#include "base/text.h"

#define OCSF_VERSION "1.3.0"

enum {
	ACTIVITY_OTHER = 99
};
enum {
	ACTION_ALLOWED = 1,
	ACTION_DENIED = 2
};
enum {
	DISPOSITION_BLOCKED = 2,
	DISPOSITION_LOGGED = 17
};
enum {
	SEVERITY_LOW = 2,
	SEVERITY_MEDIUM = 3
};
enum {
	TYPE_UNKNOWN = 0
};

/* cJSON would print a large number in exponent form, and slowly. */
static void add_integer(cJSON *object, const char *key, uint64_t value)
{
	AUTO_FREE char *digits = xformat("%llu", (unsigned long long)value);

	cJSON_AddRawToObject(object, key, digits);
}

static uint64_t milliseconds(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

static cJSON *event_begin(const struct event_origin *origin, const struct operation_info *operation,
			  uint64_t time, int severity)
{
	cJSON *event = cJSON_CreateObject();
	struct utsname system;

	add_integer(event, "time", time);
	add_integer(event, "category_uid", operation->class / 1000);
	add_integer(event, "class_uid", operation->class);
	add_integer(event, "activity_id", operation->activity);
	if (operation->activity == ACTIVITY_OTHER)
		cJSON_AddStringToObject(event, "activity_name", operation->name);
	add_integer(event, "type_uid", operation->class * 100 + operation->activity);
	add_integer(event, "severity_id", severity);

	cJSON *metadata = cJSON_AddObjectToObject(event, "metadata");
	cJSON *product = cJSON_AddObjectToObject(metadata, "product");
	const char *profiles[] = {"host", "security_control"};
	cJSON_AddStringToObject(product, "name", "paddock");
	cJSON_AddStringToObject(product, "vendor_name", "paddock");
	cJSON_AddStringToObject(product, "version", PADDOCK_VERSION);
	cJSON_AddStringToObject(metadata, "version", OCSF_VERSION);
	cJSON_AddStringToObject(metadata, "correlation_uid", origin->sandbox);
	cJSON_AddItemToObject(metadata, "profiles",
			      cJSON_CreateStringArray(profiles, operation->class ? 2 : 1));

	cJSON *device = cJSON_AddObjectToObject(event, "device");
	uname(&system);
	json_add_text(device, "hostname", system.nodename);
	add_integer(device, "type_id", TYPE_UNKNOWN);

	cJSON *user = cJSON_AddObjectToObject(cJSON_AddObjectToObject(event, "actor"), "user");
	AUTO_FREE char *uid = xformat("%u", origin->uid);
	cJSON_AddStringToObject(user, "uid", uid);
	json_add_text(user, "name", origin->user);

	cJSON *own = cJSON_AddObjectToObject(event, "unmapped");
	cJSON_AddStringToObject(own, "sandbox", origin->sandbox);
	cJSON_AddStringToObject(own, "mode", origin->audit_mode ? "audit" : "enforce");
	cJSON_AddStringToObject(own, "policy_hash", origin->policy_hash);
	cJSON_AddStringToObject(own, "operation", operation->name);
	return event;
}

static void add_file(cJSON *object, const char *path)
{
	cJSON *file = cJSON_AddObjectToObject(object, "file");

	json_add_text(file, "name", *basename(path) ? basename(path) : path);
	json_add_text(file, "path", path);
	add_integer(file, "type_id", TYPE_UNKNOWN);
}

static void add_actor(cJSON *event, const struct violation *violation)
{
	const struct actor *actor = &violation->report->actor;
	cJSON *process = cJSON_AddObjectToObject(cJSON_GetObjectItem(event, "actor"), "process");
	AUTO_FREE char *name = xstrndup(actor->name, sizeof(actor->name));

	add_integer(process, "pid", actor->pid);
	json_add_text(process, "name", name);
	if (violation->program)
		add_file(process, violation->program);
	add_integer(cJSON_AddObjectToObject(process, "parent_process"), "pid", actor->parent);
}

static void add_target_process(cJSON *event, const struct violation *violation)
{
	const struct report *report = violation->report;
	cJSON *process = cJSON_AddObjectToObject(event, "process");
	bool aims_at_other = report->operation == OP_SIGNAL || report->operation == OP_TRACE ||
			     report->operation == OP_ADJUST;

	add_integer(process, "pid", aims_at_other ? report->number : report->actor.pid);
	json_add_text(process, "cmd_line", violation->command);
	if (violation->command)
		add_file(process, violation->target);
}

static cJSON *add_endpoint(cJSON *event, const char *key, const uint8_t *address, uint16_t port)
{
	cJSON *endpoint = cJSON_AddObjectToObject(event, key);
	AUTO_FREE char *ip = address_text(address);

	cJSON_AddStringToObject(endpoint, "ip", ip);
	add_integer(endpoint, "port", port);
	return endpoint;
}

static void add_endpoints(cJSON *event, const struct violation *violation)
{
	const struct peer *peer = &violation->report->peer;
	bool inbound = violation->report->operation == OP_ACCEPT;
	cJSON *remote = add_endpoint(event, inbound ? "src_endpoint" : "dst_endpoint",
				     peer->address, peer->port);

	add_endpoint(event, inbound ? "dst_endpoint" : "src_endpoint", peer->local_address,
		     peer->local_port);
	if (violation->operation->class == OCSF_DNS)
		json_add_text(cJSON_AddObjectToObject(event, "query"), "hostname",
			      violation->target);
	else
		json_add_text(remote, "hostname", violation->host);
}

static void add_rule(cJSON *own, const struct explanation *why)
{
	cJSON *rule = cJSON_AddObjectToObject(own, "rule");

	json_add_text(rule, "text", why->rule);
	json_add_text(rule, "key", why->key);
	json_add_text(rule, "source", why->source);
	if (why->line)
		add_integer(rule, "line", why->line);
	json_add_text(rule, "hint", why->hint);
}

cJSON *event_for_violation(const struct event_origin *origin, const struct violation *violation,
			   bool muted)
{
	const struct report *report = violation->report;
	bool allowed = report->flags & REPORT_ALLOWED;
	uint64_t age = milliseconds(CLOCK_BOOTTIME) - report->time / 1000000;
	cJSON *event = event_begin(origin, violation->operation, milliseconds(CLOCK_REALTIME) - age,
				   allowed ? SEVERITY_LOW : SEVERITY_MEDIUM);
	cJSON *own = cJSON_GetObjectItem(event, "unmapped");
	AUTO_FREE char *message =
		xformat("%s %s %s: %s", allowed ? "recorded" : "refused",
			violation->operation->name, violation->target, violation->why.rule);

	json_add_text(event, "message", message);
	add_integer(event, "action_id", allowed ? ACTION_ALLOWED : ACTION_DENIED);
	add_integer(event, "disposition_id", allowed ? DISPOSITION_LOGGED : DISPOSITION_BLOCKED);
	add_actor(event, violation);
	if (violation->operation->class == OCSF_FILE)
		add_file(event, violation->target);
	else if (violation->operation->class == OCSF_PROCESS)
		add_target_process(event, violation);
	else
		add_endpoints(event, violation);

	json_add_text(own, "target", violation->target);
	add_rule(own, &violation->why);
	if (muted)
		cJSON_AddTrueToObject(own, "muted");
	return event;
}

cJSON *event_for_notice(const struct event_origin *origin, const char *operation,
			const char *message, uint64_t count)
{
	const struct operation_info info = {operation, OCSF_BASE, ACTIVITY_OTHER};
	cJSON *event = event_begin(origin, &info, milliseconds(CLOCK_REALTIME), SEVERITY_MEDIUM);

	json_add_text(event, "message", message);
	if (count)
		add_integer(event, "count", count);
	return event;
}
