/* The maps behind the network's programs. A sandbox is known by its cgroup id. */
#pragma once

#include <stdint.h>

#include "enforcer.h"
#include "network_records.h"

struct network_maps {
	int grants, answers, askers, resolver_sockets; /* borrowed from the enforcer */
	struct network_slot *slots;
};

int network_maps_open(struct enforcer *enforcer, struct network_maps *maps);
void network_maps_close(struct network_maps *maps);

/* Comes before a sandbox's first grant or answer. */
int grants_begin(const struct network_maps *maps, uint64_t cgroup);
int grant_write(const struct network_maps *maps, const struct grant_key *key, struct grant grant);
void grant_remove(const struct network_maps *maps, const struct grant_key *key);
/* Removes the sandbox's grants under other tables, and those written before `epoch`. */
void grants_keep_only(const struct network_maps *maps, uint64_t cgroup, uint32_t table,
		      uint32_t epoch);
/* Removes all of the sandbox's grants, answers and queries. */
void grants_end(const struct network_maps *maps, uint64_t cgroup);
/* Does that for each sandbox that has ended. */
void grants_end_unless(const struct network_maps *maps, bool (*lives)(void *, uint64_t cgroup),
		       void *context);

int answer_write(const struct network_maps *maps, uint64_t cgroup, uint32_t index,
		 const struct answer_record *answer);
bool answer_read(const struct network_maps *maps, uint64_t cgroup, uint32_t index,
		 struct answer_record *answer);

/* False if no sandbox sent that query. Each query can be taken once. */
bool asker_take(const struct network_maps *maps, const struct asker_key *key, struct asker *asker);

/* The kernel delivers a sandbox's queries to marked sockets only. */
int resolver_socket_mark(const struct network_maps *maps, int fd);
