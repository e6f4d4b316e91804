#include "daemon/session.h"

#include <fcntl.h>

#include "base/text.h"
#include "daemon/feeds.h"
#include "sandbox/network_approvals.h"

#define MAX_COMMAND_SIZE 1024
#define MAX_NOTICES 32

static void drop_plan(struct session *session)
{
	compile_cancel(&session->wait);
	caller_clear(&session->caller);
	space_free(session->plan.space);
	free((char *)session->plan.command);
	free((char *)session->plan.request);
	session->plan = (struct sandbox_plan){0};
}

static void session_free(struct client *client)
{
	struct session *session = client->data;

	drop_plan(session);
	binder_cancel(&session->binding_wait);
	feed_free(session->feed);
	if (session->update)
		update_cancel(session->update);
	approver_free(session->approver);
	sandbox_release(session->sandbox);
	free(session);
}

struct session *session_of(struct client *client)
{
	if (!client->data) {
		struct session *session = xcalloc(1, sizeof(*session));

		*session =
			(struct session){.client = client, .caller = {.pidfd = -1, .proc_fd = -1}};
		client->data = session;
		client->on_close = session_free;
	}
	return client->data;
}

static void reply_started(struct client *client, const struct sandbox *sandbox)
{
	const struct policy *policy = sandbox->loaded->policy;
	struct strings notices = *policy_notices(policy);
	AUTO_FREE char *path = spool_path(sandbox->id);
	AUTO_CLOSE int spool = open(path, O_RDONLY | O_CLOEXEC);
	AUTO_JSON *reply = cJSON_CreateObject();

	if (spool < 0) {
		(void)fail_errno("cannot open %s", path);
		client_fail(client);
		return;
	}
	cJSON_AddStringToObject(reply, "sandbox", sandbox->id);
	cJSON_AddStringToObject(reply, "temp", sandbox->temp_path);
	json_add_strings(reply, "hide", policy_hidden_variables(policy));
	json_add_strings(reply, "watch", policy_watched_files(policy));
	notices.count = notices.count < MAX_NOTICES ? notices.count : MAX_NOTICES;
	json_add_strings(reply, "notices", &notices);
	client_reply(client, reply, spool);
}

static void on_compiled(struct compile_wait *wait, const struct outcome *outcome)
{
	struct session *session = (struct session *)wait;
	struct sandbox *sandbox = NULL;

	session->plan.loaded = outcome->loaded;
	session->plan.settings_version = outcome->settings_version;
	if (outcome->err || sandbox_create(session->plan.space->keeper, &session->plan, &sandbox)) {
		client_fail(session->client);
	} else {
		sandbox_release(EXCHANGE(session->sandbox, sandbox_hold(sandbox)));
		reply_started(session->client, sandbox);
	}
	drop_plan(session);
}

static int check_rights(const struct keeper *keeper, const struct client *client,
			const struct caller *caller, bool audit_mode)
{
	/* Root may start a sandbox for another user, as under sudo. */
	if (caller->parent != client->pid ||
	    (client->uid != 0 && caller->identity.uid != client->uid))
		return fail(-EPERM, "a client can only confine its own child");
	if (audit_mode && client->uid != 0 && !keeper->settings.host.allow_audit_mode)
		return fail(-EPERM,
			    "this host does not let users choose audit mode\n"
			    "Fix: use sudo, or set \"allowAuditMode\": true in " HOST_CONFIG_FILE
			    ".");
	return 0;
}

int session_start_sandbox(struct keeper *keeper, struct client *client, const cJSON *request,
			  int pidfd)
{
	struct session *session = session_of(client);
	struct caller *caller = &session->caller;
	const cJSON *policy = cJSON_GetObjectItemCaseSensitive(request, "policy");

	if (!cJSON_IsObject(policy) || pidfd < 0)
		return fail(-EBADMSG, "the request lacks its policy or its process");
	session->plan = (struct sandbox_plan){
		.caller = caller,
		.command = xstrndup(json_text(request, "command") ?: "", MAX_COMMAND_SIZE),
		.request = json_print(policy),
		.audit_mode = json_flag(request, "audit"),
	};
	int err = settings_refresh(&keeper->settings) ?: caller_inspect(pidfd, caller);
	err = err ?: check_rights(keeper, client, caller, session->plan.audit_mode);
	err = err
		      ?: space_get(keeper, caller->proc_fd, &caller->surroundings,
				   &session->plan.space);
	if (err) {
		drop_plan(session);
		return err;
	}
	const struct order order = {.request = session->plan.request,
				    .identity = &caller->identity,
				    .space = session->plan.space};
	session->wait.done = on_compiled;
	compile_submit(keeper, &order, &session->wait);
	return 0;
}
