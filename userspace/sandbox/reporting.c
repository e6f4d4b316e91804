#include "sandbox/reporting.h"

#include "audit/ancestry.h"
#include "audit/line.h"
#include "base/text.h"
#include "sandbox/binding/binding.h"
#include "sandbox/loaded.h"
#include "sandbox/space.h"

static struct event_origin origin_with(const struct sandbox *sandbox, const struct loaded *loaded)
{
	return (struct event_origin){
		.sandbox = sandbox->id,
		.user = sandbox->charter.user,
		.uid = sandbox->charter.identity.uid,
		.policy_hash = loaded ? loaded->hash : "",
		.audit_mode = sandbox->slot->flags & SLOT_AUDIT,
		.container = sandbox->binding ? sandbox->binding->container : NULL,
	};
}

static struct event_origin origin_of(const struct sandbox *sandbox)
{
	return origin_with(sandbox, sandbox->loaded);
}

void sandbox_report(struct sandbox *sandbox, const struct report *report, const char *text)
{
	static const struct mounts no_mounts;
	const struct loaded *loaded = sandbox->loaded && sandbox->loaded->table == report->table
					      ? sandbox->loaded
					      : loaded_find(sandbox->keeper, report->table);
	const struct report_setting setting = {
		.origin = origin_with(sandbox, loaded),
		.context.mounts = sandbox->space ? sandbox->space->mounts : &no_mounts,
		.context.policy = loaded ? loaded->policy : NULL,
		.context.temp_folder = sandbox->temp_path,
		.context.far_mounts = sandbox->far_space ? sandbox->far_space->mounts : NULL,
		.command = sandbox->charter.command,
		.launcher = sandbox->slot->launcher,
	};
	struct report whole = *report;

	if (!whole.ancestors[0].pid)
		ancestry_look_up(&whole, sandbox->slot->launcher);
	if (sandbox->member && report->operation >= OP_SOCKET)
		network_react(sandbox->member, report);
	if (!recorder_report(&sandbox->recorder, &setting, &whole, text))
		__atomic_fetch_sub(&sandbox->slot->refused, 1, __ATOMIC_RELAXED);
}

void sandbox_notice(struct sandbox *sandbox, const char *operation, const char *message)
{
	const struct event_origin origin = origin_of(sandbox);

	sandbox->keeper->trail->counters->policy_errors += equals(operation, "policy-error");
	recorder_notice(&sandbox->recorder, &origin,
			&(struct notice){operation, SEVERITY_MEDIUM, message, 0, NULL});
}

static void log_only(struct sandbox *sandbox, const char *operation, const char *message,
		     const struct buffer *detail)
{
	const struct event_origin origin = origin_of(sandbox);

	trail_notice(sandbox->keeper->trail, &origin,
		     &(struct notice){operation, SEVERITY_INFO, message, 0,
				      detail ? detail->data : NULL});
}

static void log_rules(struct sandbox *sandbox)
{
	const struct event_origin origin = origin_of(sandbox);

	trail_policy(sandbox->keeper->trail, &origin, sandbox->loaded->policy);
}

void sandbox_report_start(struct sandbox *sandbox)
{
	AUTO_JSON *json = cJSON_Parse(sandbox->charter.request);
	AUTO_FREE char *message = xformat("started %s", sandbox->charter.command);
	AUTO_REQUEST request = {0};
	AUTO_BUFFER detail = {0};

	sandbox->keeper->trail->counters->sandboxes_started++;
	log_rules(sandbox);
	line_text(&detail, "command", sandbox->charter.command);
	line_text(&detail, "folder", policy_request_from_json(json, &request) ? "" : request.cwd);
	log_only(sandbox, "sandbox-start", message, &detail);
}

void sandbox_report_end(struct sandbox *sandbox)
{
	uint64_t now = (uint64_t)time(NULL), started = sandbox->charter.started;
	unsigned long long violations = sandbox->slot->refused;
	AUTO_FREE char *message =
		xformat("ended, with %llu violation%s", violations, violations == 1 ? "" : "s");
	AUTO_BUFFER detail = {0};

	sandbox_settle_events(sandbox);
	line_number(&detail, "violations", violations);
	line_number(&detail, "duration", started && started < now ? (now - started) * 1000 : 0);
	log_only(sandbox, "sandbox-end", message, &detail);
}

void sandbox_report_policy(struct sandbox *sandbox, bool verdicts_changed)
{
	log_rules(sandbox);
	if (verdicts_changed)
		sandbox_notice(sandbox, "policy-changed", "the policy changed during the run");
	else
		log_only(sandbox, "policy-changed", "the rules changed, but not what they allow",
			 NULL);
}

void sandbox_report_approval(struct sandbox *sandbox, const char *domain)
{
	AUTO_FREE char *message = xformat("approved %s", domain);
	AUTO_BUFFER detail = {0};

	line_text(&detail, "target", domain);
	log_only(sandbox, "approval", message, &detail);
}

/* In this order, a crash in between could count a loss twice, but not forget it. */
static void take_kernel_losses(struct sandbox *sandbox)
{
	uint64_t lost = __atomic_load_n(&sandbox->slot->lost, __ATOMIC_RELAXED);

	if (!lost)
		return;
	recorder_lose(&sandbox->recorder, lost);
	__atomic_fetch_sub(&sandbox->slot->lost, lost, __ATOMIC_RELAXED);
}

void sandbox_tick_events(struct sandbox *sandbox)
{
	const struct event_origin origin = origin_of(sandbox);

	take_kernel_losses(sandbox);
	recorder_tick(&sandbox->recorder, &origin);
}

void sandbox_settle_events(struct sandbox *sandbox)
{
	const struct event_origin origin = origin_of(sandbox);

	take_kernel_losses(sandbox);
	recorder_settle(&sandbox->recorder, &origin);
}
