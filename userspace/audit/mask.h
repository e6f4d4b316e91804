/* Takes secrets out of command lines, going by their names and their shapes. */
#pragma once

#include "base/memory.h"

/* The words joined by spaces, with "***" for each secret. */
NEVER_NULL char *mask_words(char *const *words, size_t count);
/* The same for text whose words are not known. */
NEVER_NULL char *mask_text(const char *text);
