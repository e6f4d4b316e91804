/* A sandbox's life, from its first process to its last. */
#pragma once

#include "audit/recorder.h"
#include "mounts/view.h"
#include "sandbox/keeper.h"
#include "sandbox/network/network.h"

#define ID_DIGITS 12

/* What is fixed when a sandbox starts. It is stored, so that the next daemon can take over. */
struct charter {
	struct identity identity;
	struct surroundings surroundings;
	char *user;
	char *command;
	char *request; /* a policy request, as JSON text; approvals add to it */
	uint64_t started;
};

struct sandbox {
	struct keeper *keeper;
	char id[ID_DIGITS + 1];
	struct charter charter;
	char *cgroup_path, *temp_path;
	uint64_t cgroup;
	struct slot *slot; /* NULL once the sandbox has ended */
	sd_event_source *watch;
	struct binding *binding; /* NULL for `paddock run`, and if the record was lost */

	/* An adopted sandbox may lack these three. It then keeps the rules that it has. */
	struct space *space;
	struct loaded *loaded;
	struct network_member *member;

	struct space *far_space; /* where a binding around this one reads paths, if elsewhere */

	struct loaded *previous; /* kept for a moment, for reports that are on their way */
	bool previous_is_due;
	bool update_failed;
	bool is_starting; /* it awaits its first policy, and the log does not know it yet */
	uint64_t settings_version;
	struct view view; /* only its keys */
	LIST_HEAD(, update) updates;

	struct recorder recorder;
	uint64_t never_recorded; /* events that were lost, with no room left even to say so */
	size_t references;
	LIST_ENTRY(sandbox) link;
};

struct sandbox_plan {
	const struct caller *caller;
	struct space *space;
	const char *command, *request;
	bool audit_mode;
};

static inline bool sandbox_is_bound(const struct sandbox *sandbox)
{
	return sandbox->cgroup & BOUND_BIT;
}

/*
 * Confines the caller, which is refused everything until sandbox_start(). The kernel takes some
 * milliseconds to move a process, in which the policy can be compiled. The keeper owns the result
 * until the sandbox ends.
 */
int sandbox_create(struct keeper *keeper, const struct sandbox_plan *plan, struct sandbox **out);
int sandbox_start(struct sandbox *sandbox, struct loaded *loaded, uint64_t settings_version);
struct sandbox *sandbox_find(const struct keeper *keeper, const char *id);

/* Keeps the structure, not the sandbox, from going. */
struct sandbox *sandbox_hold(struct sandbox *sandbox);
void sandbox_release(struct sandbox *sandbox);

/* Switches to another policy in one step, or fails and leaves the old one. */
int sandbox_switch(struct sandbox *sandbox, struct loaded *loaded);
void sandbox_follow_mounts(struct sandbox *sandbox);
/* Called regularly. The second call after a switch lets go of the old policy. */
void sandbox_forget_previous(struct sandbox *sandbox);

void sandbox_end(struct sandbox *sandbox);
void sandbox_end_if_empty(struct sandbox *sandbox);
/* Forgets the sandbox and leaves it running. */
void sandbox_abandon(struct sandbox *sandbox);

/* Steps of creation that adoption takes too. */
NEVER_NULL struct sandbox *sandbox_new(struct keeper *keeper, const char *id);
int sandbox_check_room(const struct keeper *keeper, uid_t uid);
void sandbox_take_slot(struct sandbox *sandbox);
int sandbox_open_recorder(struct sandbox *sandbox, bool adopted);
int sandbox_join_network(struct sandbox *sandbox, int proc_fd, bool adopted);
int sandbox_watch(struct sandbox *sandbox);

NEVER_NULL char *spool_path(const char *id);
