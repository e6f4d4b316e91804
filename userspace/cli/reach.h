#pragma once

/* Returns a socket to a daemon that has answered. Root starts one if none is running. */
int daemon_reach(void);
