/*
 * Where bindings nest, one table stands for all: the product of their automata. Those that read
 * paths in the far mount namespace get rows of their own, which the kernel runs over those names.
 */
#include "base/cleanup.h"
#include "base/text.h"
#include "policy/builder.h"
#include "policy/compiler/intern.h"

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

/* State 0 stands for a policy that has no say. */
static uint32_t row_of(struct product *product, uint32_t inner, uint32_t outer, bool is_far)
{
	uint32_t number = intern(&product->pairs, (uint32_t[]){inner, outer, is_far}, 3);

	return TABLE_HEADER_CELLS + number * (uint32_t)(product->samples.count + 1);
}

static uint32_t plain_verdict(const struct table *table, uint32_t state)
{
	uint32_t verdict = state ? automaton_verdict(table, state) : FILE_GRANTS | VERDICT_HOST;

	return verdict & VERDICT_FAR
		       ? (verdict & RESTRICTIONS) | (verdict >> FAR_SHIFT & FILE_GRANTS)
		       : verdict;
}

static void add_row(struct product *product, uint32_t number)
{
	size_t count;
	const uint32_t *pair = interned(&product->pairs, number, &count);
	uint32_t inner = pair[0], outer = pair[1];
	bool is_far = pair[2];
	uint32_t first = plain_verdict(product->inner, inner);
	uint32_t second = plain_verdict(product->outer, outer);
	uint32_t grants =
		is_far ? VERDICT_FAR | (first & second & FILE_GRANTS) << FAR_SHIFT : first & second;

	words_add(&product->cells, grants | ((first | second) & RESTRICTIONS));
	FOR_EACH(byte, &product->samples)
		words_add(&product->cells,
			  row_of(product, automaton_step(product->inner, inner, *byte),
				 automaton_step(product->outer, outer, *byte), is_far));
}

static void add_starts(struct product *product, bool outer_is_far)
{
	const struct table *inner = product->inner, *outer = product->outer;
	uint32_t *header = product->cells.items;
	uint32_t near = table_cell(outer, TABLE_PATH_START), far = table_far_start(outer);

	if (outer_is_far)
		near = EXCHANGE(far, near);
	header[TABLE_FLAGS] = (table_cell(inner, TABLE_FLAGS) & table_cell(outer, TABLE_FLAGS)) |
			      (far ? TABLE_FAR_PATHS : 0) | (outer_is_far ? TABLE_OUTER_IS_FAR : 0);
	if (far)
		row_of(product, 0, far, true);
	for (uint32_t start = TABLE_PATH_START; start < TABLE_FLAGS; start++)
		header[start] =
			row_of(product, table_cell(inner, start),
			       start == TABLE_PATH_START ? near : table_cell(outer, start), false);
}

static int intersect(struct table *inner, const struct table *outer, bool outer_is_far)
{
	struct product product = {.inner = inner, .outer = outer};
	uint32_t done = 0;

	while (product.cells.count < TABLE_HEADER_CELLS)
		words_add(&product.cells, 0);
	find_classes(&product);
	add_starts(&product, outer_is_far);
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
static int confine_by_outer(struct policy *policy, bool outer_is_far)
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
	return intersect(&policy->table, &outer->table, outer_is_far);
}

// NOLINTNEXTLINE(misc-no-recursion): MAX_BINDING_DEPTH deep
static int build_nested(const struct policy_inputs *inputs, int depth, struct policy **out)
{
	AUTO(policy) *policy = NULL;
	AUTO_REQUEST request = {0};
	const struct policy_inputs outer = {.request = &request,
					    .managed = inputs->managed,
					    .host = inputs->host,
					    .enter = inputs->enter,
					    .context = inputs->context};
	bool is_far = inputs->request->is_far;

	if (depth > MAX_BINDING_DEPTH)
		return fail(-E2BIG, "bindings nest deeper than the limit of %d", MAX_BINDING_DEPTH);
	int err = inputs->enter ? inputs->enter(inputs->context, is_far) : 0;
	err = err ?: build_alone(inputs, &policy);
	if (!err && inputs->request->outer)
		err = policy_request_from_json(inputs->request->outer, &request)
			      ?: build_nested(&outer, depth + 1, &policy->outer)
			      ?: confine_by_outer(policy, request.is_far != is_far);
	if (!err)
		*out = MOVE(policy);
	return err;
}

/* Stands in for an innermost binding that only audits, where the next one is far. */
static struct policy *policy_with_no_say(struct policy *outer)
{
	struct policy *policy = xcalloc(1, sizeof(*policy));
	uint32_t *header = xcalloc(TABLE_HEADER_CELLS, sizeof(*header));

	header[TABLE_FLAGS] = TABLE_LOCAL_BINDING | TABLE_ABSTRACT_SOCKETS;
	*policy = (struct policy){.table = {header, TABLE_HEADER_CELLS},
				  .cwd = "/",
				  .proxy = outer->proxy,
				  .proxy_port = outer->proxy_port,
				  .outer = outer};
	return policy;
}

int policy_build(const struct policy_inputs *inputs, struct policy **out)
{
	AUTO(policy) *policy = NULL;
	bool is_far = inputs->request->is_far;
	int err = build_nested(inputs, 1 + is_far, &policy);

	if (!err && is_far) {
		policy = policy_with_no_say(policy);
		err = confine_by_outer(policy, true);
	}
	if (!err)
		*out = MOVE(policy);
	return err;
}
