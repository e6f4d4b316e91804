#include "support/unit.h"

#include <stdio.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "cli/save_rule.h"

static const struct {
	const char *before, *after; /* `after` is NULL if the file must be left alone */
} edits[] = {
	{"", "{\"permissions\": {\"allow\": [\"R\"]}}\n"},
	{"{\n  \"n\": 1e400\n}", "{\n  \"permissions\": {\"allow\": [\"R\"]},\n  \"n\": 1e400\n}"},
	{"{\"a\":{\"permissions\":1} , \"permissions\" : { }}",
	 "{\"a\":{\"permissions\":1} , \"permissions\" : { \"allow\": [\"R\"]}}"},
	{"{\"permissions\":{\"deny\":[\"]\"],\"allow\":[\n\t\"A\"\n]}}",
	 "{\"permissions\":{\"deny\":[\"]\"],\"allow\":[\n\t\"R\",\n\t\"A\"\n]}}"},
	{"{\"permissions\":{\"allow\":[\"R\"]}}", "{\"permissions\":{\"allow\":[\"R\"]}}"},
	{"{\"permissions\":{\"allow\":\"A\"}}", NULL},
	{"{\"permissions\":", NULL},
};

static void only_the_rule_is_added(void **state)
{
	char path[] = "/tmp/paddock-settings-XXXXXX";

	(void)state;
	assert_int_equal(close(mkstemp(path)), 0);
	for (size_t i = 0; i < COUNT_OF(edits); i++) {
		AUTO_BUFFER text = {0};

		assert_int_equal(file_replace(path, 0600, edits[i].before, strlen(edits[i].before)),
				 0);
		assert_int_equal(save_allow_rule(path, "R"), edits[i].after ? 0 : -EINVAL);
		assert_int_equal(file_read(path, BUFSIZ, &text), 0);
		assert_string_equal(text.data, edits[i].after ?: edits[i].before);
	}
	unlink(path);
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(only_the_rule_is_added)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
