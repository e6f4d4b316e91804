/* A JSON object from a host, parsed within the limits of bounds.h. */
#pragma once

#include "base/json.h"

/* All of `root` lies in `chunks`: nothing of it may be deleted, or kept without a copy. */
struct document {
	const cJSON *root;
	struct strings chunks;
};

/*
 * Adds the number of its values to `*values`. Fails with -EFBIG if that passes the limit, and with
 * -EBADMSG for anything else.
 */
int document_parse(struct document *document, const char *text, size_t size, size_t *values);
void document_clear(struct document *document);
#define AUTO_DOCUMENT __attribute__((cleanup(document_clear))) struct document
