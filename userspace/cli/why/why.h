/* What `paddock why` is asked, put as the kernel would put it. */
#pragma once

#include "mounts/mounts.h"
#include "policy/domain.h"
#include "policy/flip.h"

/* What any number of questions have in common. */
struct inquiry {
	const struct policy *policy;
	const char *cwd;
	const char *sandbox; /* that this process is in, if `policy` is the one in force there */
	struct mounts *mounts;
	/* The last folder found to mind case, as do all above it on its mount. */
	char *exact_folder;
	const struct mount *exact_mount;
};

/* Takes the policy's working directory. */
int inquiry_open(const struct policy *policy, struct inquiry *inquiry);
void inquiry_clear(struct inquiry *inquiry);
#define AUTO_INQUIRY __attribute__((cleanup(inquiry_clear))) struct inquiry

struct question {
	char *subject;        /* the path with links resolved, or host and port */
	struct strings names; /* every name of the file */
	/* Each name again, with FOLDED for the bytes whose case is ignored. Empty if there are
	 * none. */
	struct strings folded;
	uint32_t access;
	enum reason guard; /* refuses whatever the policy says */

	char *typed_name; /* of a program */
	char *arguments;
	struct domain host;
};

#define FOLDED '\x01'

/* `operands` are the operation, its target and, for exec, the arguments. */
int question_read(struct inquiry *inquiry, int count, char **operands, struct question *question);
void question_clear(struct question *question);
#define AUTO_QUESTION __attribute__((cleanup(question_clear))) struct question

/* `context` is a question. */
struct explanation question_ask(const struct policy *policy, const void *context);
/* The settings entry that would say the opposite. Its text goes to `pool`. */
struct rule question_opposite(const struct question *question, struct explanation now,
			      struct rules *pool);

/* spellings.c: fills in `folded`, given `names`. */
void find_folded_names(struct inquiry *inquiry, struct question *question);
/*
 * Appends one spelling of the file's names for each kind that the policy tells apart, as
 * question_ask() counts them. Returns false if the kernel would give up.
 */
bool list_spellings(const struct policy *policy, const struct question *question,
		    struct strings *spellings);

/* processes.c: like path_resolve(), but follows the links in /proc that a sandbox can. */
char *resolve_through_proc(const struct inquiry *inquiry, const char *path);
/* Whether the resolved path lies in /proc/PID for a process of the sandbox. */
bool describes_own_process(const struct inquiry *inquiry, const char *path);
/* The guard that closes the resolved path as part of another process, or REASON_NONE. */
enum reason process_guard(const struct inquiry *inquiry, const char *path);
