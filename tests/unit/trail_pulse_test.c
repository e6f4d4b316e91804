/* The daemon's own timer, under a clock that the test moves. make/tests.mk links the wrappers. */
#include "audit/event.h"
#include "sandbox/pulse.h"
#include "support/stage.h"
/* Last, as it replaces fail(). */
#include "support/unit.h"

static uint64_t clock_now = 1000000;

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
uint64_t __wrap_clock_milliseconds(clockid_t clock)
{
	(void)clock;
	return clock_now;
}

/* These two would read the machine's own settings. */
int __wrap_settings_refresh(struct settings *settings)
{
	(void)settings;
	return 0;
}

void __wrap_live_follow_settings(struct keeper *keeper)
{
	(void)keeper;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static void tick_after(struct stage *stage, uint64_t milliseconds, const char *wanted)
{
	AUTO_FREE char *path = xformat("%s/log/000000000000001.jsonl", stage->folder);
	AUTO_BUFFER log = {0}, operations = {0};

	clock_now += milliseconds;
	assert_int_equal(sd_event_run(stage->keeper.loop, UINT64_MAX), 1);
	trail_flush(stage->keeper.trail);
	assert_int_equal(file_read(path, 1 << 20, &log), 0);
	for (char *rest = log.data, *line; (line = strsep(&rest, "\n")) && *line;) {
		const char *operation = event_own_text(line, "operation");

		buffer_format(&operations, " %.*s", (int)strcspn(operation, "\""), operation);
	}
	assert_string_equal(operations.data + 1, wanted);
}

static void a_heartbeat_comes_after_50_quiet_seconds(void **state)
{
	char folder[] = "/tmp/paddock-pulse-XXXXXX";
	struct stage *stage = stage_open(mkdtemp(folder), "{}");
	struct pulse *pulse = NULL;

	(void)state;
	assert_true(sd_event_new(&stage->keeper.loop) >= 0);
	assert_int_equal(pulse_start(&stage->keeper, &pulse), 0);
	tick_after(stage, 49999, "daemon-start");
	tick_after(stage, 1, "daemon-start heartbeat");
	tick_after(stage, 49999, "daemon-start heartbeat");
	tick_after(stage, 1, "daemon-start heartbeat heartbeat");
	pulse_free(pulse);
	sd_event_unref(stage->keeper.loop);
	stage_close(stage);
	assert_int_equal(folder_remove(folder), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_heartbeat_comes_after_50_quiet_seconds)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
