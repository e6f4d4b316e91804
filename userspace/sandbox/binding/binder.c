#include "sandbox/binding/binder.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/text.h"
#include "binding_maps.h"
#include "sandbox/binding/binding.h"

#define TICK_MICROSECONDS 500000
/* The lists that were last in force, in the form of the host configuration. */
#define LAST_GOOD_FILE STATE_FOLDER "/last-good-bindings.json"

struct binder {
	struct keeper *keeper;
	sd_event_source *tick;
	uint64_t stamp, stamp_at_tick, settings_version;
	char *error; /* why the host configuration, or a part of it, is not in force */
	bool has_work;
	LIST_HEAD(, binder_wait) waits;
};

void binder_wake(struct binder *binder)
{
	if (binder)
		binder->has_work = true;
}

bool binder_is_wanted(void)
{
	AUTO_FREE struct host_lists *lists = xcalloc(1, sizeof(*lists));

	return host_lists_read(HOST_CONFIG_FILE, lists) == 0 &&
	       (lists->binding_count || lists->sandbox_only_count);
}

static int configure_one(struct keeper *keeper, const struct binding_terms *terms)
{
	EACH_BINDING(sandbox, keeper) {
		struct binding *binding = sandbox->binding;

		if (binding->origin != ORIGIN_CONFIGURATION ||
		    !equals(binding->terms.cgroup, terms->cgroup))
			continue;
		if (memcmp(&binding->terms, terms, sizeof(*terms)) != 0) {
			binding->terms = *terms;
			binding_read_settings(sandbox);
			binding_touch(sandbox);
		}
		return 0;
	}
	AUTO_CLOSE int init = open("/proc/1", O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct sandbox *created;

	return binding_create(
		keeper, &(struct binding_plan){terms, ORIGIN_CONFIGURATION, init, NULL}, &created);
}

static bool is_listed(const struct host_lists *lists, const char *pattern)
{
	for (size_t i = 0; i < lists->binding_count; i++)
		if (equals(lists->bindings[i].cgroup, pattern))
			return true;
	return false;
}

static void note_error(struct binder *binder)
{
	say("%s", last_error());
	free(EXCHANGE(binder->error, xstrdup(last_error())));
}

/* A binding that is no longer listed stays until the others are in force, so no edit opens a gap.
 */
static int put_in_force(struct binder *binder, const struct host_lists *lists)
{
	struct keeper *keeper = binder->keeper;
	int err = lists->sandbox_only_count
			  ? enforcer_follow_bindings(keeper->enforcer, keeper->cgroup_root)
			  : 0;

	err = err
		      ?: sandbox_only_replace(keeper->enforcer, lists->sandbox_only,
					      lists->sandbox_only_count);
	if (err)
		return err;
	EACH_BINDING(sandbox, keeper)
		if (sandbox->binding->origin == ORIGIN_CONFIGURATION)
			sandbox->binding->is_leaving =
				!is_listed(lists, sandbox->binding->terms.cgroup);
	for (size_t i = 0; i < lists->binding_count; i++)
		if (configure_one(keeper, &lists->bindings[i]))
			note_error(binder);
	return 0;
}

static int keep_for_next_boot(const struct host_lists *lists)
{
	AUTO_JSON *json = cJSON_CreateObject();
	cJSON *bindings = cJSON_AddArrayToObject(json, "bindings");
	cJSON *programs = cJSON_AddArrayToObject(json, "sandboxOnly");

	if (!lists->binding_count && !lists->sandbox_only_count)
		return unlink(LAST_GOOD_FILE) && errno != ENOENT
			       ? fail_errno("cannot remove " LAST_GOOD_FILE)
			       : 0;
	for (size_t i = 0; i < lists->binding_count; i++)
		cJSON_AddItemToArray(bindings, binding_terms_to_json(&lists->bindings[i]));
	for (size_t i = 0; i < lists->sandbox_only_count; i++)
		cJSON_AddItemToArray(programs, cJSON_CreateString(lists->sandbox_only[i]));
	AUTO_FREE char *text = json_print(json);
	return file_replace(LAST_GOOD_FILE, 0600, text, strlen(text));
}

static int configure(struct binder *binder)
{
	AUTO_FREE struct host_lists *lists = xcalloc(1, sizeof(*lists));

	binder->stamp = file_stamp(0, HOST_CONFIG_FILE);
	binder->has_work = true;
	free(MOVE(binder->error));
	int err = host_lists_read(HOST_CONFIG_FILE, lists) ?: put_in_force(binder, lists);
	if (err)
		note_error(binder);
	else if (keep_for_next_boot(lists))
		say("%s", last_error());
	return err;
}

void binder_sweep(struct binder *binder)
{
	EACH_BINDING(sandbox, binder->keeper) {
		const struct binding *binding = sandbox->binding;

		if (binding->origin == ORIGIN_CGROUP &&
		    cgroup_at(binder->keeper, binding->terms.cgroup) != binding->cgroup)
			binding_end(sandbox);
	}
}

int binder_reread(struct binder *binder)
{
	(void)settings_refresh(&binder->keeper->settings);
	binder_sweep(binder);
	EACH_BINDING(sandbox, binder->keeper) {
		binding_read_settings(sandbox);
		sandbox->binding->is_stale |= sandbox->binding->error != NULL;
	}
	return configure(binder);
}

/* An editor may empty a file before it writes it, so wait until the file holds still. */
static bool has_changed(const char *path, uint64_t applied, uint64_t *at_tick)
{
	uint64_t stamp = file_stamp(0, path);

	return EXCHANGE(*at_tick, stamp) == stamp && stamp != applied;
}

static int on_tick(sd_event_source *source, uint64_t now, void *data)
{
	struct binder *binder = data;
	struct keeper *keeper = binder->keeper;
	bool managed_changed = EXCHANGE(binder->settings_version, keeper->settings.version) !=
			       keeper->settings.version;

	(void)now;
	binder_sweep(binder);
	if (has_changed(HOST_CONFIG_FILE, binder->stamp, &binder->stamp_at_tick)) {
		(void)settings_refresh(&keeper->settings);
		(void)configure(binder);
	}
	EACH_BINDING(sandbox, keeper) {
		struct binding *binding = sandbox->binding;

		if (has_changed(binding->terms.settings, binding->stamp, &binding->stamp_at_tick))
			binding_read_settings(sandbox);
		if (managed_changed && binding->error)
			binding_touch(sandbox);
	}
	sd_event_source_set_time_relative(source, TICK_MICROSECONDS);
	return sd_event_source_set_enabled(source, SD_EVENT_ONESHOT);
}

/* A configured binding with no usable policy is placed all the same. It then refuses everything. */
static void place_or_drop(struct sandbox *sandbox)
{
	struct binding *binding = sandbox->binding;
	bool is_configured = binding->origin == ORIGIN_CONFIGURATION;

	if ((sandbox->loaded || is_configured) && binding_place(sandbox, true))
		binding_set_error(binding, last_error());
	if (binding->error && is_configured)
		say("%s is not usable until this is mended: %s", binding->terms.cgroup,
		    binding->error);
	else if (binding->error)
		binding_end(sandbox);
}

static bool is_busy(const struct binding *binding)
{
	return binding->is_stale || binding->builds;
}

static bool concerns(const struct binder_wait *wait, const struct sandbox *sandbox)
{
	return !wait->subject || wait->subject == sandbox ||
	       binding_encloses(wait->subject->binding, sandbox->binding);
}

static int fault_of(const struct binding *binding)
{
	const char *error = binding->read_error ?: binding->error;

	return error ? fail(-EINVAL, "%s", error) : 0;
}

static void answer(struct binder *binder, struct binder_wait *wait)
{
	int err = 0;

	EACH_BINDING(sandbox, binder->keeper) {
		if (!concerns(wait, sandbox))
			continue;
		if (is_busy(sandbox->binding))
			return;
		err = err ?: fault_of(sandbox->binding);
	}
	if (wait->subject && !wait->subject->slot)
		err = fault_of(wait->subject->binding) ?: fail(-ESRCH, "the cgroup has gone");
	if (!wait->subject && binder->error)
		err = fail(-EINVAL, "%s", binder->error);
	binder_cancel(wait);
	wait->done(wait->context, err);
}

static void end_unlisted(struct keeper *keeper)
{
	EACH_BINDING(sandbox, keeper)
		if (sandbox->binding->origin == ORIGIN_CONFIGURATION &&
		    !sandbox->binding->is_placed)
			return;
	EACH_BINDING(sandbox, keeper)
		if (sandbox->binding->is_leaving)
			binding_end(sandbox);
}

void binder_advance(struct binder *binder)
{
	while (binder && EXCHANGE(binder->has_work, false)) {
		EACH_BINDING(sandbox, binder->keeper) {
			const struct binding *binding = sandbox->binding;

			if (binding->is_stale)
				binding_build(sandbox);
			else if (!binding->is_placed && !binding->builds)
				place_or_drop(sandbox);
		}
		if (!binder->error)
			end_unlisted(binder->keeper);
		if (!binder->has_work)
			LIST_EACH(wait, &binder->waits, link)
				answer(binder, wait);
	}
}

void binder_await(struct binder *binder, struct binder_wait *wait)
{
	wait->is_waiting = binder->has_work = true;
	LIST_INSERT_HEAD(&binder->waits, wait, link);
}

void binder_cancel(struct binder_wait *wait)
{
	if (EXCHANGE(wait->is_waiting, false))
		LIST_REMOVE(wait, link);
}

/* The last daemon may have died halfway through placing one. */
static void place_adopted(struct binder *binder)
{
	EACH_BINDING(sandbox, binder->keeper)
		sandbox->binding->is_placed = sandbox->slot->rules.table ||
					      sandbox->binding->origin == ORIGIN_CONFIGURATION;
	binder_sweep(binder);
	EACH_BINDING(sandbox, binder->keeper)
		if (sandbox->binding->is_placed && binding_place(sandbox, true))
			say("%s", last_error());
}

/* No policy builds under an unusable configuration, so new bindings refuse everything. */
static void place_last_good(struct binder *binder)
{
	AUTO_FREE struct host_lists *lists = xcalloc(1, sizeof(*lists));

	if (access(LAST_GOOD_FILE, F_OK))
		return;
	if (host_lists_read(LAST_GOOD_FILE, lists) || put_in_force(binder, lists))
		say("%s", last_error());
	binder_advance(binder);
	compiler_start_jobs(binder->keeper);
	binder_advance(binder);
}

int binder_start(struct keeper *keeper)
{
	struct binder *binder = keeper->binder = xcalloc(1, sizeof(*binder));

	binder->keeper = keeper;
	int err = sd_event_add_time(keeper->loop, &binder->tick, CLOCK_MONOTONIC, 0,
				    TICK_MICROSECONDS / 5, on_tick, binder);
	if (err < 0)
		return fail_system(err, "cannot set up the event loop");
	place_adopted(binder);
	if (binder_reread(binder) == 0)
		return 0;
	AUTO_FREE char *message = xstrdup(last_error());

	place_last_good(binder);
	/* Units that require the service must not start with their bindings unknown. */
	return getenv("NOTIFY_SOCKET") ? fail(-EINVAL, "%s", message) : 0;
}

void binder_free(struct binder *binder)
{
	if (!binder)
		return;
	LIST_EACH(wait, &binder->waits, link)
		binder_cancel(wait);
	sd_event_source_disable_unref(binder->tick);
	free(binder->error);
	free(binder);
}
