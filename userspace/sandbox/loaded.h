/* Policies that are in the kernel. Sandboxes with equal policies share one. */
#pragma once

#include "sandbox/keeper.h"

#define POLICY_HASH_SIZE 16
/* Compiling is most of a start, so the last few policies stay, as spares, when their users end. */
#define MAX_SPARE_POLICIES 4

struct loaded {
	struct keeper *keeper;
	struct policy *policy;
	uint32_t table; /* its index in the kernel, and its file's name */
	char hash[2 * POLICY_HASH_SIZE + 1];
	uid_t payer;   /* whose share of kernel memory it counts against */
	char *request; /* of the payer, that this daemon last built it for; NULL if it is adopted */
	size_t size;   /* when packed */
	size_t references; /* 0 for a spare */
	LIST_ENTRY(loaded) link;
};

/* Loads the packed policy, unless an equal one is loaded already. */
int loaded_get(struct keeper *keeper, const struct buffer *packed, uid_t payer, const char *request,
	       struct loaded **out);
/* Takes over a policy that an earlier daemon loaded. */
int loaded_adopt(struct keeper *keeper, uint32_t table, uid_t payer, struct loaded **out);
/* Borrows the policy with that index. NULL if there is none. */
struct loaded *loaded_find(const struct keeper *keeper, uint32_t table);
/* Borrows what that request came to the last time. NULL if that is not known. */
struct loaded *loaded_for_request(const struct keeper *keeper, uid_t payer, const char *request);

struct loaded *loaded_hold(struct loaded *loaded);
/* Drops one reference. The last one makes it a spare or unloads it, unless the daemon stops. */
void loaded_free(struct loaded *loaded);
DEFINE_AUTO(loaded)

void loaded_drop_spares(struct keeper *keeper);
/* Removes what an earlier daemon loaded and no sandbox uses. */
void loaded_sweep(struct keeper *keeper);
