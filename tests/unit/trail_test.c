/* From reports to the log and back. tests/unit/log.bats damages finished logs. */
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "audit/display.h"
#include "audit/query.h"
#include "audit/verify.h"
#include "base/text.h"
#include "support/stage.h"
/* Last, as it replaces fail(). */
#include "support/unit.h"

#define SMALL_LOG (400 << 10)

struct sums {
	uint64_t lines, delivered, lost, credentials;
};

static char folder[64];
static struct stage *stage;
static int log_folder;

static int set_up(void **state)
{
	(void)state;
	snprintf(folder, sizeof(folder), "/tmp/paddock-trail-XXXXXX");
	assert_non_null(mkdtemp(folder));
	stage = stage_open(folder, STAGE_SETTINGS);
	AUTO_FREE char *path = xformat("%s/log", folder);
	log_folder = segments_open_folder(path);
	return log_folder < 0;
}

static int tear_down(void **state)
{
	(void)state;
	stage_close(stage);
	close(log_folder);
	return folder_remove(folder);
}

static void restart(void)
{
	stage_close(stage);
	stage = stage_open(folder, STAGE_SETTINGS);
}

static void add_line(void *context, const char *line, size_t size)
{
	struct sums *sums = context;
	AUTO_JSON *event = cJSON_ParseWithLength(line, size);
	const cJSON *own = cJSON_GetObjectItem(event, "unmapped");

	assert_non_null(own);
	if (equals(json_text(own, "operation"), "events-lost"))
		sums->lost += json_number(event, "count");
	if (!cJSON_GetObjectItem(own, "rule"))
		return;
	sums->lines++;
	sums->delivered += json_number(event, "count") ?: 1;
	sums->credentials += json_flag(own, "credential");
}

static char *run_query(const struct query *query)
{
	char *text = NULL;
	size_t size = 0;
	const struct query_output output = {.stream = open_memstream(&text, &size)};

	trail_flush(stage->keeper.trail);
	assert_int_equal(query_run(log_folder, query, &output), 0);
	fclose(output.stream);
	return text;
}

static struct sums sums_of(const struct query *query)
{
	AUTO_FREE char *text = run_query(query);
	struct sums sums = {0};

	for (char *rest = text, *line; *(line = strsep(&rest, "\n"));)
		add_line(&sums, line, strlen(line));
	return sums;
}

static struct sums logged(const char *sandbox)
{
	return sums_of(&(struct query){.sandbox = sandbox});
}

static struct sums spooled(const char *sandbox)
{
	AUTO_FREE char *path = xformat("%s/%s", folder, sandbox);
	AUTO_CLOSE int fd = open(path, O_RDONLY);
	struct sums sums = {0};

	assert_int_equal(spool_read(&(struct spool_reader){.fd = fd}, add_line, &sums), 0);
	return sums;
}

static void ignore(void *context, const char *problem)
{
	(void)context, (void)problem;
}

static struct verify_result verified(void)
{
	struct verify_result result;

	trail_flush(stage->keeper.trail);
	assert_int_equal(verify_log(&(struct verify_plan){.folder = log_folder, .complain = ignore},
				    &result),
			 0);
	return result;
}

static void repeat(struct sandbox *sandbox, const char *path, uint32_t count)
{
	struct staged_report staged;

	stage_report(&staged, OP_READ, path);
	for (uint32_t i = 0; i < count; i++) {
		staged.report.actor.pid++;
		stage_deliver(sandbox, &staged);
	}
}

#define FIRST "000000000002"
#define SECOND "000000000003"

