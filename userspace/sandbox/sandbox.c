#include "sandbox/sandbox.h"

#include <fcntl.h>
#include <pwd.h>
#include <sodium.h>
#include <stdio.h>
#include <time.h>

#include "audit/mask.h"
#include "base/clock.h"
#include "base/text.h"
#include "cgroup.h"
#include "rule_maps.h"
#include "sandbox/binding/binding.h"
#include "sandbox/live.h"
#include "sandbox/loaded.h"
#include "sandbox/record.h"
#include "sandbox/reporting.h"
#include "sandbox/space.h"
#include "sandbox/temp.h"

char *spool_path(const char *id)
{
	return xformat(SPOOL_FOLDER "/%s", id);
}

struct sandbox *sandbox_new(struct keeper *keeper, const char *id)
{
	struct sandbox *sandbox = xcalloc(1, sizeof(*sandbox));

	*sandbox = (struct sandbox){
		.keeper = keeper,
		.cgroup_path = xformat("%s/%s", keeper->cgroup_root, id),
		.temp_path = xformat("%s/%s", keeper->temp_root.point, id),
		.references = 1,
	};
	snprintf(sandbox->id, sizeof(sandbox->id), "%s", id);
	LIST_INSERT_HEAD(&keeper->sandboxes, sandbox, link);
	keeper->count++;
	return sandbox;
}

struct sandbox *sandbox_find(const struct keeper *keeper, const char *id)
{
	LIST_EACH(sandbox, &keeper->sandboxes, link)
		if (equals(sandbox->id, id))
			return sandbox;
	return NULL;
}

struct sandbox *sandbox_hold(struct sandbox *sandbox)
{
	sandbox->references++;
	return sandbox;
}

void sandbox_release(struct sandbox *sandbox)
{
	if (!sandbox || --sandbox->references)
		return;
	charter_clear(&sandbox->charter);
	binding_free(sandbox->binding);
	free(sandbox->cgroup_path);
	free(sandbox->temp_path);
	free(sandbox);
}

static void detach(struct sandbox *sandbox, bool ended)
{
	live_cancel(sandbox);
	if (sandbox->member)
		network_leave(MOVE(sandbox->member), ended);
	if (sandbox->slot)
		sandbox->keeper->by_slot[slot_of(sandbox->cgroup)] = NULL;
	if (sandbox->slot && ended)
		*sandbox->slot = (struct slot){0};
	sandbox->slot = NULL;
	sandbox->watch = sd_event_source_disable_unref(sandbox->watch);
	view_clear(&sandbox->view);
	loaded_free(MOVE(sandbox->loaded));
	loaded_free(MOVE(sandbox->previous));
	space_free(MOVE(sandbox->space));
	space_free(MOVE(sandbox->far_space));
	recorder_close(&sandbox->recorder);
	LIST_REMOVE(sandbox, link);
	sandbox->keeper->count--;
	sandbox_release(sandbox);
}

void sandbox_abandon(struct sandbox *sandbox)
{
	if (sandbox->slot)
		sandbox_settle_events(sandbox);
	detach(sandbox, false);
}

/* The cgroup goes last, since that is how the next daemon would find what is left. */
static void destroy(struct sandbox *sandbox)
{
	AUTO_FREE char *spool = spool_path(sandbox->id);
	AUTO_FREE char *cgroup = xstrdup(sandbox->cgroup_path);

	view_remove(sandbox->keeper->enforcer, sandbox->view.keys, sandbox->view.count);
	temp_remove(sandbox->keeper, sandbox->temp_path);
	record_remove(sandbox);
	(void)unlink(spool);
	detach(sandbox, true);
	cgroup_remove(cgroup);
}

void sandbox_end(struct sandbox *sandbox)
{
	keeper_read_reports(sandbox->keeper);
	if (!sandbox->is_starting)
		sandbox_report_end(sandbox);
	sandbox->never_recorded = sandbox->recorder.spooled.lost;
	destroy(sandbox);
}

void sandbox_end_if_empty(struct sandbox *sandbox)
{
	if (sandbox->slot && !sandbox_is_bound(sandbox) &&
	    !cgroup_is_populated(sandbox->cgroup_path))
		sandbox_end(sandbox);
}

static int on_cgroup_event(sd_event_source *source, int fd, uint32_t events, void *data)
{
	char byte;

	(void)source;
	(void)events;
	if (pread(fd, &byte, 1, 0) < 0) /* Reading is what makes the next change an event. */
		sd_event_source_set_enabled(source, SD_EVENT_OFF);
	sandbox_end_if_empty(data);
	return 0;
}

