#include "daemon/attachments.h"

#include <fcntl.h>

#include "base/text.h"
#include "binding_maps.h"
#include "daemon/daemon.h"
#include "daemon/session.h"
#include "sandbox/binding/binding.h"

static int check_root(const struct client *client)
{
	return client->uid == 0 ? 0 : fail(-EPERM, "only root may do this\nFix: use sudo.");
}

static void on_settled(void *context, int err)
{
	struct session *session = context;
	const struct sandbox *subject = session->binding_wait.subject;
	AUTO_JSON *reply = cJSON_CreateObject();

	if (subject)
		cJSON_AddStringToObject(reply, "sandbox", subject->id);
	if (err)
		client_fail(session->client);
	else
		client_reply(session->client, reply, -1);
}

static void reply_when_settled(struct keeper *keeper, struct client *client,
			       struct sandbox *subject)
{
	struct session *session = session_of(client);

	if (subject)
		sandbox_release(EXCHANGE(session->sandbox, sandbox_hold(subject)));
	session->binding_wait =
		(struct binder_wait){.done = on_settled, .context = session, .subject = subject};
	binder_await(keeper->binder, &session->binding_wait);
}

static struct sandbox *attached_to(const struct keeper *keeper, const char *cgroup)
{
	EACH_BINDING(sandbox, keeper)
		if (sandbox->binding->origin != ORIGIN_CONFIGURATION &&
		    equals(sandbox->binding->terms.cgroup, cgroup))
			return sandbox;
	return NULL;
}

static int check_target(const struct keeper *keeper, const struct binding_plan *plan)
{
	const char *cgroup = plan->terms->cgroup;
	const struct sandbox *other = attached_to(keeper, cgroup);

	if (strchr(cgroup, '*'))
		return fail(-EINVAL, "patterns belong under \"bindings\" in " HOST_CONFIG_FILE);
	if (other)
		return fail(-EEXIST,
			    "%s is attached already\nFix: edit %s, or run `paddock detach %s`.",
			    cgroup, other->binding->terms.settings, other->id);
	if (plan->origin == ORIGIN_CGROUP && !cgroup_at(keeper, cgroup))
		return fail(-ENOENT, "there is no cgroup %s", cgroup);
	return 0;
}

/* The runtime's process waits for its hook, unless it was killed and its number has passed on. */
static int spare_runtime(struct keeper *keeper, pid_t pid, const char *cgroup)
{
	int err = enforcer_follow_bindings(keeper->enforcer, keeper->cgroup_root)
			  ?: preparer_set(keeper->enforcer, (uint32_t)pid, true);
	AUTO_FREE char *found = process_cgroup(pid);

	if (err || (found && equals(found, cgroup)))
		return err;
	(void)preparer_set(keeper->enforcer, (uint32_t)pid, false);
	return fail(-ESRCH, "the container's process has gone");
}

int handle_attach(void *context, struct client *client, const cJSON *request, int fd)
{
	struct keeper *keeper = ((struct daemon *)context)->keeper;
	AUTO_CLOSE int init = open("/proc/1", O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct binding_terms terms;
	const struct binding_plan plan = {
		&terms, json_flag(request, "unit") ? ORIGIN_UNIT : ORIGIN_CGROUP,
		fd < 0 ? init : fd, cJSON_GetObjectItem(request, "container")};
	pid_t runtime = (pid_t)json_number(request, "runtime");
	struct sandbox *sandbox = NULL;
	int err = check_root(client) ?: settings_refresh(&keeper->settings);

	if (err)
		return err;
	binder_sweep(keeper->binder);
	err = binding_terms_read("attach", cJSON_GetObjectItem(request, "terms"), &terms);
	err = err ?: check_target(keeper, &plan);
	if (!err && runtime)
		err = spare_runtime(keeper, runtime, terms.cgroup);
	err = err ?: binding_create(keeper, &plan, &sandbox);
	if (!err)
		reply_when_settled(keeper, client, sandbox);
	return err;
}

int handle_detach(void *context, struct client *client, const cJSON *request, int fd)
{
	struct keeper *keeper = ((struct daemon *)context)->keeper;
	const char *name = json_text(request, "name") ?: "";
	struct sandbox *sandbox = sandbox_find(keeper, name) ?: attached_to(keeper, name);

	(void)fd;
	if (check_root(client))
		return -EPERM;
	if (!sandbox || !sandbox_is_bound(sandbox))
		return fail(-ESRCH, "%.512s is not attached; `paddock status` lists what is", name);
	if (sandbox->binding && sandbox->binding->origin == ORIGIN_CONFIGURATION)
		return fail(
			-EPERM,
			"%s comes from the host configuration\nFix: remove it from " HOST_CONFIG_FILE
			".",
			name);
	binding_end(sandbox);
	client_reply(client, NULL, -1);
	return 0;
}

int handle_apply(void *context, struct client *client, const cJSON *request, int fd)
{
	struct keeper *keeper = ((struct daemon *)context)->keeper;
	int err = check_root(client) ?: binder_reread(keeper->binder);

	(void)request, (void)fd;
	err = err ?: settings_refresh(&keeper->settings);
	if (!err)
		reply_when_settled(keeper, client, NULL);
	return err;
}
