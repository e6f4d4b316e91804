/* Changes to the policies of running sandboxes. */
#pragma once

#include "sandbox/compiler.h"
#include "sandbox/sandbox.h"

struct update;

/* Hears how an update went. On failure last_error() has the reason, and the old policy holds. */
typedef void update_listener(void *context, int err);

/* Builds the sandbox's policy again. `listener` may be NULL, and is never called from here. */
int live_update(struct sandbox *sandbox, enum policy_update how, update_listener *listener,
		void *context, struct update **out);
/* Drops an update that has not finished, without calling its listener. */
void update_cancel(struct update *update);
/* Fails every update of a sandbox that is going. */
void live_cancel(struct sandbox *sandbox);

void live_approve(struct sandbox *sandbox, const char *domain);

/* Called regularly. Brings edits of the administrator's files to every sandbox. */
void live_follow_settings(struct keeper *keeper);
