/*
 * Partition refinement. Each round looks only at states with a successor that changed block, and
 * the largest part of a block keeps its number, so a state changes block at most log n times.
 */
#include "base/cleanup.h"
#include "base/text.h"
#include "policy/compiler/compile.h"

struct block {
	uint32_t first, end; /* in `order` */
	uint32_t suspects;   /* so many at the front may differ from the rest */
};

struct partition {
	const struct dfa *dfa;
	uint32_t *order, *place, *block_of, *signature; /* each has a word for every state */
	uint32_t *sources, *first_source;               /* the edges, reversed */
	ARRAY(struct block) blocks;
	struct words touched; /* blocks with suspects */
	struct words moved;   /* states that changed block in this round */
};

static void reverse_edges(struct partition *partition)
{
	const struct dfa *dfa = partition->dfa;
	size_t states = dfa->verdicts.count;
	uint32_t *first = partition->first_source = xcalloc(states + 1, sizeof(uint32_t));

	partition->sources = xcalloc(dfa->edges.count, sizeof(uint32_t));
	FOR_EACH(edge, &dfa->edges)
		first[EDGE_TARGET(*edge)]++;
	for (size_t state = 1; state <= states; state++)
		first[state] += first[state - 1];
	for (uint32_t state = 0; state < states; state++)
		FOR_EACH_EDGE(edge, dfa, state)
			partition->sources[--first[EDGE_TARGET(*edge)]] = state;
}

static void suspect(struct partition *partition, uint32_t state)
{
	struct block *block = &partition->blocks.items[partition->block_of[state]];
	uint32_t front = block->first + block->suspects, place = partition->place[state];

	if (place < front || block->end - block->first == 1)
		return;
	if (block->suspects++ == 0)
		words_add(&partition->touched, partition->block_of[state]);
	uint32_t other = EXCHANGE(partition->order[front], state);
	partition->order[place] = other;
	partition->place[other] = place;
	partition->place[state] = front;
}

/* Appends a state's edges as they are between blocks. */
static void add_block_edges(const struct partition *partition, uint32_t state, struct words *out)
{
	uint32_t usual = UINT32_MAX;

	FOR_EACH_EDGE(edge, partition->dfa, state) {
		uint32_t target = partition->block_of[EDGE_TARGET(*edge)];

		if (target != usual)
			words_add(out, EDGE(EDGE_CLASS(*edge), target));
		if (EDGE_CLASS(*edge) == 0)
			usual = target;
	}
}

static void sign_suspects(struct partition *partition)
{
	AUTO_INTERNER signatures = {0};
	AUTO_WORDS words = {0};

	FOR_EACH(number, &partition->touched) {
		const struct block *block = &partition->blocks.items[*number];

		for (uint32_t i = block->first; i < block->first + block->suspects; i++) {
			uint32_t state = partition->order[i];

			words.count = 0;
			words_add(&words, partition->dfa->verdicts.items[state]);
			add_block_edges(partition, state, &words);
			partition->signature[state] = intern(&signatures, words.items, words.count);
		}
	}
}

static int compare_signatures(const void *a, const void *b, void *signatures)
{
	const uint32_t *signature = signatures;

	return (int)signature[*(const uint32_t *)a] - (int)signature[*(const uint32_t *)b];
}

/* The states that are not suspects form one part: every suspect differs from them. */
static struct block part_at(const struct partition *partition, struct block block, uint32_t first)
{
	uint32_t end = first + 1, last_suspect = block.first + block.suspects;

	if (first >= last_suspect)
		return (struct block){first, block.end, 0};
	while (end < last_suspect && partition->signature[partition->order[end]] ==
					     partition->signature[partition->order[first]])
		end++;
	return (struct block){first, end, 0};
}

static void split(struct partition *partition, uint32_t number)
{
	struct block block = partition->blocks.items[number], largest = {0}, part;

	qsort_r(partition->order + block.first, block.suspects, sizeof(uint32_t),
		compare_signatures, partition->signature);
	for (uint32_t i = block.first; i < block.first + block.suspects; i++)
		partition->place[partition->order[i]] = i;
	for (uint32_t first = block.first; first < block.end; first = part.end) {
		part = part_at(partition, block, first);
		if (part.end - part.first > largest.end - largest.first)
			largest = part;
	}
	partition->blocks.items[number] = largest;
	for (uint32_t first = block.first; first < block.end; first = part.end) {
		part = part_at(partition, block, first);
		if (part.first == largest.first)
			continue;
		for (uint32_t i = part.first; i < part.end; i++) {
			partition->block_of[partition->order[i]] =
				(uint32_t)partition->blocks.count;
			words_add(&partition->moved, partition->order[i]);
		}
		*PUSH(&partition->blocks) = part;
	}
}

static void refine(struct partition *partition)
{
	while (partition->touched.count) {
		sign_suspects(partition);
		FOR_EACH(number, &partition->touched)
			split(partition, *number);
		partition->touched.count = 0;
		FOR_EACH(state, &partition->moved)
			for (uint32_t i = partition->first_source[*state];
			     i < partition->first_source[*state + 1]; i++)
				suspect(partition, partition->sources[i]);
		partition->moved.count = 0;
	}
}

static struct dfa quotient(const struct partition *partition)
{
	struct dfa small = {0};

	words_add(&small.first_edge, 0);
	FOR_EACH(block, &partition->blocks) {
		uint32_t state = partition->order[block->first];

		words_add(&small.verdicts, partition->dfa->verdicts.items[state]);
		add_block_edges(partition, state, &small.edges);
		words_add(&small.first_edge, (uint32_t)small.edges.count);
	}
	for (size_t input = 0; input < AUTOMATON_INPUTS; input++)
		small.starts[input] = partition->block_of[partition->dfa->starts[input]];
	return small;
}

void dfa_minimise(struct dfa *dfa)
{
	size_t states = dfa->verdicts.count;
	AUTO_FREE uint32_t *room = xcalloc(4 * states, sizeof(uint32_t));
	struct partition partition = {.dfa = dfa,
				      .order = room,
				      .place = room + states,
				      .block_of = room + 2 * states,
				      .signature = room + 3 * states};

	reverse_edges(&partition);
	for (uint32_t state = 0; state < states; state++)
		partition.order[state] = partition.place[state] = state;
	*PUSH(&partition.blocks) = (struct block){0, (uint32_t)states, (uint32_t)states};
	words_add(&partition.touched, 0);
	refine(&partition);

	struct dfa small = quotient(&partition);
	dfa_clear(dfa);
	*dfa = small;
	free(partition.sources);
	free(partition.first_source);
	free(partition.blocks.items);
	words_clear(&partition.touched);
	words_clear(&partition.moved);
}
