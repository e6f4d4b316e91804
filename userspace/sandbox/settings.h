/* The files that the administrator controls: managed settings and the host configuration. */
#pragma once

#include "policy/policy.h"

struct settings {
	/* The last that were usable. `managed` is NULL if there never were any. */
	struct managed *managed;
	struct host_config host;
	uint64_t version; /* rises with each usable edit */
	char *error;      /* why the files are unusable now, or NULL */
	uint64_t stamp;   /* of the files when they were last read */
};

uint64_t settings_stamp(void);
/* Reads the files if they have changed. Fails for as long as they are unusable. */
int settings_refresh(struct settings *settings);
void settings_clear(struct settings *settings);
