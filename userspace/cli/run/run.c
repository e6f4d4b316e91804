#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>

#include "audit/mask.h"
#include "audit/summary.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/reach.h"
#include "cli/run/caches.h"
#include "cli/run/client.h"
#include "cli/run/invoker.h"
#include "cli/run/launch.h"
#include "cli/run/supervise.h"
#include "cli/run/window.h"
#include "cli/trust.h"
#include "control/client.h"

#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127
#define SHOWN_COMMAND_SIZE 1024
/* How long a daemon that is being restarted may take to listen again. */
#define RESTART_ATTEMPTS 30
#define RESTART_PAUSE_MICROSECONDS 100000

static const char usage[] =
	"Usage: paddock run [OPTION]... [--] COMMAND [ARGUMENT]...\n"
	"Runs COMMAND, and all that it starts, confined by your Claude Code settings.\n\n"
	"  --settings FILE  more settings, as a file or as JSON text; may be repeated\n"
	"  --mode MODE      enforce (the default), or audit to record and allow\n"
	"  --profile NAME   claude-code or base; by default it follows from COMMAND\n"
	"  --events FILE    append each violation to FILE, as a line of OCSF JSON\n\n"
	"Exits as COMMAND does, or with 125 if paddock itself fails, 126 if COMMAND cannot\n"
	"run and 127 if it is not found.\n";

struct run {
	struct strings settings;
	const char *events_path, *profile;
	bool audit_mode;
	char **command;
	size_t word_count;

	int daemon, events;
	int events_error;
	struct launch launch;
	struct summary *summary;
	struct agent agent;
	struct window window;
	struct strings watched;
	uint64_t stamp_applied, stamp_seen;
};

static void run_clear(struct run *run)
{
	strings_clear(&run->settings);
	strings_clear(&run->watched);
	fd_close(&run->daemon);
	fd_close(&run->events);
	launch_clear(&run->launch);
	summary_free(run->summary);
	client_clear(&run->agent);
	window_clear(&run->window);
}

static bool parse_options(int argc, char **argv, struct run *run)
{
	static const struct option options[] = {{"settings", required_argument, NULL, 's'},
						{"mode", required_argument, NULL, 'm'},
						{"events", required_argument, NULL, 'e'},
						{"profile", required_argument, NULL, 'p'},
						{0}};
	int option;

	while ((option = next_option(argc, argv, options, usage)) > 0) {
		if (option == 's') {
			strings_add(&run->settings, optarg);
		} else if (option == 'e') {
			run->events_path = optarg;
		} else if (option == 'p') {
			run->profile = optarg;
		} else if (equals(optarg, "audit") || equals(optarg, "enforce")) {
			run->audit_mode = equals(optarg, "audit");
		} else {
			say("--mode is enforce or audit, not \"%s\"", optarg);
			return false;
		}
	}
	run->command = argv + optind;
	run->word_count = (size_t)(argc - optind);
	if (option == OPTIONS_END && optind == argc)
		say("nothing to run; try `paddock run -- bash`");
	return option == OPTIONS_END && optind < argc;
}

