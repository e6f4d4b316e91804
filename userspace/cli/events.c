#include "audit/display.h"
#include "audit/event.h"
#include "audit/query.h"
#include "base/clock.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/run/window.h"
#include "control/client.h"

static const char usage[] =
	"Usage: paddock events [OPTION]...\n"
	"Shows what happened in your sandboxes, or for root in everyone's, oldest first.\n\n"
	"  --follow      go on showing new events; without --since, only those\n"
	"  --since TIME  10m, 2h, 7d, 08:30, 2027-01-02 or \"2027-01-02 08:30\"\n"
	"  --sandbox ID  only this sandbox; the start of its id will do\n"
	"  --json        print the log's own lines, which are OCSF events\n"
	"  --all         include heartbeats and each policy's list of rules\n"
	"  --log FOLDER  read a copy of a log, and not this host's\n";

struct wish {
	struct query query;
	struct query_output output;
	const char *folder;
};

static bool is_sandbox_id(const char *text)
{
	if (*text && !text[strspn(text, "0123456789abcdef")])
		return true;
	say("\"%s\" is not a sandbox's id; `paddock status` lists those that are running", text);
	return false;
}

static bool parse_options(int argc, char **argv, struct wish *wish)
{
	static const struct option options[] = {{"follow", no_argument, NULL, 'f'},
						{"since", required_argument, NULL, 't'},
						{"sandbox", required_argument, NULL, 's'},
						{"json", no_argument, NULL, 'j'},
						{"all", no_argument, NULL, 'a'},
						{"log", required_argument, NULL, 'l'},
						{0}};
	uint64_t now = clock_milliseconds(CLOCK_REALTIME);
	const char *since = NULL;
	int option;

	while ((option = next_option(argc, argv, options, usage)) > 0) {
		wish->query.follow |= option == 'f';
		wish->query.with_routine |= option == 'a';
		wish->query.sandbox = option == 's' ? optarg : wish->query.sandbox;
		wish->output.print = option == 'j' ? NULL : wish->output.print;
		wish->folder = option == 'l' ? optarg : wish->folder;
		since = option == 't' ? optarg : since;
	}
	if (option != OPTIONS_END)
		return false;
	if (optind < argc) {
		say("unexpected \"%s\"; see `paddock events --help`", argv[optind]);
		return false;
	}
	wish->query.since = wish->query.follow ? now : 0;
	if (since && parse_moment(since, now, &wish->query.since)) {
		say("%s", last_error());
		return false;
	}
	return !wish->query.sandbox || is_sandbox_id(wish->query.sandbox);
}

/* Root needs no daemon, which may have run only for as long as a sandbox did. */
static int read_directly(const struct wish *wish)
{
	AUTO_CLOSE int folder = segments_open_folder(wish->folder ?: LOG_FOLDER);

	if (folder == -ENOENT && !wish->folder)
		return fail(folder, "this host has no log yet: no daemon has run here");
	return folder < 0 ? folder : query_run(folder, &wish->query, &wish->output);
}

static int print_feed(FILE *feed, const struct wish *wish)
{
	AUTO_FREE char *line = NULL;
	size_t capacity = 0;
	ssize_t size;

	while ((size = getline(&line, &capacity, feed)) > 0 && line[size - 1] == '\n') {
		line[size - 1] = '\0';
		if (*line != '{')
			return *line ? fail(-EIO, "%s", line) : 0;
		if (wish->output.print)
			wish->output.print(stdout, line);
		else
			puts(line);
		if (wish->query.follow ? fflush(stdout) : ferror(stdout))
			return fail_errno("cannot write the events");
	}
	return fail(-ECONNRESET, "the daemon has gone, so later events are not shown");
}

static int read_through_daemon(const struct wish *wish)
{
	AUTO_CLOSE int daemon = control_connect();
	AUTO_JSON *request = control_request("events");
	int pipe = -1;

	cJSON_AddNumberToObject(request, "since", (double)wish->query.since);
	json_add_text(request, "sandbox", wish->query.sandbox);
	cJSON_AddBoolToObject(request, "all", wish->query.with_routine);
	cJSON_AddBoolToObject(request, "follow", wish->query.follow);
	int err = daemon < 0 ? daemon : control_call(daemon, request, -1, NULL, &pipe);
	if (err == -ENOENT)
		return fail(err,
			    "no daemon is running, and only root can read the log without one\n"
			    "Fix: put sudo before this command.");
	if (err)
		return err;
	FILE *feed = fdopen(pipe, "r");
	if (!feed)
		return fail_errno("cannot read from the daemon");
	err = print_feed(feed, wish);
	fclose(feed);
	return err;
}

/* A sandbox sees its own latest events, and nothing of the log. */
static int read_from_inside(const struct wish *wish)
{
	__attribute__((cleanup(window_clear))) struct window window = {.listener = -1};
	int err = wish->query.follow ? fail(-ENOTSUP, "--follow works only outside a sandbox")
				     : window_look(&window, NULL);

	for (char *rest = window.events.data, *line;
	     !err && (line = strsep(&rest, "\n")) && *line;) {
		if (event_time(line) < wish->query.since)
			continue;
		if (wish->output.print)
			wish->output.print(stdout, line);
		else
			puts(line);
	}
	return err;
}

static int read_events(const struct wish *wish)
{
	if (!wish->folder && window_sandbox())
		return read_from_inside(wish);
	return wish->folder || geteuid() == 0 ? read_directly(wish) : read_through_daemon(wish);
}

int command_events(int argc, char **argv)
{
	struct wish wish = {.output = {stdout, display_event}};

	if (!parse_options(argc, argv, &wish))
		return EXIT_USAGE;
	int err = read_events(&wish);
	if (fflush(stdout) && !err)
		err = fail_errno("cannot write the events");
	if (err && err != -EPIPE)
		say("%s", last_error());
	return err && err != -EPIPE;
}
