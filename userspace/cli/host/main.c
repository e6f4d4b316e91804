/* The commands that need libbpf or libsystemd. `paddock` hands them over, and so starts faster. */
#include <sys/prctl.h>

#include "base/cleanup.h"
#include "base/process.h"
#include "base/text.h"
#include "cli/commands.h"

static const char usage[] =
	"Usage: paddock-host COMMAND [OPTION]...\n"
	"Carries out daemon, attach, detach, apply and oci-hook for paddock, and must lie in the\n"
	"same folder. Call them as `paddock COMMAND`.\n";

static const struct {
	const char *name;
	int (*run)(int argc, char **argv);
} commands[] = {
	{"daemon", command_daemon}, {"attach", command_attach},     {"detach", command_detach},
	{"apply", command_apply},   {"oci-hook", command_oci_hook},
};

int main(int argc, char **argv)
{
	const char *name = argc > 1 ? argv[1] : "";

	(void)prctl(PR_SET_NAME, "paddock", 0, 0, 0); /* as it was typed */
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		if (equals(name, commands[i].name))
			return commands[i].run(argc - 1, argv + 1);
	return describe_helper("paddock-host", name, usage);
}
