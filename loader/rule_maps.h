/* Puts automata and views into the kernel, and takes them out. */
#pragma once

#include "automaton.h"
#include "enforcer.h"
#include "names.h"

/* The index must be free. */
int table_install(struct enforcer *enforcer, uint32_t index, const struct table *table);
void table_remove(struct enforcer *enforcer, uint32_t index);

/* Installs all of the nodes or none. */
int view_install(struct enforcer *enforcer, const struct view_key *keys,
		 const struct view_node *nodes, size_t count);
void view_remove(struct enforcer *enforcer, const struct view_key *keys, size_t count);
/* The keys of every view, for a daemon that takes over. The caller frees them. */
struct view_key *view_list(struct enforcer *enforcer, size_t *count);

/* Read this before the mount table from which a view is made. */
int unmount_clock(struct enforcer *enforcer, uint32_t *clock);
