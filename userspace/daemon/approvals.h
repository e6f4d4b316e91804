/* The requests behind `paddock approve`. No process in a sandbox gets as far as making one. */
#pragma once

#include "control/server.h"

/* Makes the client an approver. Replies once there is a question, or at once without "wait". */
int handle_question(void *context, struct client *client, const cJSON *request, int fd);
/* Replies with the number of sandboxes in which the answer is still "pending". */
int handle_answer(void *context, struct client *client, const cJSON *request, int fd);
