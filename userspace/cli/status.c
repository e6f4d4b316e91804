#include <stdio.h>
#include <time.h>

#include "base/cleanup.h"
#include "cli/commands.h"
#include "cli/listing.h"
#include "cli/options.h"
#include "control/client.h"

static const char usage[] = "Usage: paddock status [--json]\n"
			    "Lists your running sandboxes, or for root everyone's.\n"
			    "Exits with 1 if no daemon answers.\n";

static void print_table(const cJSON *sandboxes)
{
	const cJSON *sandbox;

	if (!sandboxes->child) {
		puts("The daemon is running. No sandboxes.");
		return;
	}
	puts("SANDBOX       USER        MODE     POLICY    STARTED           VIOLATIONS  COMMAND");
	cJSON_ArrayForEach(sandbox, sandboxes) {
		time_t started = (time_t)json_number(sandbox, "started");
		char when[32];

		strftime(when, sizeof(when), "%F %R", localtime(&started));
		printf("%-12s  %-10s  %-7s  %-8.8s  %s  %10llu  %s\n", json_text(sandbox, "id"),
		       json_text(sandbox, "user"), json_text(sandbox, "mode"),
		       json_text(sandbox, "policyHash"), when,
		       (unsigned long long)json_number(sandbox, "violations"),
		       json_text(sandbox, "command"));
	}
}

int command_status(int argc, char **argv)
{
	int as_json = only_flag(argc, argv, "json", usage);
	AUTO_JSON *status = cJSON_CreateObject();
	cJSON *sandboxes = NULL;

	if (as_json == OPTIONS_BAD)
		return EXIT_USAGE;
	AUTO_CLOSE int daemon = control_connect();
	if (daemon < 0 || list_sandboxes(daemon, &sandboxes)) {
		say("%s", last_error());
		return 1;
	}
	cJSON_AddItemToObject(status, "sandboxes", sandboxes);
	if (as_json) {
		AUTO_FREE char *text = json_print(status);

		puts(text);
	} else {
		print_table(sandboxes);
	}
	return 0;
}
