/* What the log says of policies. */
#pragma once

#include "policy/policy.h"

/* Appends the rules that are in force, as JSON arrays of a few kilobytes each. */
void rule_list_parts(const struct policy *policy, struct strings *parts);

/* Of the entries alone, so that layout and file names are not drift. "" if there are none. */
NEVER_NULL char *managed_hash(const struct managed *managed);
