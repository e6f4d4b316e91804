#include "support/unit.h"

#include "base/cleanup.h"
#include "support/first_bytes_reader.h"

static void each_opening_gets_its_verdict_at_every_split(void **state)
{
	(void)state;
	for (const struct opening *at = openings; at < openings + COUNT_OF(openings); at++) {
		AUTO_BUFFER bytes = {0};

		put_opening(&bytes, at);
		for (size_t split = 0; split < bytes.size; split++) {
			struct first_bytes parser = parser_for(at->destination);
			enum finding finding = read_packet(&parser, bytes.data, split, true)
						       ?: read_packet(&parser, bytes.data + split,
								      bytes.size - split, true);

			if (finding != at->finding || (!finding && parser.stage != STAGE_DONE))
				fail_msg("%s, split at %zu: finding %d in stage %d", at->title,
					 split, finding, parser.stage);
		}
	}
}

static enum finding read_repeated(const char *start, char filler, size_t count, const char *end)
{
	struct first_bytes parser = parser_for(TO_NAME);
	AUTO_BUFFER bytes = {0};

	buffer_format(&bytes, "%s", start);
	while (count--)
		buffer_append(&bytes, &filler, 1);
	buffer_format(&bytes, "%s", end);
	enum finding finding = read_packet(&parser, bytes.data, bytes.size, true);
	assert_true(finding != FOUND_NOTHING || parser.stage == STAGE_DONE);
	return finding;
}

static void limits_refuse_requests_but_not_other_text(void **state)
{
	const char *rest = " HTTP/1.1\r\nHost: " GOOD "\r\n\r\n";

	(void)state;
	assert_int_equal(read_repeated("GET /", 'a', FIRST_BYTES_LIMIT - 100, rest), FOUND_NOTHING);
	assert_int_equal(read_repeated("GET /", 'a', FIRST_BYTES_LIMIT, rest), FOUND_MALFORMED);
	assert_int_equal(read_repeated("", '\n', FIRST_BYTES_LIMIT, "GET"), FOUND_MALFORMED);
	assert_int_equal(read_repeated("", 'x', FIRST_BYTES_LIMIT, "x"), FOUND_NOTHING);
	assert_int_equal(read_repeated("GET / HTTP/1.1\nHost: ", 'a', 254, "\n"), FOUND_NAME);
	assert_int_equal(read_repeated("GET / HTTP/1.1\nHost: ", 'a', 255, "\n"), FOUND_MALFORMED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_opening_gets_its_verdict_at_every_split),
		cmocka_unit_test(limits_refuse_requests_but_not_other_text),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
