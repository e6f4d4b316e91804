/* The keys of a settings file that paddock knows. policy-schema/ lists the same. */
#pragma once

#include "policy/rules.h"

enum shape {
	SHAPE_SECTION,
	SHAPE_SWITCH,
	SHAPE_LIST,
	SHAPE_PERMISSIONS,
	SHAPE_CREDENTIALS,
	SHAPE_MUTES,
	SHAPE_PORT,
	SHAPE_ENVIRONMENT,
	SHAPE_UNUSED, /* any value; `note` says why it has no effect */
};

struct key {
	const char *section; /* "" or, for instance, "sandbox.network." */
	const char *name;
	enum shape shape;
	enum kind kind;
	const char *note;
};

extern const struct key settings_keys[];
extern const size_t settings_key_count;

const struct key *key_find(const char *section, const char *name);
/* The key that an unknown one was probably meant to be: misspelt, or in the wrong section. */
const struct key *key_resembling(const char *section, const char *name);
/* Whether `written` is `name` but for case, separators and a slip or two. */
bool is_near_miss(const char *written, const char *name);
