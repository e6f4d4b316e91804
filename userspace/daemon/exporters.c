#include "daemon/exporters.h"

#include <signal.h>
#include <sys/wait.h>

#include "audit/event.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/process.h"
#include "export/outputs.h"

#define TICK_MICROSECONDS 1000000
#define LONGEST_PAUSE_SECONDS 64
#define PARTING_MILLISECONDS 2000

struct exporter {
	pid_t pid;
	bool is_outdated;
	uint64_t started, pause; /* in seconds */
};

struct exporters {
	sd_event_source *timer;
	char *program;
	struct host_config config;
	uint64_t stamp, stamp_at_tick;
	struct exporter of[OUTPUT_COUNT];
};

static bool is_running(struct exporter *exporter)
{
	if (exporter->pid > 0 && waitpid(exporter->pid, NULL, WNOHANG) != 0)
		exporter->pid = 0;
	return exporter->pid > 0;
}

static void launch(const char *program, enum output output, struct exporter *exporter)
{
	AUTO_FREE char *parent = xformat("--parent=%d", getpid());

	exporter->pid = fork_helper(NULL, 0);
	if (exporter->pid != 0)
		return;
	execl(program, "paddock-export", output_names[output], parent, NULL);
	say("cannot export to %s: cannot run %s: %m", output_names[output], program);
	_exit(EXIT_OWN_FAILURE);
}

/* A new token or certificate needs a restart as much as a new address does. */
static uint64_t config_stamp(const struct host_config *config)
{
	return file_stamp(file_stamp(file_stamp(0, HOST_CONFIG_FILE), config->otlp_token_file),
			  config->export_ca_file);
}

/* Once the files hold still. A bad edit changes nothing, and the keeper reports it. */
static void follow_config(struct exporters *exporters)
{
	uint64_t stamp = config_stamp(&exporters->config);

	if (EXCHANGE(exporters->stamp_at_tick, stamp) != stamp ||
	    EXCHANGE(exporters->stamp, stamp) == stamp ||
	    host_config_read(HOST_CONFIG_FILE, &exporters->config))
		return;
	exporters->stamp = config_stamp(&exporters->config);
	for (enum output output = 0; output < OUTPUT_COUNT; output++) {
		exporters->of[output].pause = 0;
		exporters->of[output].is_outdated = true;
	}
}

static void tend(struct exporters *exporters, enum output output)
{
	struct exporter *exporter = &exporters->of[output];
	uint64_t now = clock_milliseconds(CLOCK_BOOTTIME) / 1000;

	if (is_running(exporter) && exporter->is_outdated)
		kill(exporter->pid, SIGTERM);
	if (exporter->pid > 0 || !*output_address(&exporters->config, output) ||
	    now < exporter->started + exporter->pause)
		return;
	bool failed_soon = now < exporter->started + exporter->pause + LONGEST_PAUSE_SECONDS;
	if (!failed_soon || !exporter->pause)
		exporter->pause = 1;
	else if (exporter->pause < LONGEST_PAUSE_SECONDS)
		exporter->pause *= 2;
	exporter->started = now;
	exporter->is_outdated = false;
	launch(exporters->program, output, exporter);
}

static int on_tick(sd_event_source *source, uint64_t now, void *data)
{
	(void)now;
	follow_config(data);
	for (enum output output = 0; output < OUTPUT_COUNT; output++)
		tend(data, output);
	sd_event_source_set_time_relative(source, TICK_MICROSECONDS);
	return sd_event_source_set_enabled(source, SD_EVENT_ONESHOT);
}

int exporters_start(sd_event *loop, struct exporters **out)
{
	AUTO_FREE struct exporters *exporters = xcalloc(1, sizeof(*exporters));
	AUTO_FREE char *program = program_beside("paddock-export");

	if (!program)
		return -ENOENT;
	int err = sd_event_add_time(loop, &exporters->timer, CLOCK_MONOTONIC, 0, 0, on_tick,
				    exporters);
	if (err < 0)
		return fail_system(err, "cannot set up the event loop");
	exporters->program = MOVE(program);
	exporters->stamp_at_tick = config_stamp(&exporters->config);
	*out = MOVE(exporters);
	return 0;
}

void exporters_free(struct exporters *exporters)
{
	uint64_t deadline = clock_milliseconds(CLOCK_BOOTTIME) + PARTING_MILLISECONDS;

	if (!exporters)
		return;
	for (enum output output = 0; output < OUTPUT_COUNT; output++)
		if (is_running(&exporters->of[output]))
			kill(exporters->of[output].pid, SIGTERM);
	for (enum output output = 0; output < OUTPUT_COUNT; output++) {
		struct exporter *exporter = &exporters->of[output];

		while (is_running(exporter) && clock_milliseconds(CLOCK_BOOTTIME) < deadline)
			usleep(5000);
		if (is_running(exporter) && kill(exporter->pid, SIGKILL) == 0)
			waitpid(exporter->pid, NULL, 0);
	}
	sd_event_source_disable_unref(exporters->timer);
	free(exporters->program);
	free(exporters);
}
