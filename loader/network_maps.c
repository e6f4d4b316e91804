#include "network_maps.h"

#include <bpf/bpf.h>
#include <string.h>
#include <sys/mman.h>

#include "base/cleanup.h"
#include "base/memory.h"

#define SLOTS_SIZE (SLOT_COUNT * sizeof(struct network_slot))

int network_maps_open(struct enforcer *enforcer, struct network_maps *maps)
{
	void *slots = mmap(NULL, SLOTS_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED,
			   enforcer_map(enforcer, "network_slots"), 0);

	if (slots == MAP_FAILED)
		return fail_errno("cannot map the network's slots");
	(void)madvise(slots, SLOTS_SIZE, MADV_DONTFORK);
	*maps = (struct network_maps){
		.grants = enforcer_map(enforcer, "grants"),
		.answers = enforcer_map(enforcer, "answers"),
		.askers = enforcer_map(enforcer, "askers"),
		.resolver_sockets = enforcer_map(enforcer, "resolver_sockets"),
		.slots = slots,
	};
	return 0;
}

void network_maps_close(struct network_maps *maps)
{
	if (maps->slots)
		munmap(MOVE(maps->slots), SLOTS_SIZE);
}

/* An empty entry that sorts before a sandbox's others, so that a walk can start there. */
static struct grant_key first_key(uint64_t cgroup)
{
	struct grant_key key = grant_key(cgroup, 0, &(union address){0}, 0);

	key.bits = GRANT_BITS_ONE_PORT;
	return key;
}

static uint64_t cgroup_of(const struct grant_key *key)
{
	return (uint64_t)key->cgroup[1] << 32 | key->cgroup[0];
}

int grants_begin(const struct network_maps *maps, uint64_t cgroup)
{
	struct grant_key key = first_key(cgroup);

	return grant_write(maps, &key, (struct grant){0});
}

int grant_write(const struct network_maps *maps, const struct grant_key *key, struct grant grant)
{
	if (bpf_map_update_elem(maps->grants, key, &grant, BPF_ANY))
		return fail_errno("cannot grant an address");
	return 0;
}

void grant_remove(const struct network_maps *maps, const struct grant_key *key)
{
	(void)bpf_map_delete_elem(maps->grants, key);
}

void grants_keep_only(const struct network_maps *maps, uint64_t cgroup, uint32_t table,
		      uint32_t epoch)
{
	ARRAY(struct grant_key) stale = {0};
	struct grant_key key = first_key(cgroup);
	struct grant grant;

	if (bpf_map_lookup_elem(maps->grants, &key, &grant))
		return;
	while (!bpf_map_get_next_key(maps->grants, &key, &key) && cgroup_of(&key) == cgroup)
		if (key.table != table || bpf_map_lookup_elem(maps->grants, &key, &grant) ||
		    grant.epoch < epoch)
			*PUSH(&stale) = key;
	/* The walk gives single ports first. A refusal must outlast the grant that it narrows. */
	while (stale.count)
		grant_remove(maps, &stale.items[--stale.count]);
	free(stale.items);
}

static struct answer_key answer_key(uint64_t cgroup, uint32_t index)
{
	return (struct answer_key){.bits = 8 * (sizeof(struct answer_key) - sizeof(uint32_t)),
				   .cgroup = {(uint32_t)cgroup, cgroup >> 32},
				   .index = index};
}

/* The map is empty, but for queries that are under way or were lost. */
static void forget_askers(const struct network_maps *maps, uint64_t cgroup)
{
	struct asker_key key, next;
	struct asker asker;

	for (bool more = !bpf_map_get_next_key(maps->askers, NULL, &next); more;) {
		key = next;
		more = !bpf_map_get_next_key(maps->askers, &key, &next);
		if (!bpf_map_lookup_elem(maps->askers, &key, &asker) && asker.cgroup == cgroup)
			(void)bpf_map_delete_elem(maps->askers, &key);
	}
}

void grants_end(const struct network_maps *maps, uint64_t cgroup)
{
	struct grant_key first = first_key(cgroup);
	struct answer_record answer;
	uint32_t count = 0;

	/* Last to first, so that a daemon that dies here leaves the rest where the next looks. */
	while (answer_read(maps, cgroup, count, &answer))
		count++;
	while (count) {
		struct answer_key key = answer_key(cgroup, --count);

		(void)bpf_map_delete_elem(maps->answers, &key);
	}
	grants_keep_only(maps, cgroup, UINT32_MAX, 0);
	forget_askers(maps, cgroup);
	grant_remove(maps, &first);
}

void grants_end_unless(const struct network_maps *maps, bool (*lives)(void *, uint64_t cgroup),
		       void *context)
{
	ARRAY(uint64_t) ended = {0};
	struct grant_key key;
	uint64_t last = 0;

	for (void *at = NULL; !bpf_map_get_next_key(maps->grants, at, &key); at = &key)
		if (EXCHANGE(last, cgroup_of(&key)) != cgroup_of(&key) &&
		    !lives(context, cgroup_of(&key)))
			*PUSH(&ended) = cgroup_of(&key);
	FOR_EACH(cgroup, &ended)
		grants_end(maps, *cgroup);
	free(ended.items);
}

int answer_write(const struct network_maps *maps, uint64_t cgroup, uint32_t index,
		 const struct answer_record *answer)
{
	struct answer_key key = answer_key(cgroup, index);

	if (bpf_map_update_elem(maps->answers, &key, answer, BPF_ANY))
		return fail_errno("cannot store the address of %s", answer->name);
	return 0;
}

bool answer_read(const struct network_maps *maps, uint64_t cgroup, uint32_t index,
		 struct answer_record *answer)
{
	struct answer_key key = answer_key(cgroup, index);

	return !bpf_map_lookup_elem(maps->answers, &key, answer);
}

bool asker_take(const struct network_maps *maps, const struct asker_key *key, struct asker *asker)
{
	if (bpf_map_lookup_and_delete_elem(maps->askers, key, asker))
		return false;
	if (--asker->queries)
		(void)bpf_map_update_elem(maps->askers, key, asker, BPF_NOEXIST);
	return true;
}

int resolver_socket_mark(const struct network_maps *maps, int fd)
{
	uint32_t yes = 1;

	if (bpf_map_update_elem(maps->resolver_sockets, &fd, &yes, BPF_ANY))
		return fail_errno("cannot mark the resolver's socket");
	return 0;
}
