/* Asking a user about unlisted domains. Callers make sure that the user is outside any sandbox. */
#pragma once

#include "sandbox/network/network.h"

struct question {
	const char *sandbox, *domain;
	struct actor actor;
};

/*
 * While an approver exists, its user's look-ups of unlisted names wait. `wake` says that another
 * one does, and must not free the approver.
 */
struct approver;
struct approver *approver_new(struct network *network, uid_t uid, void (*wake)(void *owner),
			      void *owner);
void approver_free(struct approver *approver);
/* The oldest question that has no answer. Its strings last until the loop runs again. */
bool approver_next(const struct approver *approver, struct question *question);

struct approval {
	uid_t uid;
	const char *sandbox; /* NULL for all of the user's; root may name anyone's */
	const char *domain;
	bool allowed;
};

/*
 * Returns the number of sandboxes in which the domain is not yet in effect, or an error. It can be
 * repeated until that is 0.
 */
int network_answer(struct network *network, const struct approval *approval);
