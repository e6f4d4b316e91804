/* Policies that are in the kernel. Sandboxes with equal policies share one. */
#pragma once

#include "sandbox/keeper.h"

#define POLICY_HASH_SIZE 16

struct loaded {
	struct keeper *keeper;
	struct policy *policy;
	uint32_t table; /* its index in the kernel, and its file's name */
	char hash[2 * POLICY_HASH_SIZE + 1];
	uid_t payer;     /* whose share of kernel memory it counts against */
	size_t size;     /* packed */
	bool is_adopted; /* and so perhaps from another release's compiler */
	size_t references;
	LIST_ENTRY(loaded) link;
};

/* Loads the packed policy, unless an equal one is loaded already. */
int loaded_get(struct keeper *keeper, const struct buffer *packed, uid_t payer,
	       struct loaded **out);
/* Takes over a policy that an earlier daemon loaded. */
int loaded_adopt(struct keeper *keeper, uint32_t table, uid_t payer, struct loaded **out);
/* Borrows the policy with that index. NULL if there is none. */
struct loaded *loaded_find(const struct keeper *keeper, uint32_t table);

struct loaded *loaded_hold(struct loaded *loaded);
/* Drops one reference. The last one unloads the policy, unless the daemon is stopping. */
void loaded_free(struct loaded *loaded);
DEFINE_AUTO(loaded)

/* Those that this daemon has built for one user, whether in use or spare. The caller frees the
 * array. */
const struct policy **loaded_list_known(const struct keeper *keeper, uid_t payer, size_t *count);
/* Frees the oldest spare policies, until the rest fit into so many bytes. */
void loaded_trim_spares(struct keeper *keeper, size_t room);

/* Removes what an earlier daemon loaded and no sandbox uses. */
void loaded_sweep(struct keeper *keeper);
