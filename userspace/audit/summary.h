/* What a run was refused and why, in a few lines. */
#pragma once

#include <stdio.h>

#include "base/cleanup.h"
#include "base/json.h"

struct summary;

NEVER_NULL struct summary *summary_new(void);
void summary_free(struct summary *summary);
DEFINE_AUTO(summary)

void summary_add(struct summary *summary, const cJSON *event);
/* Prints nothing if there is nothing to tell. Paths in `home`, which may be NULL, get a "~". */
void summary_print(struct summary *summary, const char *home, FILE *out);
