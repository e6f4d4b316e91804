#pragma once

#include "base/json.h"

/* An array of the sandboxes that the caller may see, oldest first. */
int list_sandboxes(int daemon, cJSON **out);
