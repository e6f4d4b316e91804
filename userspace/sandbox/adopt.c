#include "sandbox/adopt.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "cgroup.h"
#include "rule_maps.h"
#include "sandbox/binding/binding.h"
#include "sandbox/loaded.h"
#include "sandbox/record.h"
#include "sandbox/reporting.h"
#include "sandbox/space.h"
#include "sandbox/temp.h"

static int compare_views(const void *a, const void *b)
{
	uint32_t first = ((const struct view_key *)a)->view;
	uint32_t second = ((const struct view_key *)b)->view;

	return (first > second) - (first < second);
}

/* Gives each view to the sandbox that uses it, and removes the rest. */
static void adopt_views(struct keeper *keeper)
{
	size_t count, end;
	AUTO_FREE struct view_key *keys = view_list(keeper->enforcer, &count);

	if (count)
		qsort(keys, count, sizeof(*keys), compare_views);
	for (size_t first = 0; first < count; first = end) {
		struct view *view = NULL;

		keeper->last_view = keys[first].view;
		for (end = first; end < count && keys[end].view == keeper->last_view;)
			end++;
		LIST_EACH(sandbox, &keeper->sandboxes, link)
			if (sandbox->slot->rules.view == keeper->last_view)
				view = &sandbox->view;
		if (!view) {
			view_remove(keeper->enforcer, keys + first, end - first);
			continue;
		}
		view->count = end - first;
		view->keys = xcalloc(view->count, sizeof(*keys));
		memcpy(view->keys, keys + first, view->count * sizeof(*keys));
	}
}

static int restore(struct sandbox *sandbox)
{
	struct keeper *keeper = sandbox->keeper;
	const struct charter *charter = &sandbox->charter;
	int err = record_load(sandbox)
			  ?: loaded_adopt(keeper, sandbox->slot->rules.table, charter->identity.uid,
					  &sandbox->loaded);

	if (err && !sandbox->binding) /* A binding can be built again. */
		return err;
	AUTO_CLOSE int proc_fd = process_find(&charter->surroundings);
	if (proc_fd >= 0)
		(void)space_get(keeper, proc_fd, &charter->surroundings, &sandbox->space);
	err = sandbox_join_network(sandbox, proc_fd, true);
	if (!sandbox->loaded)
		return err;
	err = err
		      ?: network_prepare(sandbox->member, sandbox->loaded->policy,
					 sandbox->loaded->table);
	if (err)
		return err;
	network_commit(sandbox->member);
	return sandbox->space
		       ? 0
		       : fail(-ESRCH, "no process is left in the namespaces that it started in");
}

static int adopt(struct keeper *keeper, const char *name)
{
	AUTO_FREE char *path = xformat("%s/%s", keeper->cgroup_root, name);
	struct stat status;

	if (stat(path, &status) || !S_ISDIR(status.st_mode))
		return 0;
	struct slot *slot = enforcer_slot(keeper->enforcer, status.st_ino);
	if (strlen(name) != ID_DIGITS || slot->cgroup != status.st_ino) {
		if (cgroup_is_populated(path))
			say("%s is not confined: its pinned rules were removed", path);
		cgroup_remove(path);
		return 0;
	}

	struct sandbox *sandbox = sandbox_new(keeper, name);
	sandbox->cgroup = status.st_ino;
	sandbox_take_slot(sandbox);
	if (sandbox_open_recorder(sandbox, true))
		say("%s", last_error());
	if (restore(sandbox) && cgroup_is_populated(path)) {
		set_error("sandbox %s keeps its rules, but they can no longer change: %s", name,
			  last_error());
		say("%s", last_error());
		sandbox_notice(sandbox, "policy-error", last_error());
	}
	return sandbox_watch(sandbox);
}

static void adopt_bound(struct keeper *keeper, uint64_t number)
{
	AUTO_FREE char *id = xformat("%0*llx", ID_DIGITS, number & ~BOUND_BIT);
	struct sandbox *sandbox = sandbox_new(keeper, id);

	sandbox->cgroup = number;
	sandbox_take_slot(sandbox);
	if (sandbox_open_recorder(sandbox, true) || restore(sandbox))
		say("sandbox %s keeps its rules, but they can no longer change: %s", id,
		    last_error());
}

/* Waiting reports may name a policy that was replaced just before the last daemon went. */
static void deliver_waiting_reports(struct keeper *keeper)
{
	ARRAY(struct loaded *) held = {0};
	AUTO_STRINGS names = {0};

	(void)folder_list(POLICY_FOLDER, &names);
	FOR_EACH(name, &names)
		(void)loaded_adopt(keeper, (uint32_t)strtoul(*name, NULL, 10), 0, PUSH(&held));
	keeper_read_reports(keeper);
	/* Only the sweep knows which tables sandboxes without a record still use. */
	keeper->stopping = true;
	FOR_EACH(loaded, &held)
		loaded_free(*loaded);
	keeper->stopping = false;
	free(held.items);
}

static void sweep_folder(struct keeper *keeper, const char *folder)
{
	AUTO_STRINGS names = {0};

	(void)folder_list(folder, &names);
	FOR_EACH(name, &names) {
		AUTO_FREE char *path = xformat("%s/%s", folder, *name);

		if (!sandbox_find(keeper, *name) && unlink(path) && errno == EISDIR)
			temp_remove(keeper, path);
	}
}

int adopt_sandboxes(struct keeper *keeper)
{
	AUTO_STRINGS names = {0};
	int err = folder_list(keeper->cgroup_root, &names);

	keeper->adopting = true;
	FOR_EACH(name, &names)
		err = err ?: adopt(keeper, *name);
	if (err)
		return err;
	for (uint32_t i = 0; i < SLOT_COUNT; i++) {
		struct slot *slot = enforcer_slot_at(keeper->enforcer, i);

		if (slot->cgroup & BOUND_BIT)
			adopt_bound(keeper, slot->cgroup);
		else if (slot->cgroup && !keeper->by_slot[i])
			*slot = (struct slot){0};
	}
	/* A view without the far names would allow more, so such a sandbox keeps the one it has. */
	EACH_BINDING(sandbox, keeper)
		if (sandbox->space && binding_find_far_space(sandbox))
			space_free(MOVE(sandbox->space));
	adopt_views(keeper);
	deliver_waiting_reports(keeper);
	keeper->adopting = false;
	LIST_EACH(sandbox, &keeper->sandboxes, link) {
		sandbox_follow_mounts(sandbox);
		sandbox_end_if_empty(sandbox);
	}
	loaded_sweep(keeper);
	sweep_folder(keeper, RECORD_FOLDER);
	sweep_folder(keeper, SPOOL_FOLDER);
	sweep_folder(keeper, keeper->temp_root.point);
	return 0;
}
