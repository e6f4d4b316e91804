/* A record has a hundred parts, and malloc() and free() for each would cost more than parsing. */
#include "hub/document.h"

#include <stdlib.h>
#include <string.h>

#include "hub/bounds.h"

#define CHUNK_BYTES (32 << 10)
#define ALIGNMENT _Alignof(cJSON)
/* Beside its text, a value takes a node, and the padding of a name and a string. */
#define VALUE_BYTES (sizeof(cJSON) + 2 * ALIGNMENT)

/* Set while this thread parses a document. */
static _Thread_local struct obstack *memory;
static _Thread_local int64_t room;

static void *allocate(size_t size)
{
	if (!memory)
		return malloc(size);
	room -= (int64_t)((size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT);
	return room < 0 ? NULL : obstack_alloc(memory, (int)size);
}

static void release(void *part)
{
	if (!memory)
		free(part);
}

__attribute__((constructor)) static void install_hooks(void)
{
	cJSON_InitHooks(&(cJSON_Hooks){allocate, release});
}

static void *new_chunk(long size)
{
	return xrealloc(NULL, (size_t)size, 1);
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
	const char *end = text;

	obstack_specify_allocation(&document->memory, CHUNK_BYTES, ALIGNMENT, new_chunk, free);
	memory = &document->memory;
	room = (int64_t)(size + MAX_JSON_VALUES * VALUE_BYTES);
	/* cJSON gives up at 1,000 levels, which the stack can take. */
	const cJSON *root = cJSON_ParseWithLengthOpts(text, size, &end, false);
	memory = NULL;

	while (root && end < text + size && *end && strchr(" \t\r\n", *end))
		end++;
	bool is_object =
		root && cJSON_IsObject(root) && end == text + size && count_values(root, 1, values);
	if (room < 0 || ++*values > MAX_JSON_VALUES)
		return fail(-EFBIG, "more values than the limit of %d", MAX_JSON_VALUES);
	if (!is_object)
		return fail(-EBADMSG, "not a JSON object of at most %d levels", MAX_JSON_DEPTH);
	document->root = root;
	return 0;
}

void document_clear(struct document *document)
{
	if (document->memory.chunk)
		obstack_free(&document->memory, NULL);
}
