/* What every command does with its arguments. */
#pragma once

#include <getopt.h>

enum {
	OPTIONS_END = -1,
	OPTIONS_BAD = -2,
	OPTIONS_OPERAND = -3,
};

/*
 * Like getopt_long(), with long options only. It prints `usage` and exits for --help, and
 * explains a bad option. The first operand ends the options.
 */
int next_option(int argc, char **argv, const struct option *options, const char *usage);
/*
 * The same for a program that is not a command of paddock. It answers --version too, and an
 * operand, which may come between options, gives OPTIONS_OPERAND and sets optarg.
 */
int next_argument(int argc, char **argv, const struct option *options, const char *usage);

/* For a command with one optional flag and no operands. Returns whether it is set, or OPTIONS_BAD.
 */
int only_flag(int argc, char **argv, const char *flag, const char *usage);
