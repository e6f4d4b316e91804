/*
 * The subset construction. A state is a standing and a set of positions. A position is twice a
 * node's number, plus one while a LABEL_FOLDERS node is in the middle of a name.
 */
#include "base/cleanup.h"
#include "base/text.h"
#include "policy/bounds.h"
#include "policy/compiler/compile.h"

/* A way on from the current state: any byte that `label` takes leads to `position`. */
struct move {
	uint32_t label, position;
};

struct subsets {
	const struct nfa *nfa;
	struct outlook *outlooks;
	struct interner states;
	struct words next; /* the state being put together */
	uint32_t *seen;    /* for each position, the last `round` that put it in `next` */
	uint32_t round;
	size_t steps;

	/* Of the current state. */
	ARRAY(struct move) moves;
	struct words effects;
	struct byte_set own_classes; /* those that may go elsewhere than class 0 */
};

static void add_position(struct subsets *subsets, uint32_t position)
{
	if (EXCHANGE(subsets->seen[position], subsets->round) != subsets->round)
		words_add(&subsets->next, position);
}

static void begin_state(struct subsets *subsets, uint32_t standing)
{
	subsets->round++;
	subsets->next.count = 0;
	words_add(&subsets->next, standing);
}

/* Adds the positions that take no byte to reach, and returns the state's number. */
static uint32_t finish_state(struct subsets *subsets)
{
	for (size_t i = 1; i < subsets->next.count; i++) {
		uint32_t position = subsets->next.items[i];
		size_t count;
		const uint32_t *node = interned(&subsets->nfa->nodes, position / 2, &count);

		if (position % 2)
			continue;
		subsets->steps += count + 8;
		for (size_t child = 1; child < count; child++) {
			uint32_t type = nfa_label(subsets->nfa, node[child]) & LABEL_TYPE;

			if (type == LABEL_MANY || type == LABEL_FOLDERS)
				add_position(subsets, 2 * node[child]);
		}
	}
	settle_if_denied(subsets->outlooks, &subsets->next);
	words_sort_unique(&subsets->next, 1);
	return intern(&subsets->states, subsets->next.items, subsets->next.count);
}

static void add_move(struct subsets *subsets, uint32_t label, uint32_t position)
{
	const struct nfa *nfa = subsets->nfa;
	uint32_t type = label & LABEL_TYPE;

	*PUSH(&subsets->moves) = (struct move){label, position};
	if (type == LABEL_BYTE)
		byte_set_add(&subsets->own_classes, nfa->classes[label >> LABEL_VALUE_SHIFT]);
	if (type != LABEL_ONE && type != LABEL_MANY)
		return;
	const struct byte_set *set = nfa_value(&nfa->sets, label);
	uint32_t usual = byte_set_has(set, 0) ? ~0U : 0;

	for (size_t word = 0; word < COUNT_OF(set->words); word++)
		for (uint32_t odd = set->words[word] ^ usual; odd; odd &= odd - 1, subsets->steps++)
			byte_set_add(&subsets->own_classes,
				     nfa->classes[32 * word + (size_t)__builtin_ctz(odd)]);
}

static void gather_position(struct subsets *subsets, uint32_t position)
{
	size_t count;
	const uint32_t *node = interned(&subsets->nfa->nodes, position / 2, &count);
	uint32_t type = node[0] & LABEL_TYPE;

	if (type == LABEL_MANY || type == LABEL_FOLDERS)
		add_move(subsets, node[0], position & ~1U);
	for (size_t child = 1; child < count && position % 2 == 0; child++) {
		uint32_t label = nfa_label(subsets->nfa, node[child]);

		/* A wildcard that has yet to begin is not on its way down. */
		label = (label & ~LABEL_STOPS_AT_DENIES) | (node[0] & LABEL_STOPS_AT_DENIES);
		type = label & LABEL_TYPE;
		if (type == LABEL_EFFECT)
			words_add(&subsets->effects, label);
		else if (type == LABEL_BYTE || type == LABEL_ONE)
			add_move(subsets, label, 2 * node[child]);
	}
}

static uint32_t current_marks(const struct subsets *subsets)
{
	const struct interner *effects = &subsets->nfa->effects;
	uint32_t exemptions = 0, marks = 0;

	FOR_EACH(label, &subsets->effects)
		exemptions |= ((const struct effect *)nfa_value(effects, *label))->exempts;
	FOR_EACH(label, &subsets->effects)
		marks |= effect_marks(nfa_value(effects, *label), exemptions);
	return marks;
}

