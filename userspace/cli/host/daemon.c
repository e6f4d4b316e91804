#include "daemon/daemon.h"

#include "base/error.h"
#include "cli/commands.h"
#include "cli/options.h"

static const char usage[] =
	"Usage: paddock daemon [--on-demand]\n"
	"Loads the enforcer and serves this host's users, in the foreground. Sandboxes stay\n"
	"confined when it stops, and the next daemon takes them over.\n\n"
	"  --on-demand  end when no sandbox or client is left; `paddock run` uses this for root\n";

int command_daemon(int argc, char **argv)
{
	int on_demand = only_flag(argc, argv, "on-demand", usage);

	if (on_demand == OPTIONS_BAD)
		return EXIT_USAGE;
	if (daemon_serve(on_demand) == 0)
		return 0;
	say("%s", last_error());
	return 1;
}
