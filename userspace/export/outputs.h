/* The places that the audit trail can be sent to. */
#pragma once

#include "policy/policy.h"

enum output {
	OUTPUT_OTLP,
	OUTPUT_SYSLOG,
	OUTPUT_JOURNAL,
	OUTPUT_METRICS, /* the only one that has no cursor */
	OUTPUT_COUNT,
};

extern const char *const output_names[OUTPUT_COUNT];

/* "" if the output is off. */
const char *output_address(const struct host_config *config, enum output output);
