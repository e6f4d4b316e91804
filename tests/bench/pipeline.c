/*
 * Usage: pipeline [FOLDER [COUNT]]
 * How fast the daemon's own code turns reports into lines of the log and of the spools: naming the
 * rule, writing, hashing, rotating and compressing. No kernel takes part. FOLDER must not exist.
 */
#include <sys/resource.h>

#include "audit/query.h"
#include "audit/verify.h"
#include "base/clock.h"
#include "support/stage.h"

#define DEFAULT_COUNT 500000
#define DISTINCT_REPORTS 2048
#define SANDBOXES 8
/* As many as the daemon takes from the ring in one turn of its loop. */
#define REPORTS_PER_TURN 256

struct clocks {
	double wall, own, children;
};

static double cpu_seconds(int who)
{
	struct rusage usage;

	getrusage(who, &usage);
	return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
	       (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

static struct clocks read_clocks(void)
{
	return (struct clocks){(double)clock_milliseconds(CLOCK_MONOTONIC) / 1e3,
			       cpu_seconds(RUSAGE_SELF), cpu_seconds(RUSAGE_CHILDREN)};
}

static void print_row(const char *label, uint64_t count, struct clocks start)
{
	struct clocks end = read_clocks();

	printf("%-44s %12.0f %12.0f %14.2f\n", label, (double)count / (end.wall - start.wall),
	       (double)count / (end.own - start.own),
	       (end.children - start.children) * 1e6 / (double)count);
	fflush(stdout);
}

/* Reads, writes and connections, each of another target unless `kinds` is small. */
static struct staged_report *make_reports(size_t kinds)
{
	struct staged_report *reports = xcalloc(DISTINCT_REPORTS, sizeof(*reports));

	for (size_t i = 0; i < DISTINCT_REPORTS; i++) {
		static const char *const targets[][2] = {
			{"/home/ann/app/secrets/prod/key-", ".json"},
			{"/home/ann/.aws/sso/cache/", ".json"},
			{"/home/ann/other/src/file-", ".c"},
			{"host-", ".example.test"}};
		static const enum operation operations[] = {OP_READ, OP_READ, OP_WRITE, OP_CONNECT};
		size_t kind = i % kinds, type = kind % COUNT_OF(targets);
		AUTO_FREE char *target =
			xformat("%s%zu%s", targets[type][0], kind, targets[type][1]);

		stage_report(&reports[i], operations[type], target);
	}
	return reports;
}

static void measure(const char *label, const char *folder, const char *settings, size_t kinds,
		    uint64_t count)
{
	AUTO_FREE struct staged_report *reports = make_reports(kinds);
	struct stage *stage = stage_open(folder, settings);
	struct sandbox *sandboxes[SANDBOXES];

	stage->keeper.trail->share = UINT64_MAX;
	for (uint32_t i = 0; i < SANDBOXES; i++)
		sandboxes[i] = stage_sandbox(stage, i, false);
	struct clocks start = read_clocks();
	for (uint64_t i = 0; i < count; i++) {
		/* A sandbox must not see the same few again and again, or they would be folded. */
		stage_deliver(sandboxes[i / DISTINCT_REPORTS % SANDBOXES],
			      &reports[i % DISTINCT_REPORTS]);
		if (i % REPORTS_PER_TURN == 0)
			trail_flush(stage->keeper.trail);
	}
	for (uint32_t i = 0; i < SANDBOXES; i++)
		stage_end(sandboxes[i]);
	uint64_t lines = log_head(stage->keeper.trail->log)->sequence;
	stage_close(stage);
	AUTO_FREE char *full = xformat("%s: %llu lines", label, (unsigned long long)lines);
	print_row(full, count, start);
}

static void complain(void *context, const char *problem)
{
	(void)context;
	stage_require(fail(-EILSEQ, "%s", problem));
}

static void measure_reading(const char *folder)
{
	AUTO_FREE char *log = xformat("%s/log", folder);
	AUTO_CLOSE int fd = segments_open_folder(log);
	const struct query_output output = {.stream = fopen("/dev/null", "we")};
	struct verify_result result;
	struct clocks start = read_clocks();

	stage_require(
		verify_log(&(struct verify_plan){.folder = fd, .complain = complain}, &result));
	print_row("verify", result.records, start);
	start = read_clocks();
	stage_require(query_run(fd, &(struct query){0}, &output));
	print_row("events --json", result.records, start);
	fclose(output.stream);
}

/* `forms` are rules with a number in them, which take turns. */
static char *many_rules(size_t count, const char *const *forms, size_t form_count)
{
	struct buffer settings = {0};

	buffer_format(&settings, "{\"permissions\": {\"deny\": [\"Read(secrets/**)\"");
	for (size_t i = 1; i < count; i++) {
		const char *form = forms[i % form_count], *mark = strchr(form, '#');

		buffer_format(&settings, ", \"%.*s%zu%s\"", (int)(mark - form), form, i, mark + 1);
	}
	buffer_format(&settings, "]}}");
	return settings.data;
}

int main(int argc, char **argv)
{
	AUTO_FREE char *folder =
		argc > 1 ? xstrdup(argv[1]) : xformat("/var/tmp/paddock-pipeline-%d", getpid());
	static const char *const forms[] = {"Read(//srv/data/set-#/private)", "Read(secret-#.txt)",
					    "Edit(~/other/src/*.kind#)",
					    "WebFetch(domain:*.site-#.example.test)"};
	AUTO_FREE char *plain = many_rules(10000, forms, 1);
	AUTO_FREE char *mixed = many_rules(10000, forms, COUNT_OF(forms));
	uint64_t count = argc > 2 ? strtoull(argv[2], NULL, 10) : DEFAULT_COUNT;

	if (access(folder, F_OK) == 0)
		stage_require(fail(-EEXIST, "%s exists already", folder));
	printf("%-44s %12s %12s %14s\n", "", "per second", "per CPU s", "child us each");
	measure("distinct", folder, STAGE_SETTINGS, DISTINCT_REPORTS, count);
	measure_reading(folder);
	stage_require(folder_remove(folder));
	measure("10,000 plain rules", folder, plain, DISTINCT_REPORTS, count);
	stage_require(folder_remove(folder));
	measure("10,000 mixed rules", folder, mixed, DISTINCT_REPORTS, count);
	stage_require(folder_remove(folder));
	measure("repeats", folder, STAGE_SETTINGS, 4, 10 * count);
	stage_require(folder_remove(folder));
	return 0;
}
