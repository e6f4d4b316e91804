/* Which grants of a repository the user has accepted, for each working directory. */
#pragma once

#include "policy/rules.h"

/* Below the passwd home, so that no variable moves it. */
#define USER_STATE_FOLDER ".local/state/paddock"

/* False if the repository has no grant that is not accepted. Compiles nothing. */
bool trust_may_be_needed(const struct policy_request *request);
/* Sets RULE_ACCEPTED on the rules that the record for `cwd` lists. */
int trust_mark_accepted(const char *home, const char *cwd, struct rules *rules);
/* Replaces the record with every rule of the policy that has RULE_WIDENS. */
int trust_accept(const char *home, const struct policy *policy);
/* Fails with -ENOENT if there was no record. */
int trust_revoke(const char *home, const char *cwd);
