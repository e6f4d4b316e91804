/*
 * Part of automaton.h: a table as the kernel holds it. Maps in a map must all have values of one
 * size, so a table is cut into pages.
 */
#pragma once

#include "vmlinux.h"

#include "records.h"

struct table_page {
	__u32 cells[TABLE_PAGE_CELLS];
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__uint(max_entries, MAX_TABLES);
	__uint(pinning, LIBBPF_PIN_BY_NAME);
	__type(key, __u32);
	__array(
		values, struct {
			__uint(type, BPF_MAP_TYPE_ARRAY);
			__uint(map_flags, BPF_F_INNER_MAP);
			__uint(max_entries, 1);
			__uint(key_size, sizeof(__u32));
			__uint(value_size, sizeof(struct table_page));
		});
} tables SEC(".maps");

struct table {
	void *pages;
	const struct table_page *first, *current;
	__u32 current_start; /* the index of its first cell */
};

#define TABLE_HANDLE struct table

INLINE bool table_open(struct table *table, __u32 index)
{
	__u32 key = index;

	table->pages = bpf_map_lookup_elem(&tables, &key);
	if (!table->pages)
		return false;
	key = 0;
	table->first = table->current = bpf_map_lookup_elem(table->pages, &key);
	table->current_start = 0;
	return table->first;
}

/* Returns false if the table has no such cell. */
INLINE bool table_read(struct table *table, __u32 index, __u32 *cell)
{
	__u64 offset = index - table->current_start;

	barrier_var(offset);
	if (__builtin_expect(offset >= TABLE_PAGE_CELLS, 0)) {
		__u32 number = index >> TABLE_PAGE_BITS;
		const struct table_page *page = bpf_map_lookup_elem(table->pages, &number);

		if (!page)
			return false;
		table->current = page;
		table->current_start = number << TABLE_PAGE_BITS;
		offset = index & (TABLE_PAGE_CELLS - 1);
	}
	*cell = table->current->cells[offset];
	return true;
}

INLINE __u32 table_cell(struct table *table, __u32 index)
{
	__u32 cell;

	return table_read(table, index, &cell) ? cell : 0;
}

INLINE __u32 table_class(const struct table *table, __u8 byte)
{
	return ((const __u8 *)table->first->cells)[byte];
}