static void repeats_fold_only_while_they_last(void **state)
{
	struct sandbox *sandbox = stage_sandbox(stage, 2, false);

	(void)state;
	repeat(sandbox, "/home/ann/app/.env", SHOWN_REPEATS);
	assert_int_equal(logged(FIRST).lines, SHOWN_REPEATS);
	repeat(sandbox, "/home/ann/app/.env", 5000);
	stage_flood(sandbox, 100);
	repeat(sandbox, "/home/ann/app/.env", 5000);
	sandbox_tick_events(sandbox);
	assert_int_equal(logged(FIRST).lines, SHOWN_REPEATS + 101);
	assert_int_equal(logged(FIRST).delivered, sandbox->slot->refused);
	sandbox_tick_events(sandbox);
	repeat(sandbox, "/home/ann/app/.env", 2);
	assert_int_equal(logged(FIRST).lines, SHOWN_REPEATS + 103);
	assert_int_equal(spooled(FIRST).delivered, SHOWN_REPEATS + 10102);
	assert_int_equal(stage->keeper.trail->counters->credential_attempts, SHOWN_REPEATS + 10002);
	stage_end(sandbox);
}

static void many_kinds_of_repeat_add_up(void **state)
{
	struct sandbox *sandbox = stage_sandbox(stage, 2, false);
	uint64_t total = 0;

	(void)state;
	for (uint32_t i = 0; i < 300; i++) {
		AUTO_FREE char *path = xformat("/home/ann/app/secrets/%u", i * 7 % 90);

		repeat(sandbox, path, 17 + i % 23);
		total += 17 + i % 23;
	}
	stage_end(sandbox);
	assert_int_equal(logged(FIRST).delivered, total);
	assert_int_equal(spooled(FIRST).delivered, total);
}

static void a_command_that_matches_no_rule_is_not_counted(void **state)
{
	struct sandbox *sandbox = stage_sandbox(stage, 2, false);
	struct staged_report staged;

	(void)state;
	stage_command(&staged, "/usr/bin/git", "git|git|status|");
	for (int i = 0; i < 2 * SHOWN_REPEATS; i++)
		stage_deliver(sandbox, &staged);
	stage_command(&staged, "/usr/bin/git", "git|git|push|");
	stage_deliver(sandbox, &staged);
	assert_int_equal(sandbox->slot->refused, 1);
	stage_end(sandbox);
	assert_int_equal(logged(FIRST).delivered, 1);
}

static void a_noisy_sandbox_displaces_nothing(void **state)
{
	struct sandbox *noisy = stage_sandbox(stage, 2, false);
	struct sandbox *quiet = stage_sandbox(stage, 3, false);

	(void)state;
	log_set_limit(stage->keeper.trail->log, SMALL_LOG);
	stage->keeper.trail->share = SMALL_LOG / 4;
	stage_flood(quiet, 3);
	stage_flood(noisy, 5000);
	noisy->slot->lost = 40;
	repeat(noisy, "/home/ann/.aws/credentials", 1);
	stage_flood(quiet, 4);
	stage_end(noisy);
	stage_end(quiet);
	struct sums sums = logged(FIRST);
	assert_in_range(sums.delivered, 50, 100);
	assert_int_equal(sums.delivered + sums.lost, 5041);
	assert_int_equal(sums.credentials, 1);
	assert_int_equal(stage->keeper.trail->counters->lost, sums.lost);
	assert_int_equal(logged(SECOND).delivered, 7);
	assert_int_equal(spooled(FIRST).delivered, 5001);
	assert_int_equal(spooled(FIRST).lost, 40);
}

static void a_crash_loses_no_count(void **state)
{
	int status;

	(void)state;
	stage_close(stage);
	pid_t daemon = fork();
	if (daemon == 0) {
		struct sandbox *sandbox =
			stage_sandbox(stage_open(folder, STAGE_SETTINGS), 2, false);

		stage_flood(sandbox, 300);
		repeat(sandbox, "/home/ann/app/.env", 700);
		_exit(0);
	}
	assert_int_equal(waitpid(daemon, &status, 0), daemon);
	stage = stage_open(folder, STAGE_SETTINGS);
	stage_end(stage_sandbox(stage, 2, true));
	struct sums sums = logged(FIRST);
	assert_true(sums.delivered && sums.lost);
	assert_int_equal(sums.delivered + sums.lost, 1000);
	sums = spooled(FIRST);
	assert_int_equal(sums.delivered + sums.lost, 1000);
	assert_int_equal(verified().problems, 0);
}

