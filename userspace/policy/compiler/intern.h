/* Gives equal lists of words the same number, counting from 0. */
#pragma once

#include <stdint.h>

#include "base/memory.h"

struct words {
	uint32_t *items;
	size_t count, capacity;
};

static inline void words_add(struct words *words, uint32_t word)
{
	if (words->count == words->capacity)
		*PUSH(words) = word;
	else
		words->items[words->count++] = word;
}

/* Sorts the words from index `first` on, and keeps one of each. */
void words_sort_unique(struct words *words, size_t first);
void words_clear(struct words *words);
#define AUTO_WORDS __attribute__((cleanup(words_clear))) struct words

struct interner {
	struct words words; /* all lists, end to end */
	struct words ends, hashes;
	uint32_t *slots; /* a list's number plus one */
	size_t slot_count;
};

uint32_t intern(struct interner *interner, const uint32_t *words, size_t count);
void interner_clear(struct interner *interner);
#define AUTO_INTERNER __attribute__((cleanup(interner_clear))) struct interner

static inline uint32_t interned_count(const struct interner *interner)
{
	return (uint32_t)interner->ends.count;
}

/* Valid until the next intern(). */
static inline const uint32_t *interned(const struct interner *interner, uint32_t number,
				       size_t *count)
{
	uint32_t start = number ? interner->ends.items[number - 1] : 0;

	*count = interner->ends.items[number] - start;
	return interner->words.items + start;
}
