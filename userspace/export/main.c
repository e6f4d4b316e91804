/* paddock-export: serves one output. It opens what it needs as root, and then gives that up. */
#include <curl/curl.h>
#include <signal.h>
#include <sodium.h>
#include <sys/file.h>
#include <sys/prctl.h>

#include "audit/segments.h"
#include "base/process.h"
#include "base/text.h"
#include "cli/options.h"
#include "export/cursor.h"
#include "export/metrics.h"
#include "export/pump.h"

static const char usage[] =
	"Usage: paddock-export otlp|syslog|journal|metrics [OPTION]...\n"
	"Sends the log to one output. The daemon runs this for each that is configured.\n\n"
	"  --config FILE    in place of " HOST_CONFIG_FILE "\n"
	"  --log FOLDER     in place of " LOG_FOLDER "\n"
	"  --state FOLDER   for the cursor, in place of " AUDIT_FOLDER "\n"
	"  --counters FILE  for metrics, in place of " COUNTERS_FILE "\n"
	"  --once           end with the log, or with 1 at the first failure\n"
	"  --parent PID     end when that process, its parent, does\n";

struct job {
	enum output output;
	const char *config_file, *log, *state, *counters, *parent;
	bool once;
	struct host_config config;
};

static bool parse_options(int argc, char **argv, struct job *job)
{
	static const struct option options[] = {{"config", required_argument, NULL, 0},
						{"log", required_argument, NULL, 1},
						{"state", required_argument, NULL, 2},
						{"counters", required_argument, NULL, 3},
						{"parent", required_argument, NULL, 4},
						{"once", no_argument, NULL, 'o'},
						{0}};
	const char **values[] = {&job->config_file, &job->log, &job->state, &job->counters,
				 &job->parent};
	const char *output = "";
	size_t operands = 0;

	for (int option; (option = next_argument(argc, argv, options, usage)) != OPTIONS_END;) {
		if (option == OPTIONS_BAD)
			return false;
		if (option == OPTIONS_OPERAND)
			output = operands++ ? "" : optarg;
		else if (option == 'o')
			job->once = true;
		else
			*values[option] = optarg;
	}
	for (job->output = 0; job->output < OUTPUT_COUNT; job->output++)
		if (equals(output, output_names[job->output]))
			return true;
	say("name one output: otlp, syslog, journal or metrics; see `paddock-export --help`");
	return false;
}

/* A change of user clears the signal for the parent's end, so that comes second. */
static int give_up_privilege(const struct job *job)
{
	int err = become_nobody();

	if (!err && job->parent &&
	    (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != strtol(job->parent, NULL, 10)))
		return fail(-ESRCH, "the daemon has gone");
	return err;
}

static int serve_metrics(const struct job *job)
{
	struct metrics metrics = {0};

	return metrics_open(&job->config, job->counters, job->state, &metrics)
		       ?: give_up_privilege(job) ?: metrics_serve(&metrics);
}

static int send_log(const struct job *job)
{
	static int (*const open_sink[])(const struct host_config *, struct sink **) = {
		[OUTPUT_OTLP] = otlp_open,
		[OUTPUT_SYSLOG] = syslog_open,
		[OUTPUT_JOURNAL] = journal_open,
	};
	struct pump_plan plan = {.name = output_names[job->output], .once = job->once};

	if ((plan.folder = segments_open_folder(job->log)) < 0)
		return plan.folder;
	if ((plan.cursor = cursor_open(job->state, job->output)) < 0)
		return plan.cursor;
	if (flock(plan.cursor, LOCK_EX | LOCK_NB))
		return fail(-EBUSY, "another paddock-export is using the cursor in %s", job->state);
	return open_sink[job->output](&job->config, &plan.sink)
		       ?: give_up_privilege(job) ?: pump_run(&plan);
}

static int run(struct job *job)
{
	sigset_t ending;

	signal(SIGPIPE, SIG_IGN);
	sigemptyset(&ending);
	sigaddset(&ending, SIGTERM);
	sigaddset(&ending, SIGINT);
	sigprocmask(SIG_BLOCK, &ending, NULL);
	if (sodium_init() < 0 || curl_global_init(CURL_GLOBAL_DEFAULT))
		return fail(-EIO, "cannot start libsodium and libcurl");
	int err = host_config_read(job->config_file, &job->config);
	if (err)
		return err;
	if (!*output_address(&job->config, job->output))
		return fail(-EINVAL, "%s gives no address for this output", job->config_file);
	return job->output == OUTPUT_METRICS ? serve_metrics(job) : send_log(job);
}

int main(int argc, char **argv)
{
	struct job job = {.config_file = HOST_CONFIG_FILE,
			  .log = LOG_FOLDER,
			  .state = AUDIT_FOLDER,
			  .counters = COUNTERS_FILE};

	if (!parse_options(argc, argv, &job))
		return EXIT_USAGE;
	int err = run(&job);
	if (err)
		say("%s: %s", output_names[job.output], last_error());
	return err != 0;
}
