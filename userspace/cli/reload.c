#include <stdio.h>

#include "base/cleanup.h"
#include "cli/commands.h"
#include "cli/listing.h"
#include "cli/options.h"
#include "control/client.h"

static const char usage[] =
	"Usage: paddock reload [SANDBOX]...\n"
	"Makes running sandboxes follow the settings files as they are now. Without this, an\n"
	"edit can only take rights away. The default is all of your own sandboxes.\n";

static int own_sandboxes(int daemon, struct strings *ids)
{
	AUTO_JSON *sandboxes = NULL;
	const cJSON *sandbox;
	int err = list_sandboxes(daemon, &sandboxes);

	cJSON_ArrayForEach(sandbox, sandboxes)
		if (json_number(sandbox, "uid") == getuid())
			strings_add(ids, json_text(sandbox, "id"));
	return err;
}

static bool reload(int daemon, const char *id)
{
	AUTO_JSON *request = control_request("reload");

	cJSON_AddStringToObject(request, "sandbox", id);
	cJSON_AddTrueToObject(request, "confirmed");
	if (control_call(daemon, request, -1, NULL, NULL)) {
		say("%s: %s", id, last_error());
		return false;
	}
	printf("%s: reloaded\n", id);
	return true;
}

int command_reload(int argc, char **argv)
{
	AUTO_STRINGS ids = {0};
	bool failed = false;

	if (next_option(argc, argv, &(struct option){0}, usage) == OPTIONS_BAD)
		return EXIT_USAGE;
	for (int i = optind; i < argc; i++)
		strings_add(&ids, argv[i]);
	AUTO_CLOSE int daemon = control_connect();
	if (daemon < 0 || (!ids.count && own_sandboxes(daemon, &ids))) {
		say("%s", last_error());
		return 1;
	}
	if (!ids.count)
		puts("You have no running sandboxes.");
	FOR_EACH(id, &ids)
		failed |= !reload(daemon, *id);
	return failed;
}
