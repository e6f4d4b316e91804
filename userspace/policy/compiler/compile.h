/* Patterns to table: nfa.c merges them, dfa.c determinises, minimise.c and table.c finish. */
#pragma once

#include "automaton.h"
#include "policy/compiler/intern.h"
#include "policy/glob.h"
#include "policy/pattern.h"

struct compilation {
	const struct patterns *patterns;
	struct strings busy_paths; /* the states on the way to these are laid out first */
	uint32_t flags;            /* of enum table_flag */
	uint32_t suspects;         /* only the first so many rules can be the culprit */
	uint32_t culprit;
};

/*
 * Fails with -E2BIG, no message and the rule that costs most as the culprit. The caller frees
 * `table->cells`.
 */
int compile_patterns(struct compilation *job, struct table *table);

/* A node's label: how it is entered, and a byte or the number of a set or an effect. */
enum label {
	LABEL_BYTE = TOKEN_BYTE,
	LABEL_ONE = TOKEN_ONE,
	LABEL_MANY = TOKEN_MANY,
	LABEL_FOLDERS = TOKEN_FOLDERS,
	LABEL_EFFECT, /* a leaf: a pattern ends at its parent */
	LABEL_TYPE = 7,
	LABEL_STOPS_AT_DENIES = 8,
};

#define LABEL_VALUE_SHIFT 4

/* Patterns with their common beginnings and endings shared. */
struct nfa {
	struct interner nodes; /* each a label, then its children */
	struct words rules;    /* for each node, one rule that needs it */
	struct interner sets, effects;
	uint32_t starts[AUTOMATON_INPUTS];
	uint8_t classes[256]; /* bytes that no pattern tells apart; NUL is in class 0 */
	uint8_t samples[256]; /* a byte of each class */
	uint32_t class_count;
};

int nfa_build(const struct patterns *patterns, struct nfa *nfa, uint32_t *culprit);
void nfa_clear(struct nfa *nfa);

static inline const void *nfa_value(const struct interner *values, uint32_t label)
{
	size_t count;

	return interned(values, label >> LABEL_VALUE_SHIFT, &count);
}

static inline uint32_t nfa_label(const struct nfa *nfa, uint32_t node)
{
	size_t count;

	return *interned(&nfa->nodes, node, &count);
}

/* What can still come of each node. The caller frees the array. */
struct outlook;
struct outlook *outlooks_find(const struct nfa *nfa);
/* Drops the positions of a state of dfa.c if none of them can make a difference. */
void settle_if_denied(const struct outlook *outlooks, struct words *state);

/* A state's first edge is for class 0 and every class that has no edge of its own. */
#define EDGE(class, target) ((uint32_t)(target) << 8 | (class))
#define EDGE_CLASS(edge) ((edge) % 256)
#define EDGE_TARGET(edge) ((edge) >> 8)

struct dfa {
	struct words verdicts;
	struct words edges;
	struct words first_edge; /* for each state, and one more */
	uint32_t starts[AUTOMATON_INPUTS];
};

int dfa_build(const struct nfa *nfa, struct dfa *dfa, struct compilation *job);
void dfa_minimise(struct dfa *dfa);
void dfa_clear(struct dfa *dfa);

#define FOR_EACH_EDGE(edge, dfa, state)                                                            \
	for (const uint32_t *edge = (dfa)->edges.items + (dfa)->first_edge.items[state];           \
	     edge < (dfa)->edges.items + (dfa)->first_edge.items[(state) + 1]; edge++)
