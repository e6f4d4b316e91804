/* The parts of `paddock check`. */
#pragma once

#include "cli/local_policy.h"

/* For each rule, the paths that it comes to once anchors and links are resolved. */
struct coverage {
	struct strings *items;
	size_t count;
};

extern const char *const fate_names[FATE_COUNT];

void check_print_summary(const struct policy *policy, const struct coverage *coverage);
void check_print_rules(const struct policy *policy, const struct coverage *coverage);

/* Prints `label`, then the items with commas, wrapped to a column of their own. 0 shows all. */
void print_wrapped(const char *label, const struct strings *items, size_t most);
/* With "." for the working directory and "~" for the home folder. */
char *shorten_path(const struct policy *policy, const char *path);
