/* Each sandbox's private temporary folder. */
#pragma once

#include "sandbox/keeper.h"

/* Sets `keeper->temp_root`. */
int temp_prepare(struct keeper *keeper);
int temp_create(const char *path, const struct identity *owner);
/* Finishes in the background. What is in the folder is removed with its owner's rights. */
void temp_remove(struct keeper *keeper, const char *path);
