/* A kernel report put into words, with the rule behind it. */
#pragma once

#include "mounts/mounts.h"
#include "policy/policy.h"
#include "records.h"

enum ocsf_class {
	OCSF_BASE = 0,
	OCSF_FILE = 1001,
	OCSF_PROCESS = 1007,
	OCSF_NETWORK = 4001,
	OCSF_DNS = 4003,
};

#define ACTIVITY_OTHER 99

struct operation_info {
	const char *name; /* for programs and people */
	enum ocsf_class class;
	int activity;
};

struct violation {
	const struct report *report;
	const struct operation_info *operation;
	struct explanation why;
	char *target;  /* a path, "host:port", a name or a description; never NULL */
	char *host;    /* the name that was asked for, or NULL */
	char *program; /* the acting program's path, or NULL */
	char *command; /* for an exec, the command line with secrets masked, or NULL */
};

struct violation_context {
	const struct mounts *mounts;
	const struct policy *policy; /* the one that the report names; NULL if it is gone */
	const char *temp_folder;
	const struct mounts *far_mounts; /* where an outer binding reads paths, or NULL */
};

/*
 * `text` is what follows a report in the ring. Returns false if there is nothing to record, as
 * for a command that only shares its program with a rule.
 */
bool violation_describe(const struct violation_context *context, const struct report *report,
			const char *text, struct violation *out);
void violation_clear(struct violation *violation);
#define AUTO_VIOLATION __attribute__((cleanup(violation_clear))) struct violation

/* A report's address as text. IPv4 is not left v4-mapped. */
NEVER_NULL char *address_text(const uint8_t address[16]);
