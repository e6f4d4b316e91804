/* A sandbox's charter on disk. */
#pragma once

#include "sandbox/sandbox.h"

int record_save(const struct sandbox *sandbox);
int record_load(struct sandbox *sandbox);
void record_remove(const struct sandbox *sandbox);

void charter_clear(struct charter *charter);
