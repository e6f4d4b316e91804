#pragma once

#include "policy/policy.h"

/*
 * On a terminal, shows the repository's grants that await trust, if any, and asks. Fails only if a
 * yes could not be saved. Call it with the rights of the user whose sandbox it is.
 */
int trust_ask(const struct policy_request *request);
