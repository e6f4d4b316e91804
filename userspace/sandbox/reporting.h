/* Turns what happens in a sandbox into its events. */
#pragma once

#include "sandbox/sandbox.h"

/* `text` is what follows a report in the ring. */
void sandbox_report(struct sandbox *sandbox, const struct report *report, const char *text);
void sandbox_notice(struct sandbox *sandbox, const char *operation, const char *message);
/* Records how many events were lost since the last call, if any. */
void sandbox_report_losses(struct sandbox *sandbox);
