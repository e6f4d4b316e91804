#pragma once

#include "base/memory.h"

/* Adds entries to the list that `keys`, which end with NULL, lead to. `text` is valid JSON or
 * blank. */
int settings_text_add(const char *name, struct buffer *text, const char *const *keys,
		      const struct strings *entries);

/* Adds a rule to permissions.allow in a settings file. Every other byte of the file stays. */
int save_allow_rule(const char *path, const char *rule);
