/* What `paddock run` does when its command is Claude Code. */
#pragma once

#include "policy/policy.h"

#define SETTINGS_OPTION "--settings="

struct agent {
	struct strings words; /* the command to run in its place, with a NULL after the last */
	char *settings;       /* for the client, if they go into a file */
	char *state_file;     /* ~/.claude.json */
	uint64_t state_stamp;
	cJSON *servers; /* the MCP servers that it listed when it was last read */
};

/* Reads the value of --profile. */
int profile_read(const char *name, bool *has_client);

/* The file that the command would run, or NULL. */
char *command_locate(const char *name);
/* By the name that was typed, or by where npm and the native installer put the program. */
bool command_is_client(const char *name, const char *program);

/* Adds what the client's own options ask for to the request, and works out what it is handed. */
int client_prepare(char **command, struct policy_request *request, struct agent *client);
/* From outside, once the sandbox has its temporary folder. */
int client_hand_over(const struct agent *client, const char *temp);
/* In the confined child. Returns the command to run, or NULL. */
char **client_finish(struct agent *client);
/* Whether the MCP servers in the client's state file have changed since the last call. */
bool client_servers_changed(struct agent *client);
void client_clear(struct agent *client);
