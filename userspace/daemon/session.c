#include "daemon/session.h"

#include <fcntl.h>

#include "base/text.h"
#include "daemon/feeds.h"
#include "sandbox/network/approvals.h"

#define MAX_COMMAND_SIZE 1024
#define MAX_NOTICES 32

static void session_free(struct client *client)
{
	struct session *session = client->data;

	compile_cancel(&session->wait);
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

		session->client = client;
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

	if (outcome->err ||
	    sandbox_start(session->sandbox, outcome->loaded, outcome->settings_version))
		client_fail(session->client);
	else
		reply_started(session->client, session->sandbox);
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

static int create_while_compiling(struct session *session, const struct sandbox_plan *plan)
{
	struct keeper *keeper = plan->space->keeper;
	const struct order order = {.request = plan->request,
				    .identity = &plan->caller->identity,
				    .space = plan->space};
	struct sandbox *sandbox = NULL;

	session->wait.done = on_compiled;
	compile_submit(keeper, &order, &session->wait);
	compiler_start_jobs(keeper);
	if (!session->wait.job) /* It could not start, and the client has been told. */
		return 0;
	int err = sandbox_create(keeper, plan, &sandbox);
	if (err)
		compile_cancel(&session->wait);
	else
		sandbox_release(EXCHANGE(session->sandbox, sandbox_hold(sandbox)));
	return err;
}

int session_start_sandbox(struct keeper *keeper, struct client *client, const cJSON *request,
			  int pidfd)
{
	__attribute__((cleanup(caller_clear))) struct caller caller = {.pidfd = -1, .proc_fd = -1};
	const cJSON *policy = cJSON_GetObjectItemCaseSensitive(request, "policy");
	bool audit_mode = json_flag(request, "audit");
	AUTO(space) *space = NULL;

	if (!cJSON_IsObject(policy) || pidfd < 0)
		return fail(-EBADMSG, "the request lacks its policy or its process");
	int err = settings_refresh(&keeper->settings) ?: caller_inspect(pidfd, &caller);
	err = err ?: check_rights(keeper, client, &caller, audit_mode);
	err = err ?: space_get(keeper, caller.proc_fd, &caller.surroundings, &space);
	if (err)
		return err;
	AUTO_FREE char *command = xstrndup(json_text(request, "command") ?: "", MAX_COMMAND_SIZE);
	AUTO_FREE char *text = json_print(policy);
	return create_while_compiling(
		session_of(client),
		&(struct sandbox_plan){&caller, space, command, text, audit_mode});
}
