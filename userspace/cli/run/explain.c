#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>

#include "audit/summary.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/run/window.h"

static const char usage[] =
	"Usage: paddock explain [--hook EVENT]\n"
	"Inside a sandbox: says what it has been refused lately, and by which rules.\n\n"
	"  --hook EVENT  answer as a Claude Code hook, with what is new since the last answer\n";

static const char advice[] =
	"This session runs in a paddock sandbox, and the kernel enforces the rules below. Retrying, "
	"or another route to the same thing, will fail too. If the task needs one of these, tell the "
	"user, who can change the rule from outside.\n";

static void summarise(const char *lines, FILE *out)
{
	struct summary *summary = summary_new();

	for (const char *end; (end = strchr(lines, '\n')); lines = end + 1) {
		AUTO_JSON *event = cJSON_ParseWithLength(lines, (size_t)(end - lines));

		summary_add(summary, event);
	}
	summary_print(summary, getenv("HOME"), out);
	summary_free(summary);
}

/* Hooks of parallel tool calls share the mark, so each refusal is told once. */
static const char *take_untold(const struct window *window)
{
	AUTO_FREE char *path = xformat("%s/paddock-told", getenv("TMPDIR") ?: "/tmp");
	AUTO_CLOSE int mark = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	uint64_t told = 0, end = window->dropped + window->events.size;

	if (flock(mark, LOCK_EX) || pread(mark, &told, sizeof(told), 0) != sizeof(told))
		told = 0;
	if (told >= end)
		return "";
	if (pwrite(mark, &end, sizeof(end), 0) < 0)
		say("cannot write %s: %m", path);
	return window->events.data + (told > window->dropped ? told - window->dropped : 0);
}

static int answer_hook(const struct window *window, const char *event)
{
	AUTO_FREE char *summary = NULL;
	size_t size = 0;
	FILE *out = open_memstream(&summary, &size);

	if (!out)
		return fail_errno("cannot write the answer");
	summarise(take_untold(window), out);
	if (fclose(out) || !size)
		return 0;
	AUTO_JSON *answer = cJSON_CreateObject();
	AUTO_FREE char *context = xformat("%s%s", advice, summary);
	cJSON *output = cJSON_AddObjectToObject(answer, "hookSpecificOutput");

	cJSON_AddStringToObject(output, "hookEventName", event);
	cJSON_AddStringToObject(output, "additionalContext", context);
	AUTO_FREE char *text = json_print(answer);
	puts(text);
	return 0;
}

int command_explain(int argc, char **argv)
{
	static const struct option options[] = {{"hook", required_argument, NULL, 'h'}, {0}};
	__attribute__((cleanup(window_clear))) struct window window = {.listener = -1};
	const char *hook = NULL;
	int option;

	while ((option = next_option(argc, argv, options, usage)) > 0)
		hook = optarg;
	if (option == OPTIONS_END && optind < argc)
		say("unexpected \"%s\"; see `paddock explain --help`", argv[optind]);
	if (option != OPTIONS_END || optind < argc)
		return EXIT_USAGE;
	if (window_look(&window, NULL) || (hook && answer_hook(&window, hook))) {
		say("%s", last_error());
		return 1;
	}
	if (!hook)
		summarise(window.events.data, stdout);
	return 0;
}
