/* Input beyond any of these is refused. docs/policy.md lists them. */
#pragma once

#define MAX_FILE_BYTES (4U << 20)
#define MAX_NESTING 64
#define MAX_JSON_VALUES 400000
#define MAX_SETTINGS_FILES 256 /* drop-ins, and --settings options */
#define MAX_RULES 100000
#define MAX_RULE_BYTES 4096
#define MAX_LINKS 40 /* in one path, as in the kernel */

/* Together these keep a policy that explodes within 2 s and 256 MB. */
#define MAX_PATTERN_BYTES (16U << 20)
#define MAX_NODES 1500000
#define MAX_STATES 400000
#define MAX_STATE_WORDS (8U << 20)
#define MAX_EDGES (8U << 20)
#define MAX_STEPS 120000000
