#pragma once

/* Adds a rule to permissions.allow in a settings file. Every other byte of the file stays. */
int save_allow_rule(const char *path, const char *rule);
