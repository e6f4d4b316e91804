/* A list of strings as a set, kept in byte order. Adding moves pointers, so it suits thousands. */
#pragma once

#include "base/memory.h"

bool sorted_contain(const struct strings *list, const char *text);
/* Returns false if the text was there already. */
bool sorted_add(struct strings *list, const char *text);
