#pragma once

#include "sandbox/keeper.h"

/* Takes over what earlier daemons left running, and removes what they left lying about. */
int adopt_sandboxes(struct keeper *keeper);
