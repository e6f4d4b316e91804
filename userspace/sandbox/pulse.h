/* What the audit trail does by the clock: heartbeats, folded repeats, losses and gauges. */
#pragma once

#include "sandbox/keeper.h"

/* Records that the daemon has started. */
int pulse_start(struct keeper *keeper, struct pulse **out);
/* Records that it stops. */
void pulse_free(struct pulse *pulse);
