#include "rule_maps.h"

#include <bpf/bpf.h>
#include <pthread.h>
#include <string.h>

#include "base/memory.h"

#define PAGE_BYTES (TABLE_PAGE_CELLS * sizeof(uint32_t))

static bool table_is_installed(struct enforcer *enforcer, uint32_t index)
{
	uint32_t id;

	return bpf_map_lookup_elem(enforcer_map(enforcer, "tables"), &index, &id) == 0;
}

struct table_change {
	int tables, pages; /* with no pages, it is a removal */
	uint32_t index;
	int err;
	bool finished;
	int users;
};

static void change_release(struct table_change *change)
{
	if (__atomic_sub_fetch(&change->users, 1, __ATOMIC_ACQ_REL) == 0)
		free(change);
}

static void *make_change(void *data)
{
	struct table_change *change = data;

	change->err = change->pages < 0 ? bpf_map_delete_elem(change->tables, &change->index)
					: bpf_map_update_elem(change->tables, &change->index,
							      &change->pages, BPF_ANY);
	__atomic_store_n(&change->finished, true, __ATOMIC_RELEASE);
	change_release(change);
	return NULL;
}

/*
 * After changing a map of maps, the kernel waits some 20 ms for running programs to end. The
 * change itself shows at once, so a thread is left to do the waiting. Linux 6.1 waits after a
 * look-up too, so there this gains nothing.
 */
static int change_table(struct enforcer *enforcer, uint32_t index, int pages)
{
	struct table_change *change = xcalloc(1, sizeof(*change));
	pthread_t thread;
	int err = 0;

	*change = (struct table_change){enforcer_map(enforcer, "tables"), pages, index, .users = 2};
	if (pthread_create(&thread, NULL, make_change, change))
		make_change(change);
	else
		pthread_detach(thread);
	while (table_is_installed(enforcer, index) != (pages >= 0)) {
		if (__atomic_load_n(&change->finished, __ATOMIC_ACQUIRE)) {
			err = change->err;
			break;
		}
		sched_yield();
	}
	change_release(change);
	return err;
}

int table_install(struct enforcer *enforcer, uint32_t index, const struct table *table)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_INNER_MAP);
	uint32_t pages = (table->count + TABLE_PAGE_CELLS - 1) / TABLE_PAGE_CELLS;
	AUTO_FREE uint32_t *page = xcalloc(TABLE_PAGE_CELLS, sizeof(*page));
	AUTO_CLOSE int map = bpf_map_create(BPF_MAP_TYPE_ARRAY, "paddock_table", sizeof(pages),
					    PAGE_BYTES, pages, &options);
	int err = map < 0 ? map : 0;

	for (uint32_t number = 0; !err && number < pages; number++) {
		size_t first = (size_t)number * TABLE_PAGE_CELLS;
		size_t size = (table->count - first) * sizeof(*page);

		memset(page, 0, PAGE_BYTES);
		memcpy(page, table->cells + first, size < PAGE_BYTES ? size : PAGE_BYTES);
		err = bpf_map_update_elem(map, &number, page, BPF_ANY);
	}
	err = err ?: change_table(enforcer, index, map);
	return err ? fail_system(err, "the kernel has no room for the policy") : 0;
}

void table_remove(struct enforcer *enforcer, uint32_t index)
{
	(void)change_table(enforcer, index, -1);
}

int view_install(struct enforcer *enforcer, const struct view_key *keys,
		 const struct view_node *nodes, size_t count)
{
	uint32_t done = (uint32_t)count;
	int err = bpf_map_update_batch(enforcer_map(enforcer, "views"), keys, nodes, &done, NULL);

	if (!err)
		return 0;
	view_remove(enforcer, keys, done);
	if (err == -E2BIG)
		return fail(err, "the kernel's table of mounts is full: end some sandboxes");
	return fail_system(err, "cannot give the kernel the sandbox's mounts");
}

void view_remove(struct enforcer *enforcer, const struct view_key *keys, size_t count)
{
	/* A batch stops at a key that is missing. */
	for (size_t first = 0; first < count; first++) {
		uint32_t done = (uint32_t)(count - first);

		(void)bpf_map_delete_batch(enforcer_map(enforcer, "views"), keys + first, &done,
					   NULL);
		first += done;
	}
}

struct view_key *view_list(struct enforcer *enforcer, size_t *count)
{
	ARRAY(struct view_key) keys = {0};
	int map = enforcer_map(enforcer, "views");
	struct view_key key;

	while (bpf_map_get_next_key(map, keys.count ? &keys.items[keys.count - 1] : NULL, &key) ==
	       0)
		*PUSH(&keys) = key;
	*count = keys.count;
	return keys.items;
}

int unmount_clock(struct enforcer *enforcer, uint32_t *clock)
{
	static const uint32_t reserved[] = {UNMOUNT_UNRECORDED, UNMOUNT_CLOCK};
	int map = enforcer_map(enforcer, "unmounts");

	*clock = 0;
	if (bpf_map_lookup_elem(map, &reserved[1], clock) == 0)
		return 0;
	for (size_t i = 0; i < COUNT_OF(reserved); i++)
		if (bpf_map_update_elem(map, &reserved[i], clock, BPF_ANY))
			return fail_errno("cannot start the unmount clock");
	return 0;
}
