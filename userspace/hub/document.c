/* A record has a hundred parts, and malloc() and free() for each would cost more than parsing. */
#include "hub/document.h"

#include <stdlib.h>
#include <string.h>

#include "hub/bounds.h"

#define CHUNK_BYTES (32 << 10)
#define ALIGNMENT _Alignof(cJSON)
/* Beside its text, a value takes a node, and the padding of a name and a string. */
#define VALUE_BYTES (sizeof(cJSON) + 2 * ALIGNMENT)

struct pool {
	struct strings *chunks;
	char *next;
	size_t left;  /* in the last chunk */
	int64_t room; /* under the limit */
};

/* Set while this thread parses a document. */
static _Thread_local struct pool *pool;

static void *allocate(size_t size)
{
	if (!pool)
		return malloc(size);
	size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
	pool->room -= (int64_t)size;
	if (pool->room < 0)
		return NULL;
	if (size > CHUNK_BYTES / 4)
		return *PUSH(pool->chunks) = xrealloc(NULL, size, 1);
	if (size > pool->left) {
		pool->next = *PUSH(pool->chunks) = xrealloc(NULL, CHUNK_BYTES, 1);
		pool->left = CHUNK_BYTES;
	}
	pool->left -= size;
	pool->next += size;
	return pool->next - size;
}

static void release(void *part)
{
	if (!pool)
		free(part);
}

__attribute__((constructor)) static void install_hooks(void)
{
	cJSON_InitHooks(&(cJSON_Hooks){allocate, release});
}

// NOLINTNEXTLINE(misc-no-recursion): MAX_JSON_DEPTH deep
static bool count_values(const cJSON *parent, size_t depth, size_t *values)
{
	if (depth > MAX_JSON_DEPTH)
		return false;
	for (const cJSON *child = parent->child; child; child = child->next) {
		++*values;
		if (child->type & (cJSON_Array | cJSON_Object) &&
		    !count_values(child, depth + 1, values))
			return false;
	}
	return true;
}

int document_parse(struct document *document, const char *text, size_t size, size_t *values)
{
	struct pool own = {&document->chunks,
			   .room = (int64_t)(size + MAX_JSON_VALUES * VALUE_BYTES)};
	const char *end = text;

	pool = &own;
	/* cJSON gives up at 1,000 levels, which the stack can take. */
	const cJSON *root = cJSON_ParseWithLengthOpts(text, size, &end, false);
	pool = NULL;

	while (root && end < text + size && *end && strchr(" \t\r\n", *end))
		end++;
	bool is_object =
		root && cJSON_IsObject(root) && end == text + size && count_values(root, 1, values);
	if (own.room < 0 || ++*values > MAX_JSON_VALUES)
		return fail(-EFBIG, "more values than the limit of %d", MAX_JSON_VALUES);
	if (!is_object)
		return fail(-EBADMSG, "not a JSON object of at most %d levels", MAX_JSON_DEPTH);
	document->root = root;
	return 0;
}

void document_clear(struct document *document)
{
	strings_clear(&document->chunks);
}
