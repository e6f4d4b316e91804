/* What export.bats cannot try without naming another host. Nothing here opens a socket. */
#include <string.h>

#include "export/formats.h"
#include "support/unit.h"

static void only_loopback_may_do_without_tls(void **state)
{
	static const char *const cases[][2] = {
		{"https://hub.test", "https://hub.test/v1/logs"},
		{"https://hub.test:4318/", "https://hub.test:4318/v1/logs"},
		{"https://hub.test/otlp/v1/logs", "https://hub.test/otlp/v1/logs"},
		{"http://127.0.0.2:4318", "http://127.0.0.2:4318/v1/logs"},
		{"http://[::1]:4318", "http://[::1]:4318/v1/logs"},
		{"http://localhost", "http://localhost/v1/logs"},
		{"http://hub.test", NULL},
		{"http://127.0.0.1.hub.test", NULL},
		{"http://localhost@hub.test", NULL},
		{"hub.test:4318", NULL},
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_FREE char *url = NULL;

		assert_int_equal(otlp_url(cases[i][0], &url), cases[i][1] ? 0 : -EINVAL);
		assert_string_equal(url ?: "", cases[i][1] ?: "");
	}
}

static void an_edited_line_cannot_add_fields(void **state)
{
	struct record record = {
		.line = "{\"message\":\"a\\nPRIORITY=0\",\"severity_id\":9,\"time\":1005,"
			"\"device\":{\"name\":\"a b\"},\"unmapped\":{\"operation\":\"\"}}",
		.link.sequence = 2147483648};
	AUTO_JSON *event = cJSON_Parse(record.line);
	AUTO_BUFFER journal = {0};
	AUTO_BUFFER syslog = {0};

	(void)state;
	record.event = event;
	format_journal(&journal, &record);
	assert_non_null(strstr(journal.data, "\nMESSAGE=a\\x0aPRIORITY=0\n"));
	format_syslog(&syslog, &record);
	*strchr(syslog.data, '{') = '\0';
	assert_string_equal(
		syslog.data,
		"<83>1 1970-01-01T00:00:01.005Z - paddock - - [meta sequenceId=\"1\"] ");
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(only_loopback_may_do_without_tls),
					   cmocka_unit_test(an_edited_line_cannot_add_fields)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
