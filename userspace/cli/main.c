#include <fcntl.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/process.h"
#include "base/text.h"
#include "cli/commands.h"

/* Returns only if paddock-host cannot be run. */
static int hand_over(int argc, char **argv)
{
	AUTO_FREE char *program = program_beside("paddock-host");

	(void)argc;
	if (program) {
		execv(program, argv - 1);
		(void)fail_errno("cannot run %s, which is installed with paddock", program);
	}
	say("%s", last_error());
	return 1;
}

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
} commands[] = {
	{"run", command_run, "run a command confined by your settings.json"},
	{"check", command_check, "show the merged policy, and what became of each rule"},
	{"why", command_why, "say whether an access is allowed, and which rule decides"},
	{"explain", command_explain, "inside a sandbox: say what it was refused, and why"},
	{"learn", command_learn, "propose the settings that some work needs"},
	{"report", command_report, "answer a security review, with each claim probed"},
	{"trust", command_trust, "accept what a repository's own settings grant"},
	{"reload", command_reload, "confirm edited settings for running sandboxes"},
	{"approve", command_approve, "let running sandboxes reach a domain that is not listed"},
	{"status", command_status, "list running sandboxes"},
	{"events", command_events, "show or follow what was refused"},
	{"verify", command_verify, "check that the log has not been changed (root)"},
	{"doctor", command_doctor, "find out whether this host can enforce, and if not, the fix"},
	{"attach", hand_over, "confine a cgroup or a systemd unit (root)"},
	{"detach", hand_over, "lift what attach put in place (root)"},
	{"apply", hand_over, "put the host configuration in force now (root)"},
	{"oci-hook", hand_over, "confine a container, as its runtime's hook"},
	{"daemon", hand_over, "serve this host's users (root)"},
};

static void print_usage(FILE *out)
{
	fputs("Usage: paddock COMMAND [OPTION]...\n"
	      "Enforces a coding agent's settings.json in the Linux kernel.\n\n",
	      out);
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		fprintf(out, "  %-9s%s\n", commands[i].name, commands[i].summary);
	fputs("\nStart with `paddock run -- bash`. `paddock COMMAND --help` lists the options.\n",
	      out);
}

/* Or else a socket to the daemon could become the command's standard input. */
static void fill_standard_descriptors(void)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) != fd)
			exit(EXIT_OWN_FAILURE);
}

int main(int argc, char **argv)
{
	const char *name = argc > 1 ? argv[1] : NULL;

	fill_standard_descriptors();
	if (!name || equals(name, "--help") || equals(name, "-h") || equals(name, "help")) {
		print_usage(name ? stdout : stderr);
		return name ? 0 : EXIT_USAGE;
	}
	if (equals(name, "--version") || (argc == 3 && equals(argv[2], "--version")))
		return puts("paddock " PADDOCK_VERSION) < 0;
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		if (equals(name, commands[i].name))
			return commands[i].run(argc - 1, argv + 1);
	say("there is no command \"%s\"; `paddock --help` lists them", name);
	return EXIT_USAGE;
}
