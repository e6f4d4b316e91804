/* The two grammars for paths: that of sandbox.filesystem, and that of Read() and Edit(). */
#pragma once

#include "policy/rules.h"

enum anchor {
	ANCHOR_ROOT,
	ANCHOR_HOME,
	ANCHOR_SCOPE, /* a folder that depends on the file which holds the rule */
	ANCHOR_CWD,
};

/* A path as a pattern has it. */
struct spelling {
	struct buffer prefix, tail;
};

void spelling_clear(struct spelling *spelling);
#define AUTO_SPELLING __attribute__((cleanup(spelling_clear))) struct spelling

/* Fails, with a message that names no file, if `path` cannot be what the rule needs. */
int spelling_check(const struct rule *rule, const char *path);
/* Where the rule's value starts from. Sets `rest` to the part after that. */
enum anchor spelling_anchor(const struct rule *rule, const char **rest);
/* Puts `rest` below the folder `base`. With `plain_sets`, brackets stand for themselves. */
void spelling_read(const struct rule *rule, const char *base, const char *rest, bool plain_sets,
		   struct spelling *out);
/* What its author probably did not mean, or NULL. */
char *spelling_mistake(const struct rule *rule, const char *base);
