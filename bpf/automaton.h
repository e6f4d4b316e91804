/*
 * A compiled policy and its matcher, for the kernel and for userspace.
 *
 * The table is an array of 32-bit cells: a header, then one row for each state. A state is the
 * index of its row. A row holds the state's verdict, then the next state for each byte class.
 * State 0 means "could not be judged": it leads nowhere and has no verdict.
 */
#pragma once

#include "portable.h"

enum table_header {
	TABLE_CLASSES = 0,        /* 256 bytes: the class of each input byte */
	TABLE_PATH_START = 64,    /* input "/a/b"; the root folder is the empty input */
	TABLE_HOST_START = 65,    /* input "name:443", in lower case, with no final dot */
	TABLE_PROGRAM_START = 66, /* input "wget", a program's base name */
	TABLE_FLAGS = 67,
	TABLE_HEADER_CELLS = 68,
};

enum table_flag {
	TABLE_LOCAL_BINDING = 1 << 0,    /* others on the host may reach loopback listeners */
	TABLE_ABSTRACT_SOCKETS = 1 << 1, /* abstract unix sockets outside may be reached */
	/* Nested bindings may read paths in two mount namespaces: the sandbox's, and a far one. */
	TABLE_FAR_PATHS = 1 << 2,    /* the first row is the start for paths in the far one */
	TABLE_OUTER_IS_FAR = 1 << 3, /* the binding right around this one reads them there */
};

#define TABLE_MAX_CELLS (1U << 25)

#ifdef __bpf__
#include "table_pages.h"
#else
struct table {
	const __u32 *cells;
	__u32 count;
};

INLINE __u32 table_cell(const struct table *table, __u32 index)
{
	return index < table->count ? table->cells[index] : 0;
}

INLINE __u32 table_class(const struct table *table, __u8 byte)
{
	return ((const __u8 *)table->cells)[byte];
}

#define TABLE_HANDLE const struct table
#endif

/* The cell that holds the next state. */
INLINE __u32 automaton_edge(const struct table *table, __u32 state, __u8 byte)
{
	return state + 1 + table_class(table, byte);
}

INLINE __u32 automaton_step(TABLE_HANDLE *table, __u32 state, __u8 byte)
{
	return state ? table_cell(table, automaton_edge(table, state, byte)) : 0;
}

INLINE __u32 automaton_run(TABLE_HANDLE *table, __u32 state, const char *bytes, __u32 length)
{
	for (__u32 i = 0; i < length; i++)
		state = automaton_step(table, state, (__u8)bytes[i]);
	return state;
}

INLINE __u32 automaton_verdict(TABLE_HANDLE *table, __u32 state)
{
	return state ? table_cell(table, state) : 0;
}

#ifndef __bpf__
/* The state for the far namespace's root folder, or 0 if no binding reads paths there. */
INLINE __u32 table_far_start(const struct table *table)
{
	return table_cell(table, TABLE_FLAGS) & TABLE_FAR_PATHS ? TABLE_HEADER_CELLS : 0;
}

/* The state after an absolute path. */
INLINE __u32 automaton_path(const struct table *table, __u32 start, const char *path)
{
	return automaton_run(table, start, path, path[0] && path[1] ? __builtin_strlen(path) : 0);
}
#endif
