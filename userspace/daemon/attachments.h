/* Root's requests about cgroups that something else made. The context is a struct daemon. */
#pragma once

#include "control/server.h"

/* `fd` may be the /proc folder of a process in whose namespaces paths and hosts are meant. */
int handle_attach(void *context, struct client *client, const cJSON *request, int fd);
int handle_detach(void *context, struct client *client, const cJSON *request, int fd);
int handle_apply(void *context, struct client *client, const cJSON *request, int fd);
