#include "daemon/approvals.h"

#include "daemon/daemon.h"
#include "daemon/session.h"
#include "sandbox/network/approvals.h"

static struct network *network_of(void *context)
{
	return ((struct daemon *)context)->keeper->network;
}

static void offer_question(void *owner)
{
	struct session *session = owner;
	struct question question;

	if (!session->awaits_question || !approver_next(session->approver, &question))
		return;

	AUTO_JSON *reply = cJSON_CreateObject();
	AUTO_FREE char *name = xstrndup(question.actor.name, sizeof(question.actor.name));
	cJSON_AddStringToObject(reply, "sandbox", question.sandbox);
	cJSON_AddStringToObject(reply, "domain", question.domain);
	cJSON_AddNumberToObject(reply, "pid", question.actor.pid);
	json_add_text(reply, "process", name);
	session->awaits_question = false;
	client_reply(session->client, reply, -1);
}

int handle_question(void *context, struct client *client, const cJSON *request, int fd)
{
	struct session *session = session_of(client);

	(void)fd;
	if (!session->approver)
		session->approver =
			approver_new(network_of(context), client->uid, offer_question, session);
	session->awaits_question = json_flag(request, "wait");
	if (session->awaits_question)
		offer_question(session);
	else
		client_reply(client, NULL, -1);
	return 0;
}

int handle_answer(void *context, struct client *client, const cJSON *request, int fd)
{
	const struct approval approval = {.uid = client->uid,
					  .sandbox = json_text(request, "sandbox"),
					  .domain = json_text(request, "domain") ?: "",
					  .allowed = json_flag(request, "allowed")};
	int pending = network_answer(network_of(context), &approval);

	(void)fd;
	if (pending < 0)
		return pending;

	AUTO_JSON *reply = cJSON_CreateObject();
	cJSON_AddNumberToObject(reply, "pending", pending);
	client_reply(client, reply, -1);
	return 0;
}
