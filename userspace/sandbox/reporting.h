/* Turns what happens in a sandbox into its events. */
#pragma once

#include "sandbox/sandbox.h"

/* `text` is what follows a report in the ring. */
void sandbox_report(struct sandbox *sandbox, const struct report *report, const char *text);
/* For the log, and for the summary that the user sees. */
void sandbox_notice(struct sandbox *sandbox, const char *operation, const char *message);

void sandbox_report_start(struct sandbox *sandbox);
void sandbox_report_end(struct sandbox *sandbox);
/* After a switch. The user hears of it only if verdicts have changed. */
void sandbox_report_policy(struct sandbox *sandbox, bool verdicts_changed);
void sandbox_report_approval(struct sandbox *sandbox, const char *domain);

/* To be called each second. */
void sandbox_tick_events(struct sandbox *sandbox);
/* Writes out folded repeats and losses now. */
void sandbox_settle_events(struct sandbox *sandbox);
