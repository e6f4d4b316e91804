/* Where bindings nest, one table stands for all: the product of their automata. */
#include "base/cleanup.h"
#include "base/text.h"
#include "policy/builder.h"
#include "policy/intern.h"

/* One policy is enough for these. Every other bit grants, and needs both. */
#define RESTRICTIONS                                                                               \
	(VERDICT_READ_DENIED | VERDICT_WRITE_DENIED | VERDICT_SOCKET_DENIED |                      \
	 VERDICT_FOLDER_ONLY | VERDICT_PROGRAM_DENIED | VERDICT_PROGRAM_RECORDED |                 \
	 VERDICT_HOST_DENIED | VERDICT_HOST_NAMED)

struct product {
	const struct table *inner, *outer;
	struct interner pairs;
	struct words samples; /* a byte of each class */
	struct words cells;
};

static void find_classes(struct product *product)
{
	AUTO_INTERNER classes = {0};

	for (uint32_t byte = 0; byte <= UINT8_MAX; byte++) {
		uint32_t pair[] = {table_class(product->inner, byte),
				   table_class(product->outer, byte)};
		uint32_t class = intern(&classes, pair, COUNT_OF(pair));

		if (class == product->samples.count)
			words_add(&product->samples, byte);
		((uint8_t *)product->cells.items)[byte] = (uint8_t) class;
	}
}

static uint32_t row_of(struct product *product, uint32_t inner, uint32_t outer)
{
	uint32_t number = intern(&product->pairs, (uint32_t[]){inner, outer}, 2);

	return TABLE_HEADER_CELLS + number * (uint32_t)(product->samples.count + 1);
}

static void add_row(struct product *product, uint32_t number)
{
	size_t count;
	const uint32_t *pair = interned(&product->pairs, number, &count);
	uint32_t inner = pair[0], outer = pair[1];
	uint32_t first = automaton_verdict(product->inner, inner);
	uint32_t second = automaton_verdict(product->outer, outer);

	words_add(&product->cells, (first & second) | ((first | second) & RESTRICTIONS));
	FOR_EACH(byte, &product->samples)
		words_add(&product->cells,
			  row_of(product, automaton_step(product->inner, inner, *byte),
				 automaton_step(product->outer, outer, *byte)));
}

static int intersect(struct table *inner, const struct table *outer)
{
	struct product product = {.inner = inner, .outer = outer};
	uint32_t done = 0;

	while (product.cells.count < TABLE_HEADER_CELLS)
		words_add(&product.cells, 0);
	find_classes(&product);
	for (uint32_t start = TABLE_PATH_START; start < TABLE_FLAGS; start++)
		product.cells.items[start] =
			row_of(&product, table_cell(inner, start), table_cell(outer, start));
	product.cells.items[TABLE_FLAGS] =
		table_cell(inner, TABLE_FLAGS) & table_cell(outer, TABLE_FLAGS);
	while (done < interned_count(&product.pairs) && product.cells.count <= TABLE_MAX_CELLS)
		add_row(&product, done++);
	interner_clear(&product.pairs);
	words_clear(&product.samples);
	free((void *)inner->cells);
	*inner = (struct table){product.cells.items, (uint32_t)product.cells.count};
	if (inner->count > TABLE_MAX_CELLS)
		return fail(-E2BIG, "the nested policies together outgrow the limit of size\n"
				    "Fix: use fewer wildcards in them.");
	return 0;
}

/* The network tries each listed address and port against the table, so it needs all of them. */
static int confine_by_outer(struct policy *policy)
{
	const struct policy *outer = policy->outer;

	FOR_EACH(address, &outer->addresses)
		strings_add(&policy->addresses, *address);
	FOR_EACH(port, &outer->ports)
		*PUSH(&policy->ports) = *port;
	keep_each_once(&policy->addresses);
	keep_each_port_once(policy);
	policy->may_ask = false;
	if (policy->proxy && !(outer->proxy && equals(policy->proxy, outer->proxy) &&
			       policy->proxy_port == outer->proxy_port))
		policy->proxy = NULL;
	return intersect(&policy->table, &outer->table);
}

// NOLINTNEXTLINE(misc-no-recursion): MAX_BINDING_DEPTH deep
static int build_nested(const struct policy_inputs *inputs, int depth, struct policy **out)
{
	AUTO(policy) *policy = NULL;
	AUTO_REQUEST request = {0};
	const struct policy_inputs outer = {
		.request = &request, .managed = inputs->managed, .host = inputs->host};

	if (depth > MAX_BINDING_DEPTH)
		return fail(-E2BIG, "bindings nest deeper than the limit of %d", MAX_BINDING_DEPTH);
	int err = build_alone(inputs, &policy);
	if (!err && inputs->request->outer)
		err = policy_request_from_json(inputs->request->outer, &request)
			      ?: build_nested(&outer, depth + 1, &policy->outer)
			      ?: confine_by_outer(policy);
	if (!err)
		*out = MOVE(policy);
	return err;
}

int policy_build(const struct policy_inputs *inputs, struct policy **out)
{
	return build_nested(inputs, 1, out);
}
