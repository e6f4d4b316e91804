#include "cli/trust.h"

#include <stdio.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/local_policy.h"
#include "policy/places.h"
#include "policy/trust.h"

static const char usage[] =
	"Usage: paddock trust [--settings FILE|JSON]... [--revoke]\n"
	"Accepts, and lists, what this repository's settings grant beyond the working directory.\n"
	"New or changed grants wait for it again. `paddock check` shows them without accepting.\n";

static size_t count_waiting(const struct policy *policy)
{
	size_t count = 0;

	FOR_EACH(rule, &policy->rules)
		count += rule->fate == FATE_UNTRUSTED;
	return count;
}

static void list_waiting(const struct policy *policy, FILE *out)
{
	FOR_EACH(rule, &policy->rules) {
		if (rule->fate != FATE_UNTRUSTED)
			continue;
		const char *inside = path_below(rule->source, policy->cwd);
		AUTO_FREE char *line = xformat(
			"  %s:%u: %s: %s%s%s", inside ? inside + 1 : rule->source, rule->line,
			rule->key, rule->text, rule->warning ? "  <- " : "", rule->warning ?: "");
		AUTO_FREE char *safe = text_escape(line);

		fprintf(out, "%s\n", safe);
	}
}

static int accept_grants(const struct policy *policy)
{
	AUTO_FREE char *home = passwd_home();

	return home ? trust_accept(home, policy)
		    : fail(-ENOENT, "user %u has no home folder to keep trust records in",
			   getuid());
}

/* Byte by byte, so that what is typed after the line is left for the command. */
static bool reads_yes(void)
{
	AUTO_BUFFER line = {0};

	for (char byte; read(STDIN_FILENO, &byte, 1) == 1 && byte != '\n' && byte != '\r';)
		buffer_append(&line, &byte, 1);
	return line.size && (strcasecmp(line.data, "y") == 0 || strcasecmp(line.data, "yes") == 0);
}

int trust_ask(const struct policy_request *request)
{
	AUTO_PREVIEW preview = {0};

	/* A background job would be stopped by reading. Bad settings are for `run` to report. */
	if (!isatty(STDERR_FILENO) || tcgetpgrp(STDIN_FILENO) != getpgrp() ||
	    !trust_may_be_needed(request) || preview_build(request, &preview) ||
	    !count_waiting(preview.policy))
		return 0;
	say("this repository's settings ask for more than the working directory:");
	list_waiting(preview.policy, stderr);
	fputs("Grant these, now and from now on? [y/N] ", stderr);
	return reads_yes() ? accept_grants(preview.policy) : 0;
}

static int revoke_grants(const char *cwd)
{
	AUTO_FREE char *home = passwd_home();
	int err = home ? trust_revoke(home, cwd) : -ENOENT;

	if (err && err != -ENOENT)
		return preview_failed();
	print_line(err ? "Nothing was accepted for %s." : "The grants of %s no longer count.", cwd);
	return EXIT_SUCCESS;
}

int command_trust(int argc, char **argv)
{
	AUTO_REQUEST request = {0};
	AUTO_PREVIEW preview = {0};
	bool revoking = false;
	int status = preview_options(argc, argv, usage, "revoke", &revoking, &request);

	if (status >= 0)
		return status;
	if (optind < argc) {
		say("trust takes no operand; run it in the repository");
		return EXIT_UNUSABLE;
	}
	if (revoking)
		return revoke_grants(request.cwd);
	if (preview_build(&request, &preview))
		return preview_failed();
	if (!count_waiting(preview.policy)) {
		print_line("No grant of %s awaits trust.", request.cwd);
		return EXIT_SUCCESS;
	}
	if (accept_grants(preview.policy))
		return preview_failed();
	print_line("Accepted for %s:", request.cwd);
	list_waiting(preview.policy, stdout);
	return EXIT_SUCCESS;
}
