/* The services of this host, which a sandbox reaches only where a rule lists them. */
#pragma once

#include "policy/policy.h"

bool is_localhost_name(const char *name);

/* Whether a rule names the host itself. "*" opens the internet, but not this host. */
bool policy_lists(const struct policy *policy, const char *host, uint16_t port);

/* Like explain_host(), but knows that "localhost" and its addresses lead to one place. */
struct explanation explain_connection(const struct policy *policy, const char *host, uint16_t port);
