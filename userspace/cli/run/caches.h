/* Package caches for one project's sandboxes, so that none can poison what runs outside. */
#pragma once

#include "policy/policy.h"

/* Makes the folder and points package managers at it. If it cannot be made, they do without. */
void caches_redirect(const struct policy_request *request);
