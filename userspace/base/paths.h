/* Where paddock keeps things. None of these follows the environment. */
#pragma once

#define MANAGED_FOLDER "/etc/claude-code"
#define HOST_CONFIG_FOLDER "/etc/paddock"
#define HOST_CONFIG_FILE HOST_CONFIG_FOLDER "/paddock.json"

#define RUN_FOLDER "/run/paddock"
#define CONTROL_SOCKET RUN_FOLDER "/control.sock"

#define STATE_FOLDER "/var/lib/paddock"
#define TEMP_FOLDER STATE_FOLDER "/tmp"
/* A policy's name for the sandbox's own TEMP_FOLDER/ID, so that equal policies stay equal. */
#define OWN_TEMP_NAME TEMP_FOLDER "/self"

/* The parent of all sandboxes, as a path within cgroup2. */
#define PARENT_CGROUP "/paddock"