static uint32_t follow(struct subsets *subsets, uint32_t standing, uint32_t marks, uint8_t byte)
{
	bool denied = byte == '/' && marks & MARKS_DENYING_READ;

	begin_state(subsets, byte == '/' ? standing_after(standing, marks) : standing);
	subsets->steps += subsets->moves.count;
	FOR_EACH(move, &subsets->moves) {
		uint32_t type = move->label & LABEL_TYPE;

		if (denied && move->label & LABEL_STOPS_AT_DENIES)
			continue;
		if (type == LABEL_FOLDERS)
			add_position(subsets, move->position + (byte != '/'));
		else if (type == LABEL_BYTE
				 ? move->label >> LABEL_VALUE_SHIFT == byte
				 : byte_set_has(nfa_value(&subsets->nfa->sets, move->label), byte))
			add_position(subsets, move->position);
	}
	return finish_state(subsets);
}

static void expand(struct subsets *subsets, uint32_t state, struct dfa *dfa)
{
	const struct nfa *nfa = subsets->nfa;
	size_t count;
	const uint32_t *words = interned(&subsets->states, state, &count);
	uint32_t standing = words[0];

	subsets->moves.count = subsets->effects.count = 0;
	subsets->own_classes = (struct byte_set){0};
	byte_set_add(&subsets->own_classes, nfa->classes['/']);
	for (size_t i = 1; i < count; i++)
		gather_position(subsets, words[i]);

	uint32_t marks = current_marks(subsets), usual = follow(subsets, standing, marks, 0);
	words_add(&dfa->verdicts, standing_verdict(standing, marks));
	words_add(&dfa->edges, EDGE(0, usual));
	for (uint32_t class = 1; class < nfa->class_count; class ++) {
		if (!byte_set_has(&subsets->own_classes, (uint8_t) class) ||
		    subsets->steps > MAX_STEPS)
			continue;
		uint32_t target = follow(subsets, standing, marks, nfa->samples[class]);
		if (target != usual)
			words_add(&dfa->edges, EDGE(class, target));
	}
	words_add(&dfa->first_edge, (uint32_t)dfa->edges.count);
}

/*
 * A node that is in half of the states doubles their number. One that is in all of them, or in
 * few, does not.
 */
static uint32_t costliest_rule(const struct subsets *subsets, uint32_t suspects)
{
	const struct words *rules = &subsets->nfa->rules;
	uint32_t states = interned_count(&subsets->states), worst = 0;
	AUTO_FREE uint32_t *uses = xcalloc(rules->count, sizeof(uint32_t));

	for (uint32_t state = 0; state < states; state++) {
		size_t count;
		const uint32_t *words = interned(&subsets->states, state, &count);

		for (size_t i = 1; i < count; i++)
			uses[words[i] / 2] += words[i] % 2 == 0;
	}
	AUTO_FREE uint64_t *costs = xcalloc(suspects, sizeof(uint64_t));
	for (size_t node = 0; node < rules->count; node++) {
		uint32_t rule = rules->items[node];

		if (rule >= suspects)
			continue;
		costs[rule] += (uint64_t)uses[node] * (states - uses[node]);
		if (costs[rule] > costs[worst])
			worst = rule;
	}
	return worst;
}

static bool is_too_large(const struct subsets *subsets, const struct dfa *dfa)
{
	size_t states = interned_count(&subsets->states);

	return states > MAX_STATES || subsets->steps > MAX_STEPS || dfa->edges.count > MAX_EDGES ||
	       subsets->states.words.count > MAX_STATE_WORDS ||
	       states * (subsets->nfa->class_count + 1) > TABLE_MAX_CELLS - TABLE_HEADER_CELLS;
}

int dfa_build(const struct nfa *nfa, struct dfa *dfa, struct compilation *job)
{
	struct subsets subsets = {.nfa = nfa, .outlooks = outlooks_find(nfa)};
	int err = 0;

	subsets.seen = xcalloc(2 * nfa->rules.count, sizeof(uint32_t));
	for (size_t input = 0; input < AUTOMATON_INPUTS; input++) {
		begin_state(&subsets, 0);
		add_position(&subsets, 2 * nfa->starts[input]);
		dfa->starts[input] = finish_state(&subsets);
	}
	words_add(&dfa->first_edge, 0);
	for (uint32_t state = 0; !err && state < interned_count(&subsets.states); state++) {
		expand(&subsets, state, dfa);
		if (is_too_large(&subsets, dfa)) {
			job->culprit = costliest_rule(&subsets, job->suspects);
			err = -E2BIG;
		}
	}
	interner_clear(&subsets.states);
	words_clear(&subsets.next);
	words_clear(&subsets.effects);
	free(subsets.moves.items);
	free(subsets.seen);
	free(subsets.outlooks);
	return err;
}

void dfa_clear(struct dfa *dfa)
{
	words_clear(&dfa->verdicts);
	words_clear(&dfa->edges);
	words_clear(&dfa->first_edge);
}
