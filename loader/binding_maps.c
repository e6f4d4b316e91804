#include "binding_maps.h"

#include <bpf/bpf.h>
#include <string.h>

static int word_set(struct enforcer *enforcer, uint32_t index, uint64_t value)
{
	if (bpf_map_update_elem(enforcer_map(enforcer, "binding_words"), &index, &value, BPF_ANY))
		return fail_errno("cannot tell the kernel of a change in the bindings");
	return 0;
}

/* Makes the programs forget which cgroups they have found to be in no sandbox. */
static int change_stamp(struct enforcer *enforcer)
{
	uint64_t stamp = 0;

	if (bpf_map_lookup_elem(enforcer_map(enforcer, "binding_words"), &(uint32_t){WORD_STAMP},
				&stamp))
		return fail_errno("cannot read the bindings' stamp");
	return word_set(enforcer, WORD_STAMP, stamp + GOLDEN_RATIO);
}

int cgroup_bind(struct enforcer *enforcer, uint64_t cgroup, uint64_t sandbox)
{
	int map = enforcer_map(enforcer, "bound_cgroups");

	if (!sandbox)
		(void)bpf_map_delete_elem(map, &cgroup);
	else if (bpf_map_update_elem(map, &cgroup, &sandbox, BPF_ANY))
		return fail_errno("cannot bind more cgroups (the limit is %d)", MAX_BOUND_CGROUPS);
	return sandbox ? change_stamp(enforcer) : 0;
}

int pattern_install(struct enforcer *enforcer, uint64_t sandbox,
		    const struct kernel_pattern *pattern)
{
	if (bpf_map_update_elem(enforcer_map(enforcer, "cgroup_patterns"), &sandbox, pattern,
				BPF_ANY))
		return fail_errno("the kernel has no room for another pattern");
	return 0;
}

void pattern_remove(struct enforcer *enforcer, uint64_t sandbox)
{
	(void)bpf_map_delete_elem(enforcer_map(enforcer, "cgroup_patterns"), &sandbox);
}

int preparer_set(struct enforcer *enforcer, uint32_t pid, bool prepares)
{
	int map = enforcer_map(enforcer, "preparers");

	if (!prepares)
		(void)bpf_map_delete_elem(map, &pid);
	else if (bpf_map_update_elem(map, &pid, &pid, BPF_ANY))
		return fail_errno("too many containers are starting at once");
	return 0;
}

static bool is_listed(const char *key, const char (*names)[PROGRAM_NAME_SIZE], size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (memcmp(key, names[i], PROGRAM_NAME_SIZE) == 0)
			return true;
	return false;
}

int sandbox_only_replace(struct enforcer *enforcer, const char (*names)[PROGRAM_NAME_SIZE],
			 size_t count)
{
	int map = enforcer_map(enforcer, "sandbox_only");
	char key[PROGRAM_NAME_SIZE], next[PROGRAM_NAME_SIZE];
	const uint32_t present = 1;

	for (bool more = !bpf_map_get_next_key(map, NULL, next); more;) {
		memcpy(key, next, sizeof(key));
		more = !bpf_map_get_next_key(map, key, next);
		if (!is_listed(key, names, count))
			(void)bpf_map_delete_elem(map, key);
	}
	for (size_t i = 0; i < count; i++)
		if (bpf_map_update_elem(map, names[i], &present, BPF_ANY))
			return fail_errno("cannot give the kernel the sandboxOnly entry %s",
					  names[i]);
	return word_set(enforcer, WORD_NO_SANDBOX_ONLY, count == 0);
}

bool kernel_has_bindings(struct enforcer *enforcer)
{
	char key[PROGRAM_NAME_SIZE];

	for (uint32_t i = 0; i < SLOT_COUNT; i++)
		if (enforcer_slot_at(enforcer, i)->cgroup & BOUND_BIT)
			return true;
	return !bpf_map_get_next_key(enforcer_map(enforcer, "sandbox_only"), NULL, key);
}
