#include "daemon/inside.h"

#include <fcntl.h>

#include "base/text.h"
#include "sandbox/loaded.h"

int reply_with_policy(struct client *client, const struct sandbox *sandbox)
{
	AUTO_FREE char *path = xformat(POLICY_FOLDER "/%u", sandbox->slot->rules.table);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return fail_errno("cannot open %s", path);
	client_reply(client, NULL, fd);
	return 0;
}

/* The sandbox may have ended, since the client saves its state as it exits. */
int record_server_change(struct client *client, const struct sandbox *sandbox, const char *file)
{
	const struct event_origin origin = {
		.sandbox = sandbox->id,
		.user = sandbox->charter.user,
		.uid = sandbox->charter.identity.uid,
		.policy_hash = sandbox->loaded ? sandbox->loaded->hash : "",
		.audit_mode = sandbox->slot && sandbox->slot->flags & SLOT_AUDIT};
	AUTO_FREE char *message = xformat(
		"mcpServers in %.256s changed during the run; look at them before you start the client outside paddock",
		file);
	const struct notice notice = {"mcp-servers-changed", SEVERITY_HIGH, message, 0, NULL};
	AUTO_JSON *reply = cJSON_CreateObject();
	AUTO_BUFFER event = {0};

	trail_notice(sandbox->keeper->trail, &origin, &notice);
	event_write_notice(&event, &origin, &notice);
	buffer_append(&event, "\n", 1);
	cJSON_AddStringToObject(reply, "event", event.data);
	client_reply(client, reply, -1);
	return 0;
}
