#include "cli/why/why.h"

#include <stdio.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/local_policy.h"
#include "cli/run/window.h"

static const char usage[] =
	"Usage: paddock why [--settings FILE|JSON]... [--profile claude-code] [--json] read|write PATH\n"
	"       paddock why ... exec PROGRAM [ARGUMENT]...\n"
	"       paddock why ... connect HOST[:PORT] | connect /PATH/TO/SOCKET\n"
	"Gives the verdict, the rule that decides it, and the smallest change that would flip it.\n"
	"Inside a sandbox, and with no --settings, it answers by the policy in force.\n"
	"Exits 0 if allowed, 1 if denied, and 2 on an error.\n";

struct answer {
	const char *operation, *subject;
	const char *other_name; /* if the rule matched the file under that one */
	struct explanation explanation;
	bool recorded, sought_change;
	struct strings steps;
};

static void print_answer(const struct answer *answer)
{
	const struct explanation *why = &answer->explanation;
	const char *label = why->allowed ? "to deny:" : "to allow:";
	AUTO_FREE char *source = shorten_home(why->source);
	AUTO_BUFFER from = {0};

	buffer_format(&from, "%s", source);
	if (why->line)
		buffer_format(&from, ":%u", why->line);
	if (why->key)
		buffer_format(&from, ", %s", why->key);
	print_line("%s: %s %s",
		   answer->recorded ? "allowed and recorded"
		   : why->allowed   ? "allowed"
				    : "denied",
		   answer->operation, answer->subject);
	if (answer->other_name)
		print_line("  %-9s %s", "also at:", answer->other_name);
	print_line("  %-9s %s", "rule:", why->rule);
	print_line("  %-9s %s", "from:", from.data);
	if (why->open_to_client)
		print_line("  %-9s %s", "but:", "the client's own process may");
	/* Where no rule decided, the hint is only a vaguer form of the steps. */
	if (why->hint && (why->key || !answer->steps.count))
		print_line("  %-9s %s", "note:", why->hint);
	if (!why->hint && !answer->steps.count && answer->sought_change)
		print_line("  %-9s %s", "note:", "no small change to the settings would flip this");
	FOR_EACH(step, &answer->steps)
		print_line("  %-9s %s", EXCHANGE(label, "and:"), *step);
}

static void print_json(const struct answer *answer)
{
	const struct explanation *why = &answer->explanation;
	AUTO_JSON *json = cJSON_CreateObject();
	AUTO_STRINGS steps = {0};

	cJSON_AddBoolToObject(json, "allowed", why->allowed);
	cJSON_AddBoolToObject(json, "recorded", answer->recorded);
	if (why->open_to_client)
		cJSON_AddTrueToObject(json, "openToClient");
	json_add_text(json, "operation", answer->operation);
	json_add_text(json, "target", answer->subject);
	json_add_text(json, "rule", why->rule);
	json_add_text(json, "key", why->key);
	json_add_text(json, "source", why->source);
	if (why->line)
		cJSON_AddNumberToObject(json, "line", why->line);
	json_add_text(json, "hint", why->hint);
	FOR_EACH(step, &answer->steps)
		*PUSH(&steps) = text_escape(*step);
	json_add_strings(json, "change", &steps);
	AUTO_FREE char *text = json_print(json);
	puts(text);
}

static bool answer_question(const struct preview *preview, const char *operation,
			    const struct question *question, bool as_json)
{
	struct explanation why = question_ask(preview->policy, question);
	struct answer answer = {
		operation, question->subject, NULL, why, false, preview->inputs.request != NULL,
		{0}};
	AUTO_STRINGS spellings = {0};
	AUTO_RULES pool = {0};
	struct flip_question flip = {question_ask, question,
				     question_opposite(question, why, &pool)};

	if (why.name && list_spellings(preview->policy, question, &spellings))
		answer.other_name = spellings.items[why.name];
	answer.recorded = why.allowed && starts_with(why.rule, "Bash(");
	if (answer.sought_change && !question->guard)
		flip_find(&preview->inputs, preview->policy, &flip, &answer.steps);
	(as_json ? print_json : print_answer)(&answer);
	strings_clear(&answer.steps);
	return why.allowed;
}

/* The settings may be unreadable from here, or have changed since the sandbox started. */
static int look_from_inside(struct preview *preview)
{
	__attribute__((cleanup(window_clear))) struct window window = {.listener = -1};

	return window_look(&window, &preview->policy);
}

int command_why(int argc, char **argv)
{
	AUTO_REQUEST request = {0};
	AUTO_PREVIEW preview = {0};
	AUTO_INQUIRY inquiry = {0};
	AUTO_QUESTION question = {0};
	bool as_json = false;
	int status = preview_options(argc, argv, usage, "json", &as_json, &request);

	if (status >= 0)
		return status;
	if (argc - optind < 2) {
		fputs(usage, stderr);
		return EXIT_UNUSABLE;
	}
	const char *sandbox = request.settings.count ? NULL : window_sandbox();
	if ((sandbox ? look_from_inside(&preview) : preview_build(&request, &preview)) ||
	    inquiry_open(preview.policy, &inquiry))
		return preview_failed();
	inquiry.cwd = request.cwd;
	inquiry.sandbox = sandbox;
	if (question_read(&inquiry, argc - optind, argv + optind, &question))
		return preview_failed();
	return answer_question(&preview, argv[optind], &question, as_json) ? 0 : 1;
}
