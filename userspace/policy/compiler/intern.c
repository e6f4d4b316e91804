#include "policy/compiler/intern.h"

#include <string.h>

#include "base/cleanup.h"

static int compare_words(const void *a, const void *b)
{
	uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;

	return (left > right) - (left < right);
}

/* Most lists are short and nearly in order, and there qsort() took a fifth of a compilation. */
static void sort_words(uint32_t *words, size_t count)
{
	if (count > 32) {
		qsort(words, count, sizeof(uint32_t), compare_words);
		return;
	}
	for (size_t i = 1; i < count; i++)
		for (size_t j = i; j > 0 && words[j - 1] > words[j]; j--)
			words[j] = EXCHANGE(words[j - 1], words[j]);
}

void words_sort_unique(struct words *words, size_t first)
{
	if (words->count < first + 2)
		return;
	size_t kept = first + 1;

	sort_words(words->items + first, words->count - first);
	for (size_t i = kept; i < words->count; i++)
		if (words->items[i] != words->items[kept - 1])
			words->items[kept++] = words->items[i];
	words->count = kept;
}

void words_clear(struct words *words)
{
	free(words->items);
	*words = (struct words){0};
}

static uint32_t hash_words(const uint32_t *words, size_t count)
{
	uint64_t hash = count;

	for (size_t i = 0; i < count; i++)
		hash = ((hash ^ hash >> 29) + words[i]) * 0x9e3779b97f4a7c15ULL;
	return (uint32_t)(hash >> 32);
}

static void grow(struct interner *interner)
{
	free(interner->slots);
	interner->slot_count = interner->slot_count ? 4 * interner->slot_count : 64;
	interner->slots = xcalloc(interner->slot_count, sizeof(uint32_t));
	for (uint32_t number = 0; number < interned_count(interner); number++) {
		size_t slot = interner->hashes.items[number];

		while (interner->slots[slot &= interner->slot_count - 1])
			slot++;
		interner->slots[slot] = number + 1;
	}
}

uint32_t intern(struct interner *interner, const uint32_t *words, size_t count)
{
	uint32_t hash = hash_words(words, count);
	size_t slot = hash;

	if (2 * interner->ends.count >= interner->slot_count)
		grow(interner);
	for (; interner->slots[slot &= interner->slot_count - 1]; slot++) {
		uint32_t number = interner->slots[slot] - 1;
		size_t known_count;

		if (interner->hashes.items[number] != hash)
			continue;
		const uint32_t *known = interned(interner, number, &known_count);
		if (known_count == count && memcmp(known, words, count * sizeof(uint32_t)) == 0)
			return number;
	}
	for (size_t i = 0; i < count; i++)
		words_add(&interner->words, words[i]);
	words_add(&interner->ends, (uint32_t)interner->words.count);
	words_add(&interner->hashes, hash);
	interner->slots[slot] = interned_count(interner);
	return interned_count(interner) - 1;
}

void interner_clear(struct interner *interner)
{
	words_clear(&interner->words);
	words_clear(&interner->ends);
	words_clear(&interner->hashes);
	free(interner->slots);
	*interner = (struct interner){0};
}
