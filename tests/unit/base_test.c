#include "support/unit.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

static void foreign_bytes_become_plain_text(void **state)
{
	static const char *const cases[][2] = {
		{"", ""},
		{"caf\xc3\xa9 \xe2\x82\xac \xf0\x9f\x90\xb4",
		 "caf\xc3\xa9 \xe2\x82\xac \xf0\x9f\x90\xb4"},
		{"\x1b[2J\n\x7f", "\\x1b[2J\\x0a\\x7f"},
		{"\xc2\x9b", "\\xc2\\x9b"},          /* CSI */
		{"\xd8\x9c", "\\xd8\\x9c"},          /* a direction mark */
		{"\xc0\xaf", "\\xc0\\xaf"},          /* "/", too long */
		{"\xed\xa0\x80", "\\xed\\xa0\\x80"}, /* a surrogate */
		{"\xff\xe2\x82", "\\xff\\xe2\\x82"}, /* cut short */
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_FREE char *text = text_escape(cases[i][0]);

		assert_string_equal(text, cases[i][1]);
	}
}

static void only_whole_folders_are_above_a_path(void **state)
{
	(void)state;
	assert_string_equal(path_below("/a/b", "/a"), "/b");
	assert_string_equal(path_below("/a", "/a"), "");
	assert_string_equal(path_below("/a", "/"), "/a");
	assert_string_equal(path_below("/", "/"), "");
	assert_null(path_below("/ab", "/a"));
}

static void removal_goes_below_path_max_and_follows_no_link(void **state)
{
	char top[] = "/tmp/paddock-test-XXXXXX";

	(void)state;
	assert_non_null(mkdtemp(top));
	AUTO_FREE char *kept = xformat("%s/kept", top), *doomed = xformat("%s/doomed", top);
	assert_int_equal(file_replace(kept, 0600, "x", 1) ?: folder_create(doomed, 0700), 0);

	AUTO_CLOSE int at = open(doomed, O_PATH);
	for (int depth = 0; depth < 600; depth++) {
		assert_int_equal(mkdirat(at, "folder-name", 0700), 0);
		close(EXCHANGE(at, openat(at, "folder-name", O_PATH)));
	}
	assert_int_equal(symlinkat(top, at, "link") ?: mkdirat(at, "closed", 0), 0);
	assert_int_equal(folder_remove(doomed), 0);
	assert_int_equal(access(doomed, F_OK), -1);
	assert_int_equal(access(kept, F_OK), 0);
	assert_int_equal(folder_remove(top), 0);
}

static void later_moments_never_get_earlier_times(void **state)
{
	uint64_t first = clock_milliseconds(CLOCK_REALTIME), last = 0;

	(void)state;
	for (int i = 0; i < 200000; i++) {
		uint64_t time = wall_milliseconds_at(clock_ns(CLOCK_BOOTTIME));

		assert_true(time >= last);
		last = time;
	}
	assert_in_range(last, first, clock_milliseconds(CLOCK_REALTIME));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(foreign_bytes_become_plain_text),
		cmocka_unit_test(only_whole_folders_are_above_a_path),
		cmocka_unit_test(removal_goes_below_path_max_and_follows_no_link),
		cmocka_unit_test(later_moments_never_get_earlier_times),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
