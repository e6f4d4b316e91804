#include "cli/options.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"

/* `program` and `command` are what a user types to get the usage. */
static int read_option(int argc, char **argv, const struct option *options, const char *usage,
		       const char *program, const char *command)
{
	const char *word = optind < argc ? argv[optind] : "";

	if (equals(word, "--help") || equals(word, "-h"))
		exit(fputs(usage, stdout) < 0);
	int option = getopt_long(argc, argv, "+:", options, NULL);
	if (option != '?' && option != ':')
		return option;
	say("%s %s; see `%s%s --help`", word, option == ':' ? "needs a value" : "is not an option",
	    program, command);
	return OPTIONS_BAD;
}

int next_option(int argc, char **argv, const struct option *options, const char *usage)
{
	return read_option(argc, argv, options, usage, "paddock ", argv[0]);
}

int next_argument(int argc, char **argv, const struct option *options, const char *usage)
{
	const char *program = program_invocation_short_name;

	if (optind >= argc)
		return OPTIONS_END;
	if (equals(argv[optind], "--version"))
		exit(printf("%s " PADDOCK_VERSION "\n", program) < 0);
	int option = read_option(argc, argv, options, usage, program, "");
	if (option != OPTIONS_END || optind >= argc)
		return option;
	optarg = argv[optind++];
	return OPTIONS_OPERAND;
}

int only_flag(int argc, char **argv, const char *flag, const char *usage)
{
	const struct option options[] = {{flag, no_argument, NULL, 1}, {0}};
	int option, set = 0;

	while ((option = next_option(argc, argv, options, usage)) > 0)
		set = 1;
	if (option == OPTIONS_END && optind < argc)
		say("unexpected \"%s\"; see `paddock %s --help`", argv[optind], argv[0]);
	return option == OPTIONS_END && optind == argc ? set : OPTIONS_BAD;
}
