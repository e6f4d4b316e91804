#include "sandbox/pulse.h"

#include <malloc.h>

#include "base/clock.h"
#include "sandbox/live.h"
#include "sandbox/reporting.h"

#define TICK_MICROSECONDS 1000000
#define HEARTBEAT_MILLISECONDS 50000

struct pulse {
	struct keeper *keeper;
	sd_event_source *timer;
	uint64_t told_at, settings_stamp;
};

static void update_gauges(const struct keeper *keeper)
{
	struct counters *counters = keeper->trail->counters;
	uint64_t auditing = 0;

	LIST_EACH(sandbox, &keeper->sandboxes, link)
		auditing += !!(sandbox->slot->flags & SLOT_AUDIT);
	counters->sandboxes = keeper->count;
	counters->auditing = auditing;
	counters->settings_unusable = keeper->settings.error != NULL;
	counters->last_tick = (uint64_t)time(NULL);
}

static void tell_state(struct pulse *pulse, const char *operation, const char *message)
{
	const struct settings *settings = &pulse->keeper->settings;

	/* Defaults must not stand in for a limit that cannot be read, or they could remove files.
	 */
	if (settings->version)
		trail_configure(pulse->keeper->trail, &settings->host);
	update_gauges(pulse->keeper);
	trail_host_state(pulse->keeper->trail, operation, message, settings->managed,
			 settings->error);
	pulse->told_at = clock_milliseconds(CLOCK_BOOTTIME);
	pulse->settings_stamp = settings->stamp;
}

static int on_tick(sd_event_source *source, uint64_t now, void *data)
{
	struct pulse *pulse = data;
	struct keeper *keeper = pulse->keeper;

	(void)now;
	event_learn_host_name();
	if (!keeper->count) /* Otherwise the keeper does, and more often. */
		live_follow_settings(keeper);
	LIST_EACH(sandbox, &keeper->sandboxes, link)
		sandbox_tick_events(sandbox);
	update_gauges(keeper);
	if (pulse->settings_stamp != keeper->settings.stamp)
		tell_state(pulse, "settings-changed",
			   "managed settings or the host configuration changed");
	else if (clock_milliseconds(CLOCK_BOOTTIME) - pulse->told_at >= HEARTBEAT_MILLISECONDS)
		tell_state(pulse, "heartbeat", "the daemon is running");
	log_tidy(keeper->trail->log);
	malloc_trim(0); /* Or what a large policy, or the kernel's BTF, once took would stay. */
	sd_event_source_set_time_relative(source, TICK_MICROSECONDS);
	return sd_event_source_set_enabled(source, SD_EVENT_ONESHOT);
}

int pulse_start(struct keeper *keeper, struct pulse **out)
{
	AUTO_FREE struct pulse *pulse = xcalloc(1, sizeof(*pulse));
	int err = sd_event_add_time_relative(keeper->loop, &pulse->timer, CLOCK_MONOTONIC,
					     TICK_MICROSECONDS, 0, on_tick, pulse);

	if (err < 0)
		return fail_system(err, "cannot set up the event loop");
	pulse->keeper = keeper;
	(void)settings_refresh(&keeper->settings);
	tell_state(pulse, "daemon-start", "the daemon started");
	trail_flush(keeper->trail);
	*out = MOVE(pulse);
	return 0;
}

void pulse_free(struct pulse *pulse)
{
	if (!pulse)
		return;
	LIST_EACH(sandbox, &pulse->keeper->sandboxes, link)
		sandbox_settle_events(sandbox);
	tell_state(pulse, "daemon-stop", "the daemon stopped");
	sd_event_source_disable_unref(pulse->timer);
	free(pulse);
}
