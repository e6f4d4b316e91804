#include "cli/options.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"

int next_option(int argc, char **argv, const struct option *options, const char *usage)
{
	const char *word = optind < argc ? argv[optind] : "";

	if (equals(word, "--help") || equals(word, "-h"))
		exit(fputs(usage, stdout) < 0);
	int option = getopt_long(argc, argv, "+:", options, NULL);
	if (option != '?' && option != ':')
		return option;
	say("%s %s; see `paddock %s --help`", word,
	    option == ':' ? "needs a value" : "is not an option", argv[0]);
	return OPTIONS_BAD;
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
