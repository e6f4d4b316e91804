/*
 * Part of sandbox.h: sandboxes around cgroups that something else made. Each object is built with
 * and without FOLLOWS_BINDINGS, so a host that has no bindings pays nothing for them.
 */
#pragma once

#include "binding_records.h"

#ifndef FOLLOWS_BINDINGS
#define FOLLOWS_BINDINGS 0
#endif

#define SPARSE_MAP(name, size, key_type, value_type)                                               \
	struct {                                                                                   \
		__uint(type, BPF_MAP_TYPE_HASH);                                                   \
		__uint(max_entries, size);                                                         \
		__uint(map_flags, BPF_F_NO_PREALLOC);                                              \
		__uint(pinning, LIBBPF_PIN_BY_NAME);                                               \
		__uint(key_size, sizeof(key_type));                                                \
		__uint(value_size, sizeof(value_type));                                            \
	} name SEC(".maps")

/* Every bound cgroup, descendants too, with its innermost sandbox. No depth hides a task. */
SPARSE_MAP(bound_cgroups, MAX_BOUND_CGROUPS, __u64, __u64);
/* Processes of systemd or a container runtime that still prepare a workload. See bindings.bpf.c. */
SPARSE_MAP(preparers, 4096, __u32, __u32);
/* By sandbox, for cgroups that are yet to be made. */
SPARSE_MAP(cgroup_patterns, 1024, __u64, struct kernel_pattern);
SPARSE_MAP(sandbox_only, 256, char[PROGRAM_NAME_SIZE], __u32);

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, WORD_COUNT);
	__uint(pinning, LIBBPF_PIN_BY_NAME);
	__type(key, __u32);
	__type(value, __u64);
} binding_words SEC(".maps");

/* The sandbox that covers the cgroup, or 0. */
INLINE __u64 binding_of(__u64 cgroup)
{
	const __u64 *sandbox = bpf_map_lookup_elem(&bound_cgroups, &cgroup);

	return sandbox ? *sandbox : 0;
}

INLINE bool is_preparer(__u32 pid)
{
	return bpf_map_lookup_elem(&preparers, &pid);
}

INLINE __u64 *binding_word(__u32 index)
{
	return bpf_map_lookup_elem(&binding_words, &index);
}
