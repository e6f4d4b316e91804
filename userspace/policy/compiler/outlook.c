/*
 * Spots states that are denied whatever follows. Without this, each such state would go on to
 * track every other wildcard, and real policies would pass through twenty times their final size.
 */
#include "base/cleanup.h"
#include "base/text.h"

#include "policy/compiler/compile.h"

#define SLASH_LABEL ('/' << LABEL_VALUE_SHIFT | LABEL_BYTE)

struct outlook {
	uint32_t marks;     /* all that a match from here on could leave */
	uint32_t exempts;   /* what a match could exempt before this name ends */
	struct effect sure; /* holds however this name ends */
};

static bool takes_any_name(const struct nfa *nfa, uint32_t label)
{
	if ((label & LABEL_TYPE) != LABEL_MANY)
		return false;
	struct byte_set set = *(const struct byte_set *)nfa_value(&nfa->sets, label);

	byte_set_add(&set, '/');
	for (size_t i = 0; i < COUNT_OF(set.words); i++)
		if (~set.words[i])
			return false;
	return true;
}

/* Children have lower numbers than their parents. */
struct outlook *outlooks_find(const struct nfa *nfa)
{
	struct outlook *outlooks = xcalloc(interned_count(&nfa->nodes), sizeof(*outlooks));

	for (uint32_t number = 0; number < interned_count(&nfa->nodes); number++) {
		struct outlook *outlook = &outlooks[number];
		size_t count;
		const uint32_t *node = interned(&nfa->nodes, number, &count);

		for (size_t i = 1; i < count; i++) {
			uint32_t label = nfa_label(nfa, node[i]) & ~LABEL_STOPS_AT_DENIES;

			outlook->marks |= outlooks[node[i]].marks;
			outlook->exempts |= label == SLASH_LABEL ? 0 : outlooks[node[i]].exempts;
			if ((label & LABEL_TYPE) != LABEL_EFFECT)
				continue;
			const struct effect *effect = nfa_value(&nfa->effects, label);
			outlook->marks |= effect->marks;
			outlook->exempts |= effect->exempts;
			if (effect->marks & MARKS_DENYING_READ && takes_any_name(nfa, node[0]))
				outlook->sure = *effect;
		}
	}
	return outlooks;
}

void settle_if_denied(const struct outlook *outlooks, struct words *state)
{
	uint32_t marks = 0, exempts = 0, sure = 0;

	for (size_t i = 1; i < state->count; i++) {
		const struct outlook *outlook = &outlooks[state->items[i] / 2];

		marks |= outlook->marks;
		exempts |= state->items[i] % 2 ? 0 : outlook->exempts;
	}
	if (marks & ~(MARKS_DENYING_WRITE | MARK_FOLDER_ONLY | MARK_MANAGED_DENY))
		return;
	for (size_t i = 1; i < state->count; i++)
		sure |= effect_marks(&outlooks[state->items[i] / 2].sure, exempts);
	uint32_t standing = standing_after(state->items[0], sure);
	if (standing_is_closed(standing)) {
		state->items[0] = standing;
		state->count = 1;
	}
}
