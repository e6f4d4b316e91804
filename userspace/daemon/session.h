/* What the daemon keeps for one client. */
#pragma once

#include "control/server.h"
#include "sandbox/binding/binder.h"
#include "sandbox/live.h"

struct session {
	struct compile_wait wait; /* first, so that one leads to the other */
	struct client *client;

	struct sandbox *sandbox; /* the one that this client started */
	struct update *update;   /* the one that this client waits for */
	struct binder_wait binding_wait;
	struct feed *feed;

	struct approver *approver;
	bool awaits_question;
};

/* The client's session, which goes when the client does. */
NEVER_NULL struct session *session_of(struct client *client);

/* Starts a sandbox around the process that `pidfd` names, and replies when that is done. */
int session_start_sandbox(struct keeper *keeper, struct client *client, const cJSON *request,
			  int pidfd);
