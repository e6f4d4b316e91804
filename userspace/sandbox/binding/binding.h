/*
 * A binding is a sandbox around cgroups that something else made. All cgroups that match it share
 * that one sandbox, so it is ready before they are. binding.c has its life, cgroups.c its
 * place in the cgroup tree, and binder.c keeps all bindings in step with their files.
 */
#pragma once

#include "sandbox/live.h"

enum binding_origin {
	ORIGIN_CONFIGURATION,
	ORIGIN_UNIT,   /* attached, for the present cgroup of that path and all later ones */
	ORIGIN_CGROUP, /* attached, until the cgroup is removed */
};

struct binding {
	struct binding_terms terms;
	enum binding_origin origin;
	uint64_t cgroup;  /* with ORIGIN_CGROUP, its id */
	cJSON *container; /* id, name and image, or NULL */
	char *text;       /* of the settings file when it could last be read, or NULL */

	uint64_t stamp, stamp_at_tick;
	char *read_error, *error; /* why the file, and why its last text, is not in force */
	unsigned builds;          /* under way */
	bool is_stale, is_placed;
	bool is_leaving; /* it has been removed from the configuration */
	bool audit_mode; /* of the policy that is being built */
};

struct binding_plan {
	const struct binding_terms *terms;
	enum binding_origin origin;
	int proc_fd; /* of a process in the namespaces that paths and hosts are meant for */
	const cJSON *container;
};

/* The sandbox confines nothing until its policy has been built. */
int binding_create(struct keeper *keeper, const struct binding_plan *plan, struct sandbox **out);
void binding_end(struct sandbox *sandbox);
void binding_read_settings(struct sandbox *sandbox);
/* Starts to build the policy, from the binding's settings and those of the bindings around it. */
void binding_build(struct sandbox *sandbox);
/* Sets `far_space` from the bindings around it. */
int binding_find_far_space(struct sandbox *sandbox);
/* Has the binding, and those within it, built again. */
void binding_touch(struct sandbox *sandbox);
void binding_set_error(struct binding *binding, const char *message);

cJSON *binding_to_json(const struct binding *binding);
struct binding *binding_from_json(const cJSON *json);
void binding_free(struct binding *binding);

#define EACH_BINDING(sandbox, keeper)                                                              \
	LIST_EACH(sandbox, &(keeper)->sandboxes, link)                                             \
		if (sandbox->binding)

/* Fails if the pattern would take in systemd, the daemon, or part of another binding. */
int binding_check_place(const struct keeper *keeper, const char *pattern);
bool binding_encloses(const struct binding *outer, const struct binding *inner);
struct sandbox *binding_around(const struct sandbox *sandbox);
/* The innermost sandbox that is in force for this path within cgroup2, or NULL. */
struct sandbox *binding_at(const struct keeper *keeper, const char *cgroup);
/* Puts the binding in force for the cgroups that match it, or takes it away from them. */
int binding_place(struct sandbox *sandbox, bool in_force);
/* The id of the cgroup at this path within cgroup2, or 0. */
uint64_t cgroup_at(const struct keeper *keeper, const char *cgroup);
