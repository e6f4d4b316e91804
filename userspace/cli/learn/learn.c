#include "cli/learn/learn.h"

#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/local_policy.h"
#include "cli/options.h"
#include "cli/run/invoker.h"
#include "cli/save_rule.h"
#include "policy/bounds.h"
#include "policy/places.h"

#define MAX_EVENT_SIZE (1 << 20)

static const char usage[] =
	"Usage: paddock learn [--settings FILE|JSON]... [--json] [--] COMMAND [ARGUMENT]...\n"
	"       paddock learn [--settings FILE|JSON]... [--json] --log FILE\n"
	"Proposes a change to your user settings, as a diff, under which the same work is not\n"
	"refused. COMMAND runs in audit mode, so it is NOT confined; its output goes to stderr.\n\n"
	"  --log FILE  learn from `run --events` or `events --json` instead; - is stdin\n"
	"  --json      print the new entries alone, in a form that --settings takes\n";

static const char *const keys[GRANT_LISTS][4] = {
	[GRANTS_READ] = {"sandbox", "filesystem", "allowRead"},
	[GRANTS_WRITE] = {"sandbox", "filesystem", "allowWrite"},
	[GRANTS_HOST] = {"sandbox", "network", "allowedDomains"},
	[GRANTS_SOCKET] = {"sandbox", "network", "allowUnixSockets"},
};

struct lesson {
	struct strings settings;
	const char *log;
	bool as_json;
	char **command;
};

static bool parse_options(int argc, char **argv, struct lesson *lesson)
{
	static const struct option options[] = {{"settings", required_argument, NULL, 's'},
						{"log", required_argument, NULL, 'l'},
						{"json", no_argument, NULL, 'j'},
						{0}};
	int option;

	while ((option = next_option(argc, argv, options, usage)) > 0) {
		if (option == 's')
			strings_add(&lesson->settings, optarg);
		lesson->log = option == 'l' ? optarg : lesson->log;
		lesson->as_json |= option == 'j';
	}
	lesson->command = argv + optind;
	if (option == OPTIONS_END && !lesson->log == !*lesson->command)
		say("give a command or --log FILE; see `paddock learn --help`");
	return option == OPTIONS_END && !lesson->log != !*lesson->command;
}

static _Noreturn void run_audited(const struct lesson *lesson, int events)
{
	AUTO_STRINGS words = {0};

	strings_add(&words, "run");
	strings_add(&words, "--mode=audit");
	*PUSH(&words) = xformat("--events=/proc/self/fd/%d", events);
	FOR_EACH(value, &lesson->settings)
		*PUSH(&words) = xformat("--settings=%s", *value);
	strings_add(&words, "--");
	for (char **word = lesson->command; *word; word++)
		strings_add(&words, *word);
	*PUSH(&words) = NULL;
	optind = 1;
	dup2(STDERR_FILENO, STDOUT_FILENO);
	exit(command_run((int)words.count - 1, words.items));
}

/* The events count even if the command fails or is interrupted. */
static int watch_command(const struct lesson *lesson, FILE **log)
{
	AUTO_CLOSE int events = memfd_create("events", MFD_CLOEXEC);
	pid_t child = events < 0 ? -1 : fork();
	int status = 0;

	if (child == 0)
		run_audited(lesson, events);
	signal(SIGINT, SIG_IGN);
	if (child < 0 || waitpid(child, &status, 0) < 0)
		return fail_errno("cannot run %s", lesson->command[0]);
	signal(SIGINT, SIG_DFL);
	if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_OWN_FAILURE)
		return fail(-ECHILD, "nothing was learnt; --log works without audit mode");
	if (status)
		say("%s failed, so the proposal may fall short", lesson->command[0]);
	*log = fdopen(MOVE_FD(events), "r");
	return *log ? 0 : fail_errno("cannot read the events");
}

static int read_events(FILE *log, const char *name, struct proposal *proposal)
{
	AUTO_FREE char *line = xcalloc(MAX_EVENT_SIZE, 1);
	int err = 0;

	for (unsigned number = 1; !err && fgets(line, MAX_EVENT_SIZE, log); number++) {
		AUTO_JSON *event = cJSON_Parse(line);

		if (!cJSON_IsObject(event))
			return fail(
				-EINVAL,
				"%s:%u: not an event; use the output of `run --events` or `events --json`",
				name, number);
		err = proposal_add_event(proposal, event);
	}
	return err ?: ferror(log) ? fail_errno("cannot read %s", name) : 0;
}

