/* An OCI bundle, and what its engine knows of the container. */
#pragma once

#include "base/json.h"

int json_read_file(const char *path, cJSON **out);

/* Gives the text of config.json with one more createRuntime hook. The rest stays byte for byte. */
int config_add_hook(const char *config, const struct strings *command, struct buffer *out);

/* The container's id, and its name and image as far as they can be found. */
NEVER_NULL cJSON *container_describe(const char *id, const char *bundle, const cJSON *config);
