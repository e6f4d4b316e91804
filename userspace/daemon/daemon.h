/* The host agent. */
#pragma once

#include <stdbool.h>

#include "base/list.h"

struct daemon {
	struct keeper *keeper;
	struct server *server;
	struct exporters *exporters;
	LIST_HEAD(, feed) feeds;
	bool on_demand;
};

/*
 * Serves until SIGTERM or SIGINT. A daemon that was started on demand closes stderr once it is
 * ready, ends when it is no longer needed, and gives way to any other.
 */
int daemon_serve(bool on_demand);
