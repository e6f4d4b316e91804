#pragma once

#include "base/json.h"

/* Adds a path to a binding's terms, made absolute with no link resolved, so that links can move. */
void add_absolute_path(cJSON *terms, const char *key, const char *path);
/* Sends one request to the daemon. `fd` may be -1, and `reply` NULL. */
int ask_daemon_once(const cJSON *request, int fd, cJSON **reply);
/* Returns the process's folder in /proc, and its cgroup. */
int open_process_folder(const char *pid, char **cgroup);
