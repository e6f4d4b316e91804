#include "sandbox/keeper.h"

#include <fcntl.h>
#include <sodium.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "audit/segments.h"
#include "base/file.h"
#include "binding_maps.h"
#include "cgroup.h"
#include "host.h"
#include "ring.h"
#include "sandbox/adopt.h"
#include "sandbox/binding/binder.h"
#include "sandbox/compiler.h"
#include "sandbox/live.h"
#include "sandbox/loaded.h"
#include "sandbox/pulse.h"
#include "sandbox/reporting.h"
#include "sandbox/temp.h"

#define USUAL_BPFFS "/sys/fs/bpf"
#define TICK_MICROSECONDS 150000
#define REPORTS_PER_TURN 256

static int find_bpffs(const struct mounts *mounts, const char **point)
{
	*point = mounts_find_type(mounts, "bpf");
	if (*point)
		return 0;
	*point = USUAL_BPFFS;
	if (mount("bpf", USUAL_BPFFS, "bpf", MS_NOSUID | MS_NODEV | MS_NOEXEC, "mode=700"))
		return fail_errno("cannot mount bpffs on " USUAL_BPFFS);
	return 0;
}

static int start_enforcer(struct keeper *keeper)
{
	AUTO(mounts) *mounts = NULL;
	const char *cgroup2 = NULL, *bpffs = NULL;
	int err = mounts_read_own(&mounts);

	err = err ?: find_cgroup2(mounts, &cgroup2) ?: find_bpffs(mounts, &bpffs);
	if (err)
		return err;
	keeper->cgroup_root = xformat("%s" PARENT_CGROUP, cgroup2);
	err = folder_create(keeper->cgroup_root, 0755);
	if (err)
		return err;
	AUTO_CLOSE int cgroup_fd = open(keeper->cgroup_root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (cgroup_fd < 0)
		return fail_errno("cannot open %s", keeper->cgroup_root);
	return enforcer_start(bpffs, cgroup_fd, binder_is_wanted(), &keeper->enforcer);
}

static int open_trail(struct keeper *keeper)
{
	if (chmod(AUDIT_FOLDER, 0700) && errno != ENOENT)
		return fail_errno("cannot close " AUDIT_FOLDER " to users");
	return trail_open(LOG_FOLDER, COUNTERS_FILE, &keeper->trail);
}

static void on_report(void *context, const struct report *report)
{
	struct keeper *keeper = context;
	struct sandbox *sandbox = keeper->by_slot[slot_of(report->cgroup)];

	if (sandbox && sandbox->cgroup == report->cgroup)
		sandbox_report(sandbox, report, (const char *)(report + 1));
}

static int on_reports_waiting(sd_event_source *source, int fd, uint32_t events, void *data)
{
	struct keeper *keeper = data;

	(void)source;
	(void)fd;
	(void)events;
	report_ring_read(keeper->ring, REPORTS_PER_TURN);
	return 0;
}

void keeper_read_reports(struct keeper *keeper)
{
	report_ring_read(keeper->ring, WHOLE_RING);
}

/* Polling, unlike inotify, also sees a file change because a link on its way was swapped. */
static int on_tick(sd_event_source *source, uint64_t now, void *data)
{
	struct keeper *keeper = data;

	(void)source;
	(void)now;
	live_follow_settings(keeper);
	LIST_EACH(sandbox, &keeper->sandboxes, link)
		sandbox_forget_previous(sandbox);
	return 0;
}

static int after_each_event(sd_event_source *source, void *data)
{
	struct keeper *keeper = data;

	(void)source;
	/* A job that cannot start fails at once, which the binder has to hear. */
	binder_advance(keeper->binder);
	compiler_start_jobs(keeper);
	binder_advance(keeper->binder);
	trail_flush(keeper->trail);
	if (keeper->count && sd_event_source_get_enabled(keeper->tick, NULL) <= 0) {
		sd_event_source_set_time_relative(keeper->tick, TICK_MICROSECONDS);
		sd_event_source_set_enabled(keeper->tick, SD_EVENT_ONESHOT);
	}
	return 0;
}

static int add_sources(struct keeper *keeper)
{
	int err =
		sd_event_add_io(keeper->loop, &keeper->reports_waiting,
				report_ring_fd(keeper->ring), EPOLLIN, on_reports_waiting, keeper);

	if (err >= 0)
		err = sd_event_add_time(keeper->loop, &keeper->tick, CLOCK_MONOTONIC, 0,
					TICK_MICROSECONDS / 10, on_tick, keeper);
	if (err >= 0)
		err = sd_event_add_post(keeper->loop, &keeper->after_each, after_each_event,
					keeper);
	return err < 0 ? fail_system(err, "cannot set up the event loop") : 0;
}

int keeper_start(sd_event *loop, struct keeper **out)
{
	AUTO(keeper) *keeper = xcalloc(1, sizeof(*keeper));

	keeper->loop = loop;
	TAILQ_INIT(&keeper->jobs);
	if (sodium_init() < 0)
		return fail(-EIO, "cannot start libsodium");
	int err = host_check_kernel() ?: host_check_btf() ?: host_check_lsm();
	err = err ?: start_enforcer(keeper);
	err = err ?: folder_create(RECORD_FOLDER, 0700) ?: folder_create(POLICY_FOLDER, 0700);
	err = err ?: temp_prepare(keeper) ?: folder_create(SPOOL_FOLDER, 0700);
	err = err ?: open_trail(keeper);
	err = err ?: report_ring_open(keeper->enforcer, on_report, keeper, &keeper->ring);
	err = err ?: network_start(loop, keeper->enforcer, &keeper->network);
	err = err ?: add_sources(keeper) ?: adopt_sandboxes(keeper);
	if (err)
		return err;

	AUTO_FREE char *test_cgroup = xformat("%s/self-test", keeper->cgroup_root);
	err = cgroup_prove_enforcement(keeper->enforcer, test_cgroup);
	err = err ?: pulse_start(keeper, &keeper->pulse) ?: binder_start(keeper);
	if (!err)
		*out = MOVE(keeper);
	return err;
}

void keeper_free(struct keeper *keeper)
{
	if (!keeper)
		return;
	LIST_EACH(sandbox, &keeper->sandboxes, link)
		sandbox_end_if_empty(sandbox);
	keeper->stopping = keeper->count > 0;
	binder_free(MOVE(keeper->binder));
	pulse_free(keeper->pulse);
	LIST_EACH(sandbox, &keeper->sandboxes, link)
		sandbox_abandon(sandbox);
	compiler_stop(keeper);
	loaded_drop_spares(keeper);
	/* The parent cgroup can only go if no sandbox is left in it, known or not. */
	if (keeper->cgroup_root && rmdir(keeper->cgroup_root) == 0 && keeper->enforcer &&
	    !kernel_has_bindings(keeper->enforcer))
		enforcer_unpin(keeper->enforcer);

	sd_event_source_disable_unref(keeper->reports_waiting);
	sd_event_source_disable_unref(keeper->tick);
	sd_event_source_disable_unref(keeper->after_each);
	network_free(keeper->network);
	trail_free(keeper->trail);
	report_ring_free(keeper->ring);
	enforcer_free(keeper->enforcer);
	settings_clear(&keeper->settings);
	free(keeper->cgroup_root);
	free(keeper->temp_root.root);
	free(keeper->temp_root.point);
	free(keeper);
}

bool keeper_is_busy(const struct keeper *keeper)
{
	return keeper->count || keeper->removals;
}
