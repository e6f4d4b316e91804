/* Lays the automaton out as rows. The kernel reads them in pages, and pays for each change. */
#include "base/cleanup.h"
#include "base/text.h"
#include "policy/compiler/compile.h"

struct layout {
	const struct dfa *dfa;
	uint32_t *row; /* for each state; 0 until it has one */
	bool *visited;
	uint32_t width, cells;
};

static void place(struct layout *layout, uint32_t state)
{
	if (!layout->row[state])
		layout->row[state] = EXCHANGE(layout->cells, layout->cells + layout->width);
}

static uint32_t next_state(const struct dfa *dfa, uint32_t state, uint32_t class)
{
	uint32_t target = 0;

	FOR_EACH_EDGE(edge, dfa, state)
		if (EDGE_CLASS(*edge) == 0 || EDGE_CLASS(*edge) == class)
			target = EDGE_TARGET(*edge);
	return target;
}

/* Depth first, so that the states of one path follow each other. */
static void place_reachable(struct layout *layout, uint32_t start)
{
	AUTO_WORDS stack = {0};

	words_add(&stack, start);
	while (stack.count) {
		uint32_t state = stack.items[--stack.count];

		if (EXCHANGE(layout->visited[state], true))
			continue;
		place(layout, state);
		FOR_EACH_EDGE(edge, layout->dfa, state)
			if (!layout->visited[EDGE_TARGET(*edge)])
				words_add(&stack, EDGE_TARGET(*edge));
	}
}

static void place_all(struct layout *layout, const struct nfa *nfa, const struct strings *busy)
{
	const struct dfa *dfa = layout->dfa;
	AUTO_WORDS background = {0};

	place(layout, dfa->starts[INPUT_PATH]);
	FOR_EACH(path, busy) {
		uint32_t state = dfa->starts[INPUT_PATH];

		for (const char *at = *path; *at; at++) {
			state = next_state(dfa, state, nfa->classes[(uint8_t)*at]);
			place(layout, state);
		}
		words_add(&background, next_state(dfa, state, 0));
	}
	/* A name that no rule spells out falls into a state that loops. */
	for (uint32_t state = 0; state < dfa->verdicts.count; state++)
		if (next_state(dfa, state, 0) == state)
			words_add(&background, state);
	FOR_EACH(state, &background)
		place(layout, *state);
	FOR_EACH(state, &background)
		place_reachable(layout, *state);
	for (size_t input = 0; input < AUTOMATON_INPUTS; input++)
		place_reachable(layout, dfa->starts[input]);
}

static void fill_row(const struct layout *layout, uint32_t state, uint32_t *row)
{
	row[0] = layout->dfa->verdicts.items[state];
	FOR_EACH_EDGE(edge, layout->dfa, state) {
		uint32_t end = EDGE_CLASS(*edge) ? EDGE_CLASS(*edge) + 2 : layout->width;

		for (uint32_t cell = EDGE_CLASS(*edge) + 1; cell < end; cell++)
			row[cell] = layout->row[EDGE_TARGET(*edge)];
	}
}

static struct table lay_out(const struct nfa *nfa, const struct dfa *dfa,
			    const struct strings *busy, uint32_t flags)
{
	AUTO_FREE uint32_t *rows = xcalloc(dfa->verdicts.count, sizeof(uint32_t));
	AUTO_FREE bool *visited = xcalloc(dfa->verdicts.count, sizeof(bool));
	struct layout layout = {dfa, rows, visited, nfa->class_count + 1, TABLE_HEADER_CELLS};

	place_all(&layout, nfa, busy);
	uint32_t *cells = xcalloc(layout.cells, sizeof(uint32_t));
	memcpy(cells + TABLE_CLASSES, nfa->classes, sizeof(nfa->classes));
	cells[TABLE_PATH_START] = rows[dfa->starts[INPUT_PATH]];
	cells[TABLE_HOST_START] = rows[dfa->starts[INPUT_HOST]];
	cells[TABLE_PROGRAM_START] = rows[dfa->starts[INPUT_PROGRAM]];
	cells[TABLE_FLAGS] = flags;
	for (uint32_t state = 0; state < dfa->verdicts.count; state++)
		fill_row(&layout, state, cells + rows[state]);
	return (struct table){cells, layout.cells};
}

int compile_patterns(struct compilation *job, struct table *table)
{
	struct nfa nfa = {0};
	struct dfa dfa = {0};
	int err = nfa_build(job->patterns, &nfa, &job->culprit) ?: dfa_build(&nfa, &dfa, job);

	if (!err) {
		dfa_minimise(&dfa);
		*table = lay_out(&nfa, &dfa, &job->busy_paths, job->flags);
	}
	nfa_clear(&nfa);
	dfa_clear(&dfa);
	return err;
}
