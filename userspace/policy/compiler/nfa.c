#include "base/cleanup.h"
#include "base/text.h"
#include "policy/bounds.h"
#include "policy/compiler/compile.h"

/* The roots come first and are nobody's children, so 0 ends a list. */
struct trie_node {
	uint32_t label, child, sibling, rule;
};

struct trie {
	struct trie_node *items;
	size_t count, capacity;
	size_t steps;
};

static uint32_t child_for(struct trie *trie, uint32_t parent, uint32_t label, uint32_t rule)
{
	uint32_t first = trie->items[parent].child;

	for (uint32_t child = first; child; child = trie->items[child].sibling, trie->steps++)
		if (trie->items[child].label == label)
			return child;
	*PUSH(trie) = (struct trie_node){.label = label, .sibling = first, .rule = rule};
	return trie->items[parent].child = (uint32_t)trie->count - 1;
}

static uint32_t effect_label(struct nfa *nfa, struct effect effect)
{
	const uint32_t words[] = {effect.marks, effect.exempt_by, effect.exempts};

	return intern(&nfa->effects, words, COUNT_OF(words)) << LABEL_VALUE_SHIFT | LABEL_EFFECT;
}

static uint32_t token_label(struct nfa *nfa, const struct token *token)
{
	uint32_t value = token->byte;

	if (token->type == TOKEN_ONE || token->type == TOKEN_MANY)
		value = intern(&nfa->sets, token->set.words, COUNT_OF(token->set.words));
	return value << LABEL_VALUE_SHIFT | token->type;
}

static void insert(struct trie *trie, struct nfa *nfa, const struct pattern *pattern,
		   const struct tokens *tail)
{
	uint32_t pin = effect_label(nfa, (struct effect){.marks = MARK_FOLDER_ONLY});
	uint32_t stops = pattern_stops_at_denies(pattern) ? LABEL_STOPS_AT_DENIES : 0;
	uint32_t node = pattern->input, rule = pattern->rule;

	for (const char *at = pattern->prefix;; at++) {
		if (pattern_pins_ancestors(pattern) && (*at == '/' || (!*at && tail->count)))
			child_for(trie, node, pin, rule);
		if (!*at)
			break;
		node = child_for(trie, node, (uint32_t)(uint8_t)*at << LABEL_VALUE_SHIFT, rule);
	}
	FOR_EACH(token, tail)
		node = child_for(trie, node, token_label(nfa, token) | stops, rule);
	child_for(trie, node, effect_label(nfa, pattern->effect), rule);
}

/* Children come after their parents, so going backwards meets them first. */
static void share_endings(const struct trie *trie, struct nfa *nfa)
{
	AUTO_FREE uint32_t *shared = xcalloc(trie->count, sizeof(uint32_t));
	AUTO_WORDS words = {0};

	for (size_t i = trie->count; i-- > 0;) {
		const struct trie_node *node = &trie->items[i];

		words.count = 0;
		words_add(&words, node->label);
		for (uint32_t child = node->child; child; child = trie->items[child].sibling)
			words_add(&words, shared[child]);
		words_sort_unique(&words, 1);
		shared[i] = intern(&nfa->nodes, words.items, words.count);
		if (shared[i] == nfa->rules.count)
			words_add(&nfa->rules, node->rule);
	}
	memcpy(nfa->starts, shared, sizeof(nfa->starts));
}

/* Bytes of `alone` get a class each. Any other class is split along the edge of `set`. */
static void split_classes(struct nfa *nfa, const struct byte_set *alone, const struct byte_set *set)
{
	uint32_t renamed[256][2] = {0};

	nfa->class_count = 0;
	for (unsigned byte = 0; byte < 256; byte++) {
		uint32_t own = 0;
		uint32_t *name = byte_set_has(alone, byte)
					 ? &own
					 : &renamed[nfa->classes[byte]][byte_set_has(set, byte)];

		if (!*name) {
			nfa->samples[nfa->class_count] = (uint8_t)byte;
			*name = ++nfa->class_count;
		}
		nfa->classes[byte] = (uint8_t)(*name - 1);
	}
}

static void find_classes(const struct trie *trie, struct nfa *nfa)
{
	struct byte_set alone = {0};

	byte_set_add(&alone, '/');
	for (size_t i = AUTOMATON_INPUTS; i < trie->count; i++)
		if ((trie->items[i].label & LABEL_TYPE) == LABEL_BYTE)
			byte_set_add(&alone, (uint8_t)(trie->items[i].label >> LABEL_VALUE_SHIFT));
	split_classes(nfa, &alone, &alone);
	for (uint32_t set = 0; set < interned_count(&nfa->sets); set++)
		split_classes(nfa, &alone, nfa_value(&nfa->sets, set << LABEL_VALUE_SHIFT));
}

int nfa_build(const struct patterns *patterns, struct nfa *nfa, uint32_t *culprit)
{
	struct trie trie = {0};
	struct tokens tail = {0};
	int err = 0;

	for (size_t i = 0; i < AUTOMATON_INPUTS; i++)
		PUSH(&trie)->label = LABEL_BYTE;
	FOR_EACH(pattern, patterns) {
		if (pattern->input >= AUTOMATON_INPUTS)
			continue;
		glob_tokens(pattern->tail, &tail);
		insert(&trie, nfa, pattern, &tail);
		if (trie.count > MAX_NODES ||
		    trie.steps + 256 * (size_t)interned_count(&nfa->sets) > MAX_STEPS) {
			*culprit = pattern->rule;
			err = -E2BIG;
			break;
		}
	}
	if (!err) {
		share_endings(&trie, nfa);
		find_classes(&trie, nfa);
	}
	free(tail.items);
	free(trie.items);
	return err;
}

void nfa_clear(struct nfa *nfa)
{
	interner_clear(&nfa->nodes);
	interner_clear(&nfa->sets);
	interner_clear(&nfa->effects);
	words_clear(&nfa->rules);
}
