#include "audit/verify.h"

#include <inttypes.h>
#include <stdio.h>

#include "audit/counters.h"
#include "audit/segments.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/options.h"

#define SHOWN_PROBLEMS 50

static const char usage[] =
	"Usage: paddock verify [--head SEQUENCE:HASH] [--log FOLDER]\n"
	"Checks that no record of the log has been edited, removed or reordered.\n\n"
	"  --head SEQUENCE:HASH  a record that must be there, from the hub or an earlier check\n"
	"  --log FOLDER          check a copy of a log, and not this host's\n\n"
	"Exits with 0 if the log is intact, 1 if it is not, and 2 if it cannot be checked.\n";

static int parse_head(const char *text, struct link *head)
{
	char *hash;

	head->sequence = strtoull(text, &hash, 10);
	if (!head->sequence || *text == '-' || *hash++ != ':' || strlen(hash) != HASH_DIGITS ||
	    strspn(hash, "0123456789abcdef") != HASH_DIGITS)
		return fail(-EINVAL, "--head needs a number, a colon and 64 hexadecimal digits");
	memcpy(head->hash, hash, sizeof(head->hash));
	return 0;
}

/* The daemon may be changing the hash at this moment, so that is left out. */
static void expect_daemons_head(struct link *head)
{
	struct counters *counters = NULL;

	if (counters_map(COUNTERS_FILE, false, &counters))
		return;
	head->sequence = __atomic_load_n(&counters->head.sequence, __ATOMIC_RELAXED);
	memcpy(head->log, counters->head.log, LOG_ID_DIGITS);
	counters_free(counters);
}

static void print_problem(void *context, const char *problem)
{
	const struct verify_result *result = context;

	if (result->problems <= SHOWN_PROBLEMS)
		puts(problem);
}

static void print_result(const struct verify_result *result, const struct link *expected)
{
	if (result->problems > SHOWN_PROBLEMS)
		printf("and %" PRIu64 " more\n", result->problems - SHOWN_PROBLEMS);
	if (result->problems) {
		printf("The log is NOT intact: %" PRIu64 " problem%s in %" PRIu64 " records.\n",
		       result->problems, result->problems == 1 ? "" : "s", result->records);
		return;
	}
	printf("The log is intact: records %" PRIu64 " to %" PRIu64 "%s.\nHead: %" PRIu64 ":%s\n",
	       result->first, result->head.sequence,
	       result->first > 1 ? "; earlier ones have aged out" : "", result->head.sequence,
	       result->head.hash);
	if (expected->sequence && expected->sequence < result->first)
		printf("Record %" PRIu64 " has aged out, so it could not be compared.\n",
		       expected->sequence);
	if (result->unfinished)
		puts("Its last line is unfinished. If a crash left it so, the next daemon cuts it off.");
}

static int verify(const char *path, const char *head, struct verify_result *result)
{
	AUTO_CLOSE int folder = segments_open_folder(path ?: LOG_FOLDER);
	struct verify_plan plan = {.folder = folder, .complain = print_problem, .context = result};

	if (folder == -EACCES && !path)
		return fail(folder, "only root can read the whole log\n"
				    "Fix: put sudo before this command.");
	if (!head && !path)
		expect_daemons_head(&plan.expected);
	int err = folder < 0 ? folder : head ? parse_head(head, &plan.expected) : 0;
	err = err ?: verify_log(&plan, result);
	if (!err && !result->records && !result->problems)
		return fail(-ENOENT, "there is no log in %s", path ?: LOG_FOLDER);
	if (!err)
		print_result(result, &plan.expected);
	return err;
}

int command_verify(int argc, char **argv)
{
	static const struct option options[] = {
		{"head", required_argument, NULL, 'h'}, {"log", required_argument, NULL, 'l'}, {0}};
	const char *path = NULL, *head = NULL;
	struct verify_result result = {0};
	int option;

	while ((option = next_option(argc, argv, options, usage)) > 0)
		*(option == 'h' ? &head : &path) = optarg;
	if (option != OPTIONS_END)
		return EXIT_USAGE;
	if (optind < argc
		    ? fail(-EINVAL, "unexpected \"%s\"; see `paddock verify --help`", argv[optind])
		    : verify(path, head, &result)) {
		say("%s", last_error());
		return EXIT_USAGE;
	}
	return result.problems > 0;
}
