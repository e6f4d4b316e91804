/* The policy that `run` would get here, built in this process, for the commands that show it. */
#pragma once

#include "policy/rules.h"

#define EXIT_UNUSABLE 2

struct preview {
	struct managed *managed;
	struct host_config host;
	struct policy_inputs inputs;
	struct policy *policy;
};

/* `request` must outlive the preview. */
int preview_build(const struct policy_request *request, struct preview *preview);
void preview_clear(struct preview *preview);
#define AUTO_PREVIEW __attribute__((cleanup(preview_clear))) struct preview

/*
 * Reads --settings, --help and one more option, `flag`, up to the first operand, and fills in the
 * request. Returns -1 to go on, or else the exit status.
 */
int preview_options(int argc, char **argv, const char *usage, const char *flag, bool *flagged,
		    struct policy_request *request);

struct preview_flag {
	const char *name;
	bool *given;
};

/* The same with two flags. */
int preview_flags(int argc, char **argv, const char *usage, struct preview_flag first,
		  struct preview_flag second, struct policy_request *request);

/* Says last_error() and returns EXIT_UNUSABLE. */
int preview_failed(void);

/* Prints to stdout, with foreign bytes escaped, and ends the line. */
PRINTF_LIKE(1) void print_line(const char *format, ...);
/* With "~" for the home folder. */
char *shorten_home(const char *path);