int sandbox_watch(struct sandbox *sandbox)
{
	AUTO_FREE char *path = xformat("%s/cgroup.events", sandbox->cgroup_path);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	int err = fd < 0 ? negative_errno()
			 : sd_event_add_io(sandbox->keeper->loop, &sandbox->watch, fd, EPOLLPRI,
					   on_cgroup_event, sandbox);

	if (err < 0)
		return fail_system(err, "cannot watch %s", path);
	sd_event_source_set_io_fd_own(sandbox->watch, true);
	(void)MOVE_FD(fd);
	return 0;
}

/* Makes a view for the policy, and has the kernel use both from one instant on. */
static int install_rules(struct sandbox *sandbox, const struct loaded *loaded)
{
	struct keeper *keeper = sandbox->keeper;
	AUTO_FREE char *temp_root =
		xformat("%s/%s", equals(keeper->temp_root.root, "/") ? "" : keeper->temp_root.root,
			sandbox->id);
	const struct mount own_temp = {keeper->temp_root.device, temp_root, OWN_TEMP_NAME, NULL};
	const union rules rules = {.table = loaded->table, .view = ++keeper->last_view};
	const struct view_inputs inputs = {
		.id = rules.view,
		.clock = sandbox->space->clock,
		.mounts = sandbox->space->mounts,
		.table = policy_table(loaded->policy),
		.renamed = &own_temp,
		.far_mounts = sandbox->far_space ? sandbox->far_space->mounts : NULL,
	};
	AUTO_VIEW view = {0};

	view_build(&inputs, &view);
	int err = view_install(keeper->enforcer, view.keys, view.nodes, view.count);
	if (err)
		return err;
	__atomic_store_n(&sandbox->slot->rules.word, rules.word, __ATOMIC_SEQ_CST);
	free(MOVE(view.nodes));
	view = EXCHANGE(sandbox->view, view);
	view_remove(keeper->enforcer, view.keys, view.count);
	return 0;
}

void sandbox_follow_mounts(struct sandbox *sandbox)
{
	if (!sandbox->space || !sandbox->loaded || install_rules(sandbox, sandbox->loaded) == 0)
		return;
	set_error("files on new mounts are refused: %s", last_error());
	sandbox_notice(sandbox, "policy-error", last_error());
}

int sandbox_switch(struct sandbox *sandbox, struct loaded *loaded)
{
	int err = sandbox->member ? network_prepare(sandbox->member, loaded->policy, loaded->table)
				  : 0;

	err = err ?: install_rules(sandbox, loaded);
	if (err) {
		if (sandbox->member && sandbox->loaded &&
		    network_prepare(sandbox->member, sandbox->loaded->policy,
				    sandbox->loaded->table) == 0)
			network_commit(sandbox->member);
		return err;
	}
	if (sandbox->member)
		network_commit(sandbox->member);
	if (sandbox->previous)
		keeper_read_reports(sandbox->keeper);
	loaded_free(sandbox->previous);
	sandbox->previous = EXCHANGE(sandbox->loaded, loaded_hold(loaded));
	sandbox->previous_is_due = false;
	return 0;
}

void sandbox_forget_previous(struct sandbox *sandbox)
{
	if (!sandbox->previous || !EXCHANGE(sandbox->previous_is_due, true))
		return;
	keeper_read_reports(sandbox->keeper);
	loaded_free(MOVE(sandbox->previous));
}

static void report_from_resolver(void *owner, const struct report *report, const char *host)
{
	struct sandbox *sandbox = owner;
	struct report named = *report;

	__atomic_fetch_add(&sandbox->slot->refused, 1, __ATOMIC_RELAXED);
	named.target_size = (uint16_t)strlen(host);
	named.detail_size = 0;
	sandbox_report(sandbox, &named, host);
}

static void approve(void *owner, const char *domain)
{
	live_approve(owner, domain);
}

int sandbox_join_network(struct sandbox *sandbox, int proc_fd, bool adopted)
{
	AUTO_CLOSE int netns_fd =
		proc_fd < 0 ? -1 : openat(proc_fd, "ns/net", O_RDONLY | O_CLOEXEC);
	const struct member_setup setup = {
		.id = sandbox->id,
		.uid = sandbox->charter.identity.uid,
		.slot = sandbox->slot,
		.netns_fd = netns_fd,
		.root_fd = sandbox->space ? sandbox->space->root_fd : -1,
		.is_container = sandbox->binding && sandbox->binding->container,
		.adopted = adopted,
		.owner = sandbox,
		.report = report_from_resolver,
		.approve = approve,
	};

	return network_join(sandbox->keeper->network, &setup, &sandbox->member);
}

void sandbox_take_slot(struct sandbox *sandbox)
{
	sandbox->slot = enforcer_slot(sandbox->keeper->enforcer, sandbox->cgroup);
	sandbox->keeper->by_slot[slot_of(sandbox->cgroup)] = sandbox;
}

