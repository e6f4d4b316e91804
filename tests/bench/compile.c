/*
 * Time and memory to build a policy, with the base profile. With files as arguments it measures
 * those, and otherwise generated policies: ordinary ones, and ones made to explode.
 */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "policy/policy.h"

#define MOST_ROUNDS 101
#define ENOUGH_MS 500

static double now_ms(void)
{
	return (double)clock_ns(CLOCK_PROCESS_CPUTIME_ID) / 1e6;
}

static int compare_times(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

static void measure_here(const char *label, char *settings)
{
	struct policy_request request = {.cwd = "/home/bench/work/app",
					 .home = "/home/bench",
					 .settings = {&settings, 1, 1}};
	double times[MOST_ROUNDS], began = now_ms();
	size_t rounds = 0, table_kb = 0;
	struct rusage usage;
	int err;

	do {
		AUTO(policy) *policy = NULL;
		double start = now_ms();

		err = policy_build(&(struct policy_inputs){.request = &request}, &policy);
		times[rounds++] = now_ms() - start;
		table_kb = err ? 0 : policy_table(policy)->count / 256;
	} while (!err && rounds < MOST_ROUNDS && now_ms() - began < ENOUGH_MS);
	qsort(times, rounds, sizeof(double), compare_times);
	getrusage(RUSAGE_SELF, &usage);
	printf("%-44s %9.2f %8ld %9zu  %.110s\n", label, times[rounds / 2], usage.ru_maxrss / 1024,
	       table_kb, err ? last_error() : "");
}

/* In a child, so that each has a peak of its own. */
static void measure(const char *label, char *settings)
{
	int status;

	fflush(stdout);
	pid_t child = fork();
	if (child == 0) {
		measure_here(label, settings);
		exit(EXIT_SUCCESS);
	}
	if (child < 0 || waitpid(child, &status, 0) < 0 || status)
		exit(EXIT_FAILURE);
}

/* Rule i is the (i mod n)th shape, with a name of eight hexadecimal digits for its # sign. */
static void measure_generated(const char *label, unsigned count, const char *const *shapes)
{
	AUTO_BUFFER text = {0};
	const char *const *shape = shapes;

	buffer_format(&text, "{\"permissions\": {\"deny\": [\"WebSearch\"");
	for (unsigned i = 0; i < count; i++, shape = shape[1] ? shape + 1 : shapes) {
		buffer_format(&text, ",\"");
		for (const char *at = *shape; *at; at++) {
			if (*at == '#')
				buffer_format(&text, "%08x", i * 2654435761U);
			else
				buffer_append(&text, at, 1);
		}
		buffer_format(&text, "\"");
	}
	buffer_format(&text, "]}}");
	measure(label, text.data);
}

#define SHAPES(...) ((const char *const[]){__VA_ARGS__, NULL})

int main(int argc, char **argv)
{
	const char *const *ordinary =
		SHAPES("Read(~/data/#/**)", "Read(**/#.key)", "Edit(./src/#.c)",
		       "WebFetch(domain:#.example.com)", "Bash(tool# *)");

	printf("%-44s %9s %8s %9s  %s\n", "policy", "CPU ms", "peak MB", "table KB", "refusal");
	for (int i = 1; i < argc; i++)
		measure(argv[i], argv[i]);
	if (argc > 1)
		return EXIT_SUCCESS;
	measure_generated("no rules", 0, ordinary);
	measure_generated("100 rules", 100, ordinary);
	measure_generated("1,000 rules", 1000, ordinary);
	measure_generated("10,000 rules", 10000, ordinary);
	measure_generated("50,000 rules", 50000, ordinary);
	measure_generated("explosion: a star, then 24 wildcards", 1,
			  SHAPES("Read(*a????????????????????????b)"));
	measure_generated("explosion: 2,000 unordered pairs", 2000, SHAPES("Read(**/#/**/#.x)"));
	measure_generated("explosion: 20,000 infixes", 20000, SHAPES("Read(*#*#)"));
	measure_generated("explosion: 20,000 sets", 20000, SHAPES("Read(*[#]*[#]#?)"));
	return EXIT_SUCCESS;
}
