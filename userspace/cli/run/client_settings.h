/* The settings that Claude Code is handed: guard rails for its own tools, and paddock's hook. */
#pragma once

#include "policy/places.h"

/*
 * The client takes one --settings, so `given`, a file or JSON text or NULL, is merged in. `*out`
 * is JSON text.
 */
int client_settings_write(const char *given, const struct places *places, const char *state_file,
			  char **out);