static int exec_command(void *context)
{
	struct run *run = context;
	char **command = run->agent.words.count ? client_finish(&run->agent) : run->command;

	if (!command) {
		say("%s", last_error());
		return EXIT_OWN_FAILURE;
	}
	execvp(command[0], command);
	int cause = errno;
	say("cannot run %s: %s", command[0], strerror(cause));
	return cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

static void take_event(void *context, const char *line, size_t size)
{
	struct run *run = context;
	AUTO_JSON *event = cJSON_ParseWithLength(line, size);

	summary_add(run->summary, event);
	window_add_event(&run->window, line, size);
	int err = run->events < 0 ? 0 : fd_write_all(run->events, line, size);
	if (err) {
		fd_close(&run->events);
		run->events_error = err;
	}
}

static uint64_t watched_stamp(const struct run *run)
{
	uint64_t stamp = 0;

	FOR_EACH(path, &run->watched)
		stamp = file_stamp(stamp, *path);
	return stamp;
}

/* If the daemon was restarted, the old socket has been hung up on. */
static int reconnect(struct run *run)
{
	char byte;

	if (run->daemon >= 0 && recv(run->daemon, &byte, 1, MSG_PEEK | MSG_DONTWAIT) < 0 &&
	    errno == EAGAIN)
		return 0;
	fd_close(&run->daemon);
	run->daemon = daemon_reach();
	return run->daemon < 0 ? run->daemon : 0;
}

static cJSON *request_about(const struct run *run, const char *name)
{
	cJSON *request = control_request(name);

	cJSON_AddStringToObject(request, "sandbox", json_text(run->launch.reply, "sandbox"));
	return request;
}

/* The caller gets all that was refused before it called. */
static void answer_inside(struct run *run)
{
	AUTO_CLOSE int caller =
		window_accept(&run->window, json_text(run->launch.reply, "sandbox"));
	AUTO_CLOSE int policy = -1;
	uint64_t unrecorded;

	if (caller < 0)
		return;
	AUTO_JSON *request = request_about(run, "policy");
	(void)(reconnect(run) ?: launch_flush(run->daemon, &run->launch, &unrecorded)
			      ?: control_call(run->daemon, request, -1, NULL, &policy));
	(void)spool_read(&run->launch.spool, take_event, run);
	window_show(&run->window, caller, policy);
}

static void watch_servers(struct run *run)
{
	if (!client_servers_changed(&run->agent))
		return;
	AUTO_JSON *request = request_about(run, "servers-changed");
	AUTO_JSON *reply = NULL;

	cJSON_AddStringToObject(request, "file", run->agent.state_file);
	int err = reconnect(run) ?: control_call(run->daemon, request, -1, &reply, NULL);
	const char *event = err ? NULL : json_text(reply, "event");

	if (event)
		take_event(run, event, strlen(event));
	else
		say("mcpServers in %s changed, and that could not be logged",
		    run->agent.state_file);
}

/* An edit is passed on once the files hold still. The daemon records what comes of it. */
static void tick(void *context)
{
	struct run *run = context;
	uint64_t stamp = watched_stamp(run);

	answer_inside(run);
	watch_servers(run);
	(void)spool_read(&run->launch.spool, take_event, run);
	if (EXCHANGE(run->stamp_seen, stamp) != stamp || stamp == run->stamp_applied ||
	    reconnect(run))
		return;
	AUTO_JSON *request = request_about(run, "reload");
	if (control_call(run->daemon, request, -1, NULL, NULL) != -ECONNRESET)
		run->stamp_applied = stamp;
}

static int choose_profile(struct run *run, struct policy_request *request)
{
	AUTO_FREE char *found = command_locate(run->command[0]);
	AUTO_FREE char *program = found ? realpath(found, NULL) : NULL;

	request->has_client = command_is_client(run->command[0], program);
	int err = run->profile ? profile_read(run->profile, &request->has_client) : 0;
	if (err || !request->has_client)
		return err;
	request->client_program = MOVE(program);
	return client_prepare(run->command, request, &run->agent);
}

static int start(struct run *run)
{
	AUTO_REQUEST request = {0};
	AUTO_STRINGS notices = {0};

	/* Before root is given up, so that the daemon knows who is asking. */
	run->daemon = daemon_reach();
	int err = run->daemon < 0 ? run->daemon : become_invoker();
	err = err ?: policy_request_from_environment(&request);
	FOR_EACH(value, &run->settings)
		err = err ?: policy_request_add_settings(&request, *value);
	err = err ?: choose_profile(run, &request) ?: trust_ask(&request);
	if (!err)
		caches_redirect(&request);
	if (!err && run->events_path) {
		run->events = open(run->events_path,
				   O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY, 0600);
		err = run->events < 0 ? fail_errno("cannot write %s", run->events_path) : 0;
	}
	AUTO_FREE char *masked = mask_words(run->command, run->word_count);
	AUTO_FREE char *command = xstrndup(masked, SHOWN_COMMAND_SIZE);

	const struct launch_plan plan = {&request,     command, run->audit_mode,
					 exec_command, run,     window_listen};
	err = err ?: launch_confine(run->daemon, &plan, &run->launch);
	err = err ?: client_hand_over(&run->agent, json_text(run->launch.reply, "temp"));
	if (err)
		return err;
	json_strings(run->launch.reply, "notices", &notices);
	FOR_EACH(notice, &notices)
		say("%s", *notice);
	json_strings(run->launch.reply, "watch", &run->watched);
	run->stamp_applied = run->stamp_seen = watched_stamp(run);
	return 0;
}

static int flush(struct run *run, uint64_t *unrecorded)
{
	int err = 0;

	for (int attempt = 0; attempt < RESTART_ATTEMPTS; attempt++) {
		err = reconnect(run) ?: launch_flush(run->daemon, &run->launch, unrecorded);
		if (err != -ENOENT && err != -ECONNRESET)
			break;
		usleep(RESTART_PAUSE_MICROSECONDS);
	}
	return err;
}

static void finish(struct run *run)
{
	uint64_t unrecorded = 0;
	bool unflushed = flush(run, &unrecorded);

	watch_servers(run);
	int err = spool_read(&run->launch.spool, take_event, run);

	if (!terminal_is_taken())
		summary_print(run->summary, getenv("HOME"), stderr);
	if (err)
		say("%s", last_error());
	if (unflushed)
		say("the daemon has gone: the policy was enforced, but the latest events are missing");
	if (unrecorded)
		say("%llu events could not be stored: the daemon's disk is full, or this run had too many",
		    (unsigned long long)unrecorded);
	if (run->events_error)
		say("%s is incomplete: %s", run->events_path, strerror(-run->events_error));
}

int command_run(int argc, char **argv)
{
	__attribute__((cleanup(run_clear))) struct run run = {.daemon = -1,
							      .events = -1,
							      .window.listener = -1,
							      .launch = LAUNCH_INIT,
							      .summary = summary_new()};

	if (!parse_options(argc, argv, &run))
		return EXIT_OWN_FAILURE;
	AUTO_CLOSE int signals = start(&run) ?: supervise_prepare();
	if (signals < 0 || launch_release_prepared(&run.launch, &run.window.listener)) {
		say("%s", last_error());
		return EXIT_OWN_FAILURE;
	}
	int status = supervise(signals, run.window.listener, run.launch.pid, tick, &run);
	supervise_end();
	finish(&run);
	exit_like(status);
}
