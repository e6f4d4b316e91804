/* Talks to the daemon as a client of one's own would, without the care that `run` takes. */
#pragma once

#include <sys/types.h>

#include "base/json.h"

/* A child that waits. SIGUSR1 makes it exit with the errno of opening `path`, or 0. */
pid_t waiting_child(const char *path);
/* Sends it SIGUSR1 and gives its exit status. */
int child_result(pid_t child);

/* A request to confine a process under the settings, with the current folder as its project. */
cJSON *start_request(const char *settings);
/* Sends the request for that process, and does not wait for the reply. */
int send_start(int daemon, const cJSON *request, pid_t pid);
