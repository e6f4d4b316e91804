/* What every command does with its arguments. */
#pragma once

#include <getopt.h>

enum {
	OPTIONS_END = -1,
	OPTIONS_BAD = -2,
};

/*
 * Like getopt_long(), with long options only. It prints `usage` and exits for --help, and
 * explains a bad option. The first operand ends the options.
 */
int next_option(int argc, char **argv, const struct option *options, const char *usage);

/* For a command with one optional flag and no operands. Returns whether it is set, or OPTIONS_BAD.
 */
int only_flag(int argc, char **argv, const char *flag, const char *usage);