int sandbox_open_recorder(struct sandbox *sandbox, bool adopted)
{
	AUTO_FREE char *path = sandbox_is_bound(sandbox) ? NULL : spool_path(sandbox->id);

	return recorder_open(&sandbox->recorder, sandbox->keeper->trail, slot_of(sandbox->cgroup),
			     path, adopted);
}

int sandbox_check_room(const struct keeper *keeper, uid_t uid)
{
	uint32_t owned = 0, limit = keeper->settings.host.sandboxes_per_user;

	LIST_EACH(sandbox, &keeper->sandboxes, link)
		owned += sandbox->charter.identity.uid == uid;
	if (uid != 0 && owned >= limit)
		return fail(-EDQUOT,
			    "you have %u sandboxes, which is the limit\n"
			    "Fix: end some, or raise sandboxesPerUser in " HOST_CONFIG_FILE ".",
			    owned);
	if (keeper->count >= MAX_SANDBOXES)
		return fail(-ENOSPC, "this host has %u sandboxes, which is the limit",
			    MAX_SANDBOXES);
	return 0;
}

/* The kernel takes only a process's number. If the process still lives, that was the right one. */
static int move_in(struct sandbox *sandbox, const struct caller *caller)
{
	int err = process_check_outside(caller->pid, PARENT_CGROUP)
			  ?: process_check_surroundings(caller->proc_fd, &caller->surroundings)
			  ?: cgroup_add_process(sandbox->cgroup_path, caller->pid);

	if (err || caller_is_alive(caller))
		return err;
	AUTO_FREE char *outside = xformat("%s/..", sandbox->keeper->cgroup_root);
	(void)cgroup_add_process(outside, caller->pid);
	return fail(-ESRCH, "the command's process has gone");
}

static void write_charter(struct charter *charter, const struct sandbox_plan *plan)
{
	const struct passwd *account = getpwuid(plan->caller->identity.uid);

	*charter = (struct charter){
		.surroundings = plan->caller->surroundings,
		.user = account ? xstrdup(account->pw_name)
				: xformat("%u", plan->caller->identity.uid),
		.command = mask_text(plan->command),
		.request = xstrdup(plan->request),
		.started = (uint64_t)time(NULL),
	};
	identity_copy(&charter->identity, &plan->caller->identity);
}

static bool has_client(const char *request_text)
{
	AUTO_JSON *json = cJSON_Parse(request_text);
	AUTO_REQUEST request = {0};

	return policy_request_from_json(json, &request) == 0 && request.has_client;
}

int sandbox_create(struct keeper *keeper, const struct sandbox_plan *plan, struct sandbox **out)
{
	const struct caller *caller = plan->caller;
	unsigned char random[ID_DIGITS / 2];
	char id[ID_DIGITS + 1];
	int err = sandbox_check_room(keeper, caller->identity.uid);

	if (err)
		return err;
	do {
		randombytes_buf(random, sizeof(random));
		sodium_bin2hex(id, sizeof(id), random, sizeof(random));
	} while (sandbox_find(keeper, id));

	struct sandbox *sandbox = sandbox_new(keeper, id);
	write_charter(&sandbox->charter, plan);
	sandbox->space = space_hold(plan->space);
	sandbox->is_starting = true;
	err = cgroup_create(keeper->enforcer, sandbox->cgroup_path, &sandbox->cgroup);
	if (!err) {
		sandbox_take_slot(sandbox);
		*sandbox->slot = (struct slot){
			.cgroup = sandbox->cgroup,
			.flags = plan->audit_mode ? SLOT_AUDIT : 0,
			.launcher = (uint32_t)caller->parent,
			.created = has_client(plan->request) ? clock_ns(CLOCK_MONOTONIC) : 0};
	}
	err = err ?: temp_create(sandbox->temp_path, &caller->identity);
	err = err ?: sandbox_open_recorder(sandbox, false);
	err = err ?: sandbox_join_network(sandbox, caller->proc_fd, false);
	err = err ?: record_save(sandbox) ?: sandbox_watch(sandbox) ?: move_in(sandbox, caller);
	if (!err) {
		*out = sandbox;
		return 0;
	}
	AUTO_FREE char *message = xstrdup(last_error());
	destroy(sandbox);
	return fail(err, "%s", message);
}

int sandbox_start(struct sandbox *sandbox, struct loaded *loaded, uint64_t settings_version)
{
	if (!sandbox->slot)
		return fail(-ESRCH, "the command's process has gone");
	space_catch_up(sandbox->space);
	int err = sandbox_switch(sandbox, loaded);
	if (err)
		return err;
	sandbox->settings_version = settings_version;
	sandbox->is_starting = false;
	sandbox_report_start(sandbox);
	return 0;
}
