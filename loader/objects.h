/* The BPF objects built into this binary. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/cleanup.h"

struct objects {
	struct bpf_object **items;
	size_t count, capacity;
};

/* Loads those programs that fit this kernel's hooks. Shared maps are pinned in `map_folder`. */
int objects_load(const char *map_folder, bool bindings, struct objects **out);
void objects_free(struct objects *objects);
DEFINE_AUTO(objects)
