/*
 * The one glob syntax that all rules are translated to.
 *
 *   \c     the byte c                  *    any bytes but a slash
 *   ?      one character but a slash   **   any bytes; as a whole name, zero or more folders
 *   [a-z]  one character of the set    {a-z}  any number of bytes of the set; ^ negates either
 */
#pragma once

#include <stdint.h>

#include "base/memory.h"

struct byte_set {
	uint32_t words[8];
};

static inline bool byte_set_has(const struct byte_set *set, uint8_t byte)
{
	return set->words[byte / 32] >> (byte % 32) & 1;
}

static inline void byte_set_add(struct byte_set *set, uint8_t byte)
{
	set->words[byte / 32] |= 1U << (byte % 32);
}

enum token_type {
	TOKEN_BYTE,
	TOKEN_ONE,     /* one byte of the set */
	TOKEN_MANY,    /* any number of them */
	TOKEN_FOLDERS, /* nothing, or any bytes that end in a slash */
};

struct token {
	enum token_type type;
	uint8_t byte;
	struct byte_set set;
};

struct tokens {
	struct token *items;
	size_t count, capacity;
};

/* Replaces the content of `tokens`. Any text is a glob. */
void glob_tokens(const char *glob, struct tokens *tokens);
/* Sets ends[n], for n up to `length`, to whether the first n bytes of `text` match. */
void glob_match_ends(const char *glob, const char *text, size_t length, bool *ends);
bool glob_matches(const char *glob, const char *text);
/* Appends a glob for exactly these bytes. */
void glob_append_literal(struct buffer *glob, const char *bytes, size_t length);
