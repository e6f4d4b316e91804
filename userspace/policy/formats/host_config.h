/* The options of the host configuration. policy-schema/ lists the same. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "policy/policy.h"

#define DEFAULT_LOG_MEGABYTES_PER_SANDBOX 32

/* As a maximum, marks a char[HOST_TEXT_SIZE]. */
#define OPTION_IS_TEXT UINT32_MAX

struct host_option {
	const char *name;
	size_t offset;    /* in struct host_config */
	uint32_t maximum; /* of a uint32_t that starts at 1; 0 for a bool */
};

extern const struct host_option host_options[];
extern const size_t host_option_count;

/* Fills in `lists`, which must be empty, from the whole configuration. */
int host_lists_parse(const char *path, const cJSON *config, struct host_lists *lists);