/* Adds the grants to the JSON in `text`, which is known to the user as `name`. */
static int add_grants(const struct proposal *proposal, const char *name, struct buffer *text)
{
	int err = 0;

	for (size_t list = GRANT_LISTS; !err && list-- > 0;) {
		AUTO_STRINGS entries = {0};

		FOR_EACH(grant, &proposal->grants[list])
			*PUSH(&entries) = shorten_home(*grant);
		err = entries.count ? settings_text_add(name, text, keys[list], &entries) : 0;
	}
	return err;
}

static int print_diff(const char *path, const struct buffer *before, const struct buffer *after)
{
	AUTO_CLOSE int old = memfd_create("old", 0);
	AUTO_CLOSE int new = memfd_create("new", 0);
	AUTO_FREE char *old_name = xformat("/dev/fd/%d", old);
	AUTO_FREE char *new_name = xformat("/dev/fd/%d", new);
	int status = 0;
	int err = fd_write_all(old, before->data, before->size)
			  ?: fd_write_all(new, after->data, after->size);
	pid_t child = err ? -1 : fork();

	if (child == 0) {
		execlp("diff", "diff", "-u", "--label", path, "--label", path, old_name, new_name,
		       NULL);
		_exit(EXIT_OWN_FAILURE);
	}
	if (child < 0 || waitpid(child, &status, 0) < 0 || !WIFEXITED(status) ||
	    WEXITSTATUS(status) > 1)
		return fail(-ECHILD, "cannot run diff; --json works without it");
	return 0;
}

static int print_proposal(const struct proposal *proposal, const char *config, bool as_json)
{
	AUTO_FREE char *path = xformat("%s/settings.json", config);
	AUTO_BUFFER before = {0};
	AUTO_BUFFER after = {0};

	buffer_append(&before, "", 0);
	int err = as_json || access(path, F_OK) ? 0 : file_read(path, MAX_FILE_BYTES, &before);
	buffer_append(&after, before.data, before.size);
	err = err ?: add_grants(proposal, path, &after);
	if (err)
		return err;
	FOR_EACH(line, &proposal->withheld)
		say("not proposed: %s", *line);
	if (after.size == before.size)
		say("there is nothing to propose");
	if (as_json)
		return fputs(after.size ? after.data : "{}\n", stdout) < 0
			       ? fail_errno("cannot write")
			       : 0;
	return print_diff(path, &before, &after);
}

/* Grants that the administrator's locks would void are of no use to the user. */
static int warn_of_locks(struct policy_request *request, const struct proposal *proposal)
{
	AUTO_PREVIEW preview = {0};
	AUTO_BUFFER text = {0};

	buffer_format(&text, "{}");
	int err = add_grants(proposal, "the proposal", &text) ?: policy_request_add_settings(request, text.data) ?: preview_build(request, &preview);
	if (err)
		return err;
	FOR_EACH(rule, &preview.policy->rules)
		if (rule->scope == SCOPE_FLAG && equals(rule->source, "--settings") &&
		    (rule->fate == FATE_OVERRIDDEN || rule->warning))
			say("%s: %s%s", rule->text, rule->warning ? "" : "would be overridden ",
			    rule->warning ?: rule->note);
	return 0;
}

static int learn(const struct lesson *lesson, FILE *log)
{
	__attribute__((cleanup(proposal_clear))) struct proposal proposal = {0};
	__attribute__((cleanup(places_clear))) struct places places = {0};
	AUTO_REQUEST request = {0};
	AUTO_PREVIEW preview = {0};
	int err = policy_request_from_environment(&request);

	FOR_EACH(value, &lesson->settings)
		err = err ?: policy_request_add_settings(&request, *value);
	err = err ?: places_find(&request, &places) ?: preview_build(&request, &preview);
	if (err || !places.home)
		return err ?: fail(-ENOENT, "there is no home folder; set HOME");
	proposal.home = places.home;
	err = inquiry_open(preview.policy, &proposal.inquiry)
		      ?: read_events(log, lesson->log ?: "the events", &proposal);
	proposal_finish(&proposal);
	return err ?: warn_of_locks(&request, &proposal) ?: print_proposal(&proposal, places.config, lesson->as_json);
}

int command_learn(int argc, char **argv)
{
	struct lesson lesson = {0};
	FILE *log = NULL;

	if (!parse_options(argc, argv, &lesson)) {
		strings_clear(&lesson.settings);
		return EXIT_USAGE;
	}
	int err = (lesson.log ? 0 : watch_command(&lesson, &log)) ?: become_invoker();
	if (!err && lesson.log) {
		log = equals(lesson.log, "-") ? stdin : fopen(lesson.log, "re");
		err = log ? 0 : fail_errno("cannot read %s", lesson.log);
	}
	err = err ?: learn(&lesson, log);
	if (log)
		fclose(log);
	strings_clear(&lesson.settings);
	return err ? preview_failed() : 0;
}