static void limit_file_size(rlim_t size)
{
	signal(SIGXFSZ, SIG_IGN);
	assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){size, RLIM_INFINITY}), 0);
}

static void a_full_disk_loses_no_count(void **state)
{
	struct sandbox *sandbox = stage_sandbox(stage, 2, false);

	(void)state;
	limit_file_size(200000);
	stage_flood(sandbox, 1000);
	sandbox_tick_events(sandbox);
	stage_end(stage_sandbox(stage, 3, false));
	limit_file_size(RLIM_INFINITY);
	assert_true(stage->keeper.trail->counters->log_unwritable);
	stage_end(sandbox);
	struct sums sums = logged(FIRST);
	assert_true(sums.delivered && sums.lost);
	assert_int_equal(sums.delivered + sums.lost, 1000);
	sums = spooled(FIRST);
	assert_int_equal(sums.delivered + sums.lost, 1000);
	AUTO_FREE char *other = run_query(&(struct query){.sandbox = SECOND});
	assert_true(strstr(other, "sandbox-start") && strstr(other, "sandbox-end"));
	assert_int_equal(verified().problems, 0);
}

static void a_daemon_that_ends_on_a_full_disk_leaves_the_count(void **state)
{
	struct sandbox *sandbox = stage_sandbox(stage, 2, false);

	(void)state;
	limit_file_size(200000);
	stage_flood(sandbox, 1000);
	stage_end(sandbox);
	stage_close(stage);
	limit_file_size(RLIM_INFINITY);
	stage = stage_open(folder, STAGE_SETTINGS);
	struct sums sums = logged(NULL);
	assert_int_equal(sums.delivered + sums.lost, 1000);
	assert_int_equal(verified().problems, 0);
}

static uint64_t oldest_record(void)
{
	AUTO_SEGMENTS list = {0};

	assert_int_equal(segments_list(log_folder, &list), 0);
	return list.count ? list.items[0].first : 1;
}

/* How soon files age out depends on how far the compressor has come. */
static void a_reader_keeps_up_through_rotation_and_restarts(void **state)
{
	AUTO(log_reader) *reader = log_reader_new(log_folder);
	struct link last = {0}, link;
	struct log_line line;

	(void)state;
	for (int round = 0; round < 30 || oldest_record() == 1; round++) {
		struct sandbox *sandbox = stage_sandbox(stage, 2, false);

		assert_in_range(round, 0, 300);
		log_set_limit(stage->keeper.trail->log, SMALL_LOG);
		stage_flood(sandbox, (uint64_t)round % 30 * 5);
		stage_end(sandbox);
		if (round % 4 == 0)
			restart();
		for (int found; (found = log_reader_next(reader, &line)); last = link) {
			assert_int_equal(found, 1);
			assert_int_equal(chain_check(line.text, line.size, &link), 0);
			assert_true(!last.sequence || chain_follows(&last, &link));
		}
		assert_int_equal(last.sequence, log_head(stage->keeper.trail->log)->sequence);
	}
	assert_int_equal(verified().problems, 0);
	restart(); /* This waits for the compressor, whose copy of the first file may still be
		      there. */
	assert_true(verified().first > 1);
}

static void records_do_not_follow_a_removed_file(void **state)
{
	struct sandbox *sandbox = stage_sandbox(stage, 2, false);

	(void)state;
	assert_int_equal(verified().problems, 0);
	segment_remove(log_folder, 1);
	stage_flood(sandbox, 5);
	stage_end(sandbox);
	assert_int_equal(logged(FIRST).delivered, 5);
	AUTO_FREE char *all = run_query(&(struct query){0});
	assert_non_null(strstr(all, "log-repaired"));
	assert_int_equal(verified().problems, 1);
}

