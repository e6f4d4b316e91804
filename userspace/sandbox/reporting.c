#include "sandbox/reporting.h"

#include "audit/event.h"
#include "sandbox/loaded.h"
#include "sandbox/space.h"

/* Some 300,000 events. Past this they are only counted. */
#define MAX_SPOOL_SIZE (256L << 20)

static struct event_origin origin_of(const struct sandbox *sandbox, const struct loaded *loaded)
{
	return (struct event_origin){
		.sandbox = sandbox->id,
		.user = sandbox->charter.user,
		.uid = sandbox->charter.identity.uid,
		.policy_hash = loaded ? loaded->hash : "",
		.audit_mode = sandbox->slot->flags & SLOT_AUDIT,
	};
}

/* The count is kept in the slot, where it outlives the daemon. */
static void store(struct sandbox *sandbox, const cJSON *event, uint64_t stands_for)
{
	if (sandbox->spool.size > MAX_SPOOL_SIZE || spool_append(&sandbox->spool, event))
		__atomic_fetch_add(&sandbox->slot->lost, stands_for, __ATOMIC_RELAXED);
}

void sandbox_report(struct sandbox *sandbox, const struct report *report, const char *text)
{
	static const struct mounts no_mounts;
	const struct loaded *loaded = sandbox->loaded && sandbox->loaded->table == report->table
					      ? sandbox->loaded
					      : loaded_find(sandbox->keeper, report->table);
	const struct violation_context context = {
		.mounts = sandbox->space ? sandbox->space->mounts : &no_mounts,
		.policy = loaded ? loaded->policy : NULL,
		.temp_folder = sandbox->temp_path,
	};
	const struct event_origin origin = origin_of(sandbox, loaded);
	AUTO_VIOLATION violation = {0};

	if (sandbox->member && report->operation >= OP_SOCKET)
		network_react(sandbox->member, report);
	if (!violation_describe(&context, report, text, &violation))
		return;

	AUTO_FREE char *name = xstrndup(report->actor.name, sizeof(report->actor.name));
	bool muted = loaded &&
		     (policy_mutes(loaded->policy, name, violation.target) ||
		      policy_mutes(loaded->policy, sandbox->charter.command, violation.target));
	AUTO_JSON *event = event_for_violation(&origin, &violation, muted);
	store(sandbox, event, 1);
}

void sandbox_notice(struct sandbox *sandbox, const char *operation, const char *message)
{
	const struct event_origin origin = origin_of(sandbox, sandbox->loaded);
	AUTO_JSON *event = event_for_notice(&origin, operation, message, 0);

	store(sandbox, event, 1);
}

void sandbox_report_losses(struct sandbox *sandbox)
{
	if (!sandbox->slot->lost)
		return;
	uint64_t lost = __atomic_exchange_n(&sandbox->slot->lost, 0, __ATOMIC_RELAXED);
	const struct event_origin origin = origin_of(sandbox, sandbox->loaded);
	AUTO_JSON *event = event_for_notice(&origin, "events-lost", "events were lost", lost);

	store(sandbox, event, lost);
}
