#include <dirent.h>
#include <sys/stat.h>

#include "base/text.h"
#include "binding_maps.h"
#include "policy/cgroup_pattern.h"
#include "sandbox/binding/binding.h"

static char *mounted_path(const struct keeper *keeper, const char *cgroup)
{
	size_t length = strlen(keeper->cgroup_root) - strlen(PARENT_CGROUP);

	return xformat("%.*s%s", (int)length, keeper->cgroup_root, cgroup);
}

uint64_t cgroup_at(const struct keeper *keeper, const char *cgroup)
{
	AUTO_FREE char *path = mounted_path(keeper, cgroup);
	struct stat status;

	return stat(path, &status) || !S_ISDIR(status.st_mode) ? 0 : status.st_ino;
}

/* What is attached to a cgroup nests within what the configuration says of the same one. */
static uint32_t rank_of(const struct binding *binding)
{
	return pattern_rank(binding->terms.cgroup) + (binding->origin != ORIGIN_CONFIGURATION);
}

bool binding_encloses(const struct binding *outer, const struct binding *inner)
{
	return pattern_covers(outer->terms.cgroup, inner->terms.cgroup) &&
	       rank_of(outer) < rank_of(inner);
}

static struct sandbox *innermost(struct sandbox *a, struct sandbox *b)
{
	return a && rank_of(a->binding) > rank_of(b->binding) ? a : b;
}

struct sandbox *binding_around(const struct sandbox *sandbox)
{
	struct sandbox *found = NULL;

	EACH_BINDING(other, sandbox->keeper)
		if (binding_encloses(other->binding, sandbox->binding))
			found = innermost(found, other);
	return found;
}

struct sandbox *binding_at(const struct keeper *keeper, const char *cgroup)
{
	struct sandbox *found = NULL;

	EACH_BINDING(sandbox, keeper)
		if (sandbox->binding->is_placed &&
		    pattern_covers(sandbox->binding->terms.cgroup, cgroup))
			found = innermost(found, sandbox);
	return found;
}

int binding_check_place(const struct keeper *keeper, const char *pattern)
{
	AUTO_FREE char *own = process_cgroup(getpid());

	if (patterns_meet(pattern, PARENT_CGROUP))
		return fail(-EINVAL,
			    "%s reaches into " PARENT_CGROUP ", which is for `paddock run`",
			    pattern);
	if (pattern_covers(pattern, "/init.scope") || (own && pattern_covers(pattern, own)))
		return fail(-EINVAL,
			    "%s would confine systemd or paddock's daemon\n"
			    "Fix: give the workloads a slice of their own, and bind that.",
			    pattern);
	EACH_BINDING(other, keeper)
		if (!other->binding->is_leaving &&
		    patterns_cross(pattern, other->binding->terms.cgroup))
			return fail(-EINVAL,
				    "%s and %s overlap in part\n"
				    "Fix: make one cover the other, or part them.",
				    pattern, other->binding->terms.cgroup);
	return 0;
}

static int bind_one(struct keeper *keeper, const char *cgroup)
{
	const struct sandbox *sandbox = binding_at(keeper, cgroup);
	uint64_t id = cgroup_at(keeper, cgroup);

	return id ? cgroup_bind(keeper->enforcer, id, sandbox ? sandbox->cgroup : 0) : 0;
}

/*
 * Parents first. Listing a folder waits for a mkdir that is under way in it, so a new cgroup is
 * either listed here or inherits from its parent in the kernel.
 */
static int bind_all(struct keeper *keeper, const char *pattern)
{
	AUTO_STRINGS queue = {0};
	const char *star = strchr(pattern, '*');
	const char *end = star ? memrchr(pattern, '/', (size_t)(star - pattern)) : NULL;
	int err = 0;

	*PUSH(&queue) = xstrndup(pattern, end ? (size_t)(end - pattern) : strlen(pattern));
	for (size_t i = 0; i < queue.count; i++) {
		const char *cgroup = queue.items[i];
		AUTO_FREE char *path = mounted_path(keeper, cgroup);

		if (!patterns_meet(pattern, cgroup))
			continue;
		if (pattern_covers(pattern, cgroup))
			err = bind_one(keeper, cgroup) ?: err;
		DIR *folder = opendir(path);
		if (!folder) {
			err = errno == ENOENT ? err : fail_errno("cannot list %s", path);
			continue;
		}
		for (const struct dirent *entry; (entry = readdir(folder));)
			if (entry->d_type == DT_DIR && !equals(entry->d_name, ".") &&
			    !equals(entry->d_name, ".."))
				*PUSH(&queue) = xformat("%s/%s", cgroup, entry->d_name);
		closedir(folder);
	}
	return err;
}

int binding_place(struct sandbox *sandbox, bool in_force)
{
	struct binding *binding = sandbox->binding;
	struct enforcer *enforcer = sandbox->keeper->enforcer;
	struct kernel_pattern pattern;
	int err = 0;

	binding->is_placed = in_force;
	if (!in_force) {
		pattern_remove(enforcer, sandbox->cgroup);
	} else if (binding->origin != ORIGIN_CGROUP) {
		err = pattern_for_kernel(binding->terms.cgroup, &pattern);
		pattern.rank = rank_of(binding);
		err = err ?: pattern_install(enforcer, sandbox->cgroup, &pattern);
	}
	return err ?: bind_all(sandbox->keeper, binding->terms.cgroup);
}
