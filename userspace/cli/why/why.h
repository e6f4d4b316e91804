/* What `paddock why` is asked, put as the kernel would put it. */
#pragma once

#include "policy/domain.h"
#include "policy/flip.h"

struct question {
	char *subject;        /* the path with links resolved, or host and port */
	struct strings names; /* every name of the file */
	uint32_t access;
	enum reason guard; /* refuses whatever the policy says */

	char *typed_name; /* of a program */
	char *arguments;
	struct domain host;
};

/* `operands` are the operation, its target and, for exec, the arguments. */
int question_read(int count, char **operands, const char *cwd, struct question *question);
void question_clear(struct question *question);

/* `context` is a question. */
struct explanation question_ask(const struct policy *policy, const void *context);
/* The settings entry that would say the opposite. Its text goes to `pool`. */
struct rule question_opposite(const struct question *question, struct explanation now,
			      struct rules *pool);
