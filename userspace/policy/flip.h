/* Finds the smallest change of settings that flips a verdict, by building each candidate. */
#pragma once

#include "policy/rules.h"

struct flip_question {
	struct explanation (*ask)(const struct policy *policy, const void *context);
	const void *context;
	/* An entry that says the opposite of the present verdict: kind, flags, key, text, value. */
	struct rule opposite;
};

/* `policy` was built from `inputs`. Appends the steps, all of which are needed, or none. */
void flip_find(const struct policy_inputs *inputs, const struct policy *policy,
	       const struct flip_question *question, struct strings *steps);
