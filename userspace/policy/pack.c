/* A policy as bytes. One description of the layout serves both directions. See also equal.c. */
#include "base/text.h"
#include "policy/rules.h"

#define PACK_FORMAT 0x70640001

/* Writes to `out` if that is set, and reads otherwise. A failed read yields zeros. */
struct stream {
	struct buffer *out;
	const char *at;
	size_t left;
	struct rules *pool;
	bool broken;
};

static void pass_bytes(struct stream *stream, void *bytes, size_t size)
{
	if (stream->out) {
		buffer_append(stream->out, bytes, size);
	} else if (stream->broken || size > stream->left) {
		stream->broken = true;
		memset(bytes, 0, size);
	} else if (size) {
		memcpy(bytes, stream->at, size);
		stream->at += size;
		stream->left -= size;
	}
}

/* Returns the number that passed, which is below `bound` when reading. */
static uint32_t pass_number(struct stream *stream, size_t number, size_t bound)
{
	uint32_t word = (uint32_t)number;

	pass_bytes(stream, &word, sizeof(word));
	if (stream->out || word < bound)
		return word;
	stream->broken = true;
	return 0;
}

#define PASS(stream, field, bound)                                                                 \
	do {                                                                                       \
		uint32_t passed_ = pass_number(stream, field, bound);                              \
		if (!(stream)->out)                                                                \
			(field) = passed_;                                                         \
	} while (0)

/* When reading, makes room for the items, of which each takes at least `least` bytes. */
#define PASS_COUNT(stream, array, least)                                                           \
	do {                                                                                       \
		PASS(stream, (array)->count, (stream)->left / (least) + 1);                        \
		if (!(stream)->out) {                                                              \
			(array)->capacity = (array)->count;                                        \
			(array)->items = xcalloc((array)->count, sizeof(*(array)->items));         \
		}                                                                                  \
	} while (0)

static void pass_owned_text(struct stream *stream, char **text)
{
	uint32_t length = pass_number(stream, stream->out ? strlen(*text) : 0, stream->left + 1);

	if (!stream->out)
		*text = xcalloc((size_t)length + 1, 1);
	pass_bytes(stream, *text, length);
}

static void pass_text(struct stream *stream, const char **text)
{
	char *owned = (char *)*text;

	pass_owned_text(stream, &owned);
	if (!stream->out)
		*text = rules_keep(stream->pool, owned);
}

static void pass_optional_text(struct stream *stream, const char **text)
{
	if (pass_number(stream, *text != NULL, 2))
		pass_text(stream, text);
}

static void pass_strings(struct stream *stream, struct strings *list)
{
	PASS_COUNT(stream, list, sizeof(uint32_t));
	FOR_EACH(text, list)
		pass_owned_text(stream, text);
}

static void pass_rule(struct stream *stream, struct rule *rule)
{
	PASS(stream, rule->kind, KIND_COUNT);
	PASS(stream, rule->scope, SCOPE_COUNT);
	PASS(stream, rule->fate, FATE_COUNT);
	PASS(stream, rule->flags, UINT16_MAX);
	PASS(stream, rule->line, UINT32_MAX);
	pass_text(stream, &rule->source);
	pass_text(stream, &rule->text);
	pass_text(stream, &rule->value);
	if (rule->scope == SCOPE_DEFAULT)
		pass_optional_text(stream, &rule->key);
	else
		pass_text(stream, &rule->key);
	pass_optional_text(stream, &rule->note);
	pass_optional_text(stream, &rule->warning);
	pass_optional_text(stream, &rule->hint);
}

static void pass_pattern(struct stream *stream, struct pattern *pattern, size_t rule_count)
{
	PASS(stream, pattern->rule, rule_count);
	PASS(stream, pattern->input, INPUT_COMMAND + 1);
	PASS(stream, pattern->effect.marks, 1U << MARK_COUNT);
	pass_bytes(stream, &pattern->effect.exempt_by, sizeof(uint32_t));
	pass_bytes(stream, &pattern->effect.exempts, sizeof(uint32_t));
	pass_text(stream, &pattern->prefix);
	pass_text(stream, &pattern->tail);
}

/* The matcher checks each index itself, so the cells may hold anything. */
static void pass_table(struct stream *stream, struct table *table)
{
	PASS(stream, table->count, stream->left / sizeof(uint32_t) + 1);
	if (!stream->out)
		table->cells = xcalloc(table->count, sizeof(uint32_t));
	pass_bytes(stream, (void *)table->cells, table->count * sizeof(uint32_t));
	stream->broken |= table->count < TABLE_HEADER_CELLS || table->count > TABLE_MAX_CELLS;
}

static void pass_policy(struct stream *stream, struct policy *policy)
{
	stream->broken |= pass_number(stream, PACK_FORMAT, UINT32_MAX) != PACK_FORMAT;
	PASS_COUNT(stream, &policy->rules, 12 * sizeof(uint32_t));
	FOR_EACH(rule, &policy->rules)
		pass_rule(stream, rule);
	PASS_COUNT(stream, &policy->patterns, 7 * sizeof(uint32_t));
	FOR_EACH(pattern, &policy->patterns)
		pass_pattern(stream, pattern, policy->rules.count);
	pass_strings(stream, &policy->hidden_variables);
	pass_strings(stream, &policy->watched_files);
	pass_strings(stream, &policy->notices);
	pass_strings(stream, &policy->addresses);
	PASS_COUNT(stream, &policy->ports, sizeof(uint16_t));
	pass_bytes(stream, policy->ports.items, policy->ports.count * sizeof(uint16_t));
	pass_text(stream, &policy->cwd);
	pass_optional_text(stream, &policy->proxy);
	PASS(stream, policy->proxy_port, UINT16_MAX + 1);
	PASS(stream, policy->may_ask, 2);
	pass_table(stream, &policy->table);
}

void policy_pack(const struct policy *policy, struct buffer *out)
{
	struct stream stream = {.out = out};

	for (; policy; policy = policy->outer)
		pass_policy(&stream, (struct policy *)policy); /* Writing changes nothing in it. */
}

int policy_unpack(const void *bytes, size_t size, struct policy **out)
{
	AUTO(policy) *policy = xcalloc(1, sizeof(*policy));
	struct stream stream = {.at = bytes, .left = size, .pool = &policy->rules};
	struct policy *last = policy;

	pass_policy(&stream, policy);
	for (int depth = 1; depth < MAX_BINDING_DEPTH && stream.left && !stream.broken; depth++) {
		last = last->outer = xcalloc(1, sizeof(*last));
		stream.pool = &last->rules;
		pass_policy(&stream, last);
	}
	if (stream.broken || stream.left)
		return fail(-EBADMSG, "the compiled policy is damaged, or from another version");
	for (struct policy *each = policy; each; each = each->outer)
		policy_index(each);
	*out = MOVE(policy);
	return 0;
}