static void a_removed_folder_comes_back_closed_to_users(void **state)
{
	struct sandbox *sandbox = stage_sandbox(stage, 2, false);
	struct stat status;

	(void)state;
	assert_int_equal(verified().problems, 0);
	assert_int_equal(folder_remove(folder), 0);
	stage_end(sandbox);
	assert_int_equal(stat(folder, &status), 0);
	assert_int_equal(status.st_mode & ALLPERMS, 0700);
}

static void a_path_cannot_pass_for_another_user(void **state)
{
	struct sandbox *sandbox = stage_sandbox(stage, 2, false);

	(void)state;
	repeat(sandbox,
	       "/home/ann/app/secrets/\\\"actor\":{\"user\":{\"uid\":\"1001\""
	       "\"unmapped\":{\"sandbox\":\"" SECOND "\",\"operation\":\"heartbeat\"\n",
	       1);
	stage_end(sandbox);
	assert_int_equal(sums_of(&(struct query){.only_user = true, .uid = 1000}).lines, 1);
	assert_int_equal(sums_of(&(struct query){.only_user = true, .uid = 1001}).lines, 0);
	assert_int_equal(sums_of(&(struct query){.only_user = true, .uid = 100}).lines, 0);
	assert_int_equal(logged(SECOND).lines, 0);
}

static void the_longest_report_fits_a_line(void **state)
{
	struct sandbox *sandbox = stage_sandbox(stage, 2, false);
	char path[REPORT_TEXT_SIZE - 100] = "/home/ann/app/secrets/";

	(void)state;
	memset(path + strlen(path), 1, sizeof(path) - strlen(path) - 1);
	repeat(sandbox, path, 1);
	stage_end(sandbox);
	assert_int_equal(logged(FIRST).lines, 1);
	assert_int_equal(spooled(FIRST).lines, 1);
}

static void moments_are_read_in_local_time(void **state)
{
	static const uint64_t now = 1798878650000; /* 2027-01-02 08:30:50 UTC */
	static const struct {
		const char *text;
		uint64_t seconds_ago;
	} good[] = {{"90s", 90},
		    {"10m", 600},
		    {"7d", 604800},
		    {"09:30", 50},
		    {"2027-01-02", 34250},
		    {"2027-01-02T09:30:40", 10},
		    {"999999d", now / 1000}};
	static const char *const bad[] = {"",    "10",    "m",          "10x",
					  "-5m", "25:00", "2027-13-01", "1h!"};
	uint64_t moment;

	(void)state;
	setenv("TZ", "CET-1", true);
	tzset();
	for (size_t i = 0; i < COUNT_OF(good); i++) {
		assert_int_equal(parse_moment(good[i].text, now, &moment), 0);
		assert_int_equal((now - moment) / 1000, good[i].seconds_ago);
	}
	for (size_t i = 0; i < COUNT_OF(bad); i++)
		assert_int_equal(parse_moment(bad[i], now, &moment), -EINVAL);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(repeats_fold_only_while_they_last),
		TEST(many_kinds_of_repeat_add_up),
		TEST(a_command_that_matches_no_rule_is_not_counted),
		TEST(a_noisy_sandbox_displaces_nothing),
		TEST(a_crash_loses_no_count),
		TEST(a_full_disk_loses_no_count),
		TEST(a_daemon_that_ends_on_a_full_disk_leaves_the_count),
		TEST(a_reader_keeps_up_through_rotation_and_restarts),
		TEST(records_do_not_follow_a_removed_file),
		TEST(a_removed_folder_comes_back_closed_to_users),
		TEST(a_path_cannot_pass_for_another_user),
		TEST(the_longest_report_fits_a_line),
		cmocka_unit_test(moments_are_read_in_local_time),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
