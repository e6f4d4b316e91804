/* One settings file to rules, each checked as far as that needs no other file. */
#pragma once

#include "policy/rules.h"

/* Appends to `rules`. Fails on whatever could lose a deny. */
int settings_read(const cJSON *json, const char *source, enum scope scope, struct rules *rules);

/*
 * Reads `rule->text`, an entry of permissions.allow or .deny, and sets the kind, flags and value.
 * Fails, with a message that names no file, if the text is not a rule.
 */
int permission_read(struct rule *rule, bool deny, struct rules *pool);
