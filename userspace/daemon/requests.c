#include "daemon/requests.h"

#include "base/text.h"
#include "daemon/approvals.h"
#include "daemon/attachments.h"
#include "daemon/daemon.h"
#include "daemon/feeds.h"
#include "daemon/inside.h"
#include "daemon/session.h"
#include "sandbox/binding/binding.h"
#include "sandbox/reporting.h"

/* Beside one connection for each sandbox. */
#define SPARE_CONNECTIONS 64
#define SANDBOXES_PER_REPLY 24

static struct keeper *keeper_of(void *context)
{
	return ((struct daemon *)context)->keeper;
}

int admit_client(void *context, const struct client *client, size_t count)
{
	struct settings *settings = &keeper_of(context)->settings;

	if (!settings->version)
		(void)settings_refresh(settings);
	if (client->uid != 0 && count > settings->host.sandboxes_per_user + SPARE_CONNECTIONS)
		return fail(-EDQUOT, "you have too many connections to the daemon");
	AUTO_FREE char *cgroup = process_cgroup(client->pid);
	/* In audit mode the socket is open to it, and `run` would take it out of its cgroup. */
	if (cgroup && binding_at(keeper_of(context), cgroup))
		return fail(-EPERM, "sandboxes cannot use the daemon");
	return process_check_outside(client->pid, PARENT_CGROUP);
}

static bool may_see(const struct client *client, const struct sandbox *sandbox)
{
	return client->uid == 0 || client->uid == sandbox->charter.identity.uid;
}

/* Another user's sandbox gets the same answer as one that does not exist. */
static int find_sandbox(void *context, const struct client *client, const cJSON *request,
			struct sandbox **out)
{
	const char *id = json_text(request, "sandbox") ?: "";

	*out = sandbox_find(keeper_of(context), id);
	return *out && may_see(client, *out) ? 0 : fail(-ESRCH, "you have no sandbox %.32s", id);
}

static int handle_hello(void *context, struct client *client, const cJSON *request, int fd)
{
	(void)context, (void)request, (void)fd;
	client_reply(client, NULL, -1);
	return 0;
}

static int handle_start(void *context, struct client *client, const cJSON *request, int fd)
{
	return session_start_sandbox(keeper_of(context), client, request, fd);
}

/* Afterwards the spool holds everything that was refused before the request. */
static int handle_flush(void *context, struct client *client, const cJSON *request, int fd)
{
	struct sandbox *sandbox = session_of(client)->sandbox;
	AUTO_JSON *reply = cJSON_CreateObject();

	(void)fd;
	if (!sandbox && find_sandbox(context, client, request, &sandbox))
		sandbox = NULL; /* It has ended, so its spool is complete. */
	if (sandbox && sandbox->slot) {
		keeper_read_reports(sandbox->keeper);
		sandbox_settle_events(sandbox);
	}
	if (sandbox)
		cJSON_AddNumberToObject(reply, "unrecorded",
					(double)(sandbox->slot ? sandbox->recorder.spooled.lost
							       : sandbox->never_recorded));
	client_reply(client, reply, -1);
	return 0;
}

static void on_updated(void *context, int err)
{
	struct session *session = context;

	session->update = NULL;
	if (err)
		client_fail(session->client);
	else
		client_reply(session->client, NULL, -1);
}

static int handle_reload(void *context, struct client *client, const cJSON *request, int fd)
{
	struct session *session = session_of(client);
	struct sandbox *sandbox = NULL;

	(void)fd;
	return find_sandbox(context, client, request, &sandbox)
		       ?: live_update(sandbox,
				      json_flag(request, "confirmed") ? POLICY_REREAD
								      : POLICY_TIGHTEN,
				      on_updated, session, &session->update);
}

static int handle_policy(void *context, struct client *client, const cJSON *request, int fd)
{
	struct sandbox *sandbox = NULL;

	(void)fd;
	return find_sandbox(context, client, request, &sandbox)
		       ?: reply_with_policy(client, sandbox);
}

static int handle_servers(void *context, struct client *client, const cJSON *request, int fd)
{
	struct sandbox *sandbox = session_of(client)->sandbox;
	int err = sandbox ? 0 : find_sandbox(context, client, request, &sandbox);

	(void)fd;
	return err ?: record_server_change(client, sandbox, json_text(request, "file") ?: "");
}

static cJSON *describe(const struct sandbox *sandbox)
{
	cJSON *json = cJSON_CreateObject();
	AUTO_FREE char *command = xstrndup(sandbox->charter.command, 256);
	const struct binding *binding = sandbox->binding;

	cJSON_AddStringToObject(json, "id", sandbox->id);
	json_add_text(json, "user", sandbox->charter.user);
	cJSON_AddNumberToObject(json, "uid", sandbox->charter.identity.uid);
	cJSON_AddStringToObject(json, "mode",
				sandbox->slot->flags & SLOT_AUDIT ? "audit" : "enforce");
	cJSON_AddStringToObject(json, "policyHash", sandbox->loaded ? sandbox->loaded->hash : "");
	cJSON_AddNumberToObject(json, "started", (double)sandbox->charter.started);
	cJSON_AddNumberToObject(json, "violations", (double)sandbox->slot->refused);
	json_add_text(json, "cgroup", binding ? binding->terms.cgroup : sandbox->cgroup_path);
	if (binding) {
		AUTO_FREE char *error = xstrndup(binding->read_error ?: binding->error ?: "", 256);

		json_add_text(json, "settings", binding->terms.settings);
		json_add_text(json, "error", *error ? error : NULL);
		cJSON_AddItemToObject(json, "container", cJSON_Duplicate(binding->container, true));
	}
	json_add_text(json, "command", command);
	return json;
}

/* A reply holds the sandboxes from slot "from" on, and says in "next" where to go on. */
static int handle_status(void *context, struct client *client, const cJSON *request, int fd)
{
	const struct keeper *keeper = keeper_of(context);
	AUTO_JSON *reply = cJSON_CreateObject();
	cJSON *list = cJSON_AddArrayToObject(reply, "sandboxes");
	uint64_t slot = json_number(request, "from");

	(void)fd;
	for (int count = 0; slot < SLOT_COUNT && count < SANDBOXES_PER_REPLY; slot++) {
		if (keeper->by_slot[slot] && may_see(client, keeper->by_slot[slot])) {
			cJSON_AddItemToArray(list, describe(keeper->by_slot[slot]));
			count++;
		}
	}
	if (slot < SLOT_COUNT)
		cJSON_AddNumberToObject(reply, "next", (double)slot);
	client_reply(client, reply, -1);
	return 0;
}

static int handle_give_way(void *context, struct client *client, const cJSON *request, int fd)
{
	const struct daemon *daemon = context;

	(void)request, (void)fd;
	if (client->uid != 0 || !daemon->on_demand)
		return fail(-EPERM, "this daemon does not give way");
	client_reply(client, NULL, -1);
	sd_event_exit(daemon->keeper->loop, 0);
	return 0;
}

const struct request_type request_types[] = {
	{"hello", handle_hello},
	{"start", handle_start},
	{"flush", handle_flush},
	{"reload", handle_reload},
	{"status", handle_status},
	{"events", handle_events},
	{"question", handle_question},
	{"answer", handle_answer},
	{"policy", handle_policy},
	{"servers-changed", handle_servers},
	{"attach", handle_attach},
	{"detach", handle_detach},
	{"apply", handle_apply},
	{"give-way", handle_give_way},
	{0},
};
