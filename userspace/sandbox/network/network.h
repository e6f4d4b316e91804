/* A sandbox's network: its resolver and the addresses that it has been granted. */
#pragma once

#include <systemd/sd-event.h>

#include "enforcer.h"
#include "policy/policy.h"
#include "records.h"

/* The part that all sandboxes share. */
struct network;

int network_start(sd_event *loop, struct enforcer *enforcer, struct network **out);
/* Leaves whatever running sandboxes need in the kernel. */
void network_free(struct network *network);
DEFINE_AUTO(network)

struct network_member;

struct member_setup {
	const char *id; /* outlives the member */
	uid_t uid;
	struct slot *slot; /* with `cgroup` and `flags` set; `netns` and the port are set here */
	int netns_fd;      /* borrowed; -1 if an adopted sandbox's namespace cannot be found */
	int root_fd;       /* likewise: the sandbox's root folder, for its hosts file */
	bool is_container; /* its own resolv.conf names the servers to ask */
	bool adopted;      /* an earlier daemon set it up, and its grants are in the kernel */

	void *owner;
	/* Records a refusal that userspace made. `host` is the name that was asked for. */
	void (*report)(void *owner, const struct report *report, const char *host);
	/* Adds a domain to the sandbox's policy. network_prepare() follows if that succeeds. */
	void (*approve)(void *owner, const char *domain);
};

int network_join(struct network *network, const struct member_setup *setup,
		 struct network_member **out);

/*
 * A policy takes effect in three steps. network_prepare() writes the grants that hold under
 * `table`, the caller switches the slot to it, and network_commit() removes all others. The
 * policy outlives the next commit.
 */
int network_prepare(struct network_member *member, const struct policy *policy, uint32_t table);
void network_commit(struct network_member *member);

/* Sees each of the member's network reports, to reset a connection that was cut off. */
void network_react(struct network_member *member, const struct report *report);

/* With `ended`, removes the member's grants. Without, they stay for the next daemon. */
void network_leave(struct network_member *member, bool ended);
