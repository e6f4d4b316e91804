/* A throw-away world for policy tests: @/home, the project @/home/app, and @/managed. */
#pragma once

#include "policy/rules.h"
#include "support/unit.h"

/* Settings are written with single quotes. In all text, @ stands for the world's folder. */
struct scenario {
	const char *name;
	const char *managed, *drop_in, *flag, *local, *project, *user;
	const char *setup; /* lines of "PATH/", "PATH -> TARGET" or "PATH = TEXT" */
	const char *cwd, *home, *config_dir, *proxy, *approved;
	bool trusted;
	/*
	 * Lines of a sign, a letter and a target: "+r PATH" may be read, "-w PATH" not written.
	 * Also m (mkdir), d (device), o (the sandbox's own), s (socket), c (HOST PORT) and
	 * x (command, with ~ for recorded). "= FATE: RULE" checks a fate, "! TEXT" a warning, and
	 * "? RULE" the deciding rule of the line before.
	 */
	const char *expect;
	const char *error; /* part of the message, if the build must fail */
};

int world_enter(void **state);
int world_leave(void **state);
char *world_expand(const char *text);
void world_write(const char *path, const char *text);

/* Writes the scenario's files, and removes those that it lacks. */
void scenario_write(const struct scenario *scenario);
int scenario_build(const struct scenario *scenario, const struct policy *previous,
		   enum policy_update update, struct policy **out);
void policy_expect(const struct policy *policy, const char *expect);
/* One cmocka test for each. */
int scenarios_run(const struct scenario *scenarios, size_t count);

#define FILES(members) "{'sandbox': {'filesystem': {" members "}}}"
#define NETWORK(members) "{'sandbox': {'network': {" members "}}}"
#define DENY(rules) "{'permissions': {'deny': [" rules "]}}"
#define ALLOW(rules) "{'permissions': {'allow': [" rules "]}}"
#define APP "@/home/app"
