/* The schemas name the keys that the code reads, with the same types, and no others. */
#include "base/text.h"
#include "policy/formats/host_config.h"
#include "policy/formats/keys.h"
#include "policy/formats/strict_json.h"
#include "support/unit.h"

static const cJSON *member(const cJSON *object, const char *name)
{
	return cJSON_GetObjectItemCaseSensitive(object, name);
}

// NOLINTNEXTLINE(misc-no-recursion): sections nest two deep
static size_t compare_section(const cJSON *schema, const char *section)
{
	static const char *const types[] = {[SHAPE_SECTION] = "object",
					    [SHAPE_SWITCH] = "boolean",
					    [SHAPE_LIST] = "array",
					    [SHAPE_PERMISSIONS] = "array",
					    [SHAPE_CREDENTIALS] = "array",
					    [SHAPE_MUTES] = "object",
					    [SHAPE_PORT] = "",
					    [SHAPE_ENVIRONMENT] = "object",
					    [SHAPE_UNUSED] = "#/$defs/unused"};
	const cJSON *properties = member(schema, "properties"), *property;
	size_t count = 0;

	cJSON_ArrayForEach(property, properties) {
		const struct key *key = key_find(section, property->string);
		AUTO_FREE char *inner = xformat("%s%s.", section, property->string);

		if (!key) {
			fail_msg("only the schema has %s%s", section, property->string);
			continue;
		}
		assert_string_equal(json_text(property, "type") ?: json_text(property, "$ref") ?: "",
				    types[key->shape]);
		count += 1 + (key->shape == SHAPE_SECTION ? compare_section(property, inner) : 0);
	}
	return count;
}

static void settings(void **state)
{
	AUTO_JSON *schema = NULL;

	(void)state;
	assert_int_equal(strict_json_read("policy-schema/settings.schema.json", &schema), 0);
	assert_int_equal(compare_section(schema, ""), settings_key_count);
}

static void host_configuration(void **state)
{
	AUTO_JSON *schema = NULL;
	struct host_config defaults, example;

	(void)state;
	assert_int_equal(strict_json_read("policy-schema/host.schema.json", &schema), 0);
	assert_int_equal(host_config_read("/nonexistent", &defaults), 0);
	const cJSON *properties = member(schema, "properties");

	assert_int_equal(cJSON_GetArraySize(properties),
			 host_option_count + 3); /* lists, $schema */
	for (size_t i = 0; i < host_option_count; i++) {
		const struct host_option *option = &host_options[i];
		const cJSON *property = member(properties, option->name);
		const void *value = (const char *)&defaults + option->offset;

		assert_non_null(member(property, "default"));
		if (option->maximum == OPTION_IS_TEXT) {
			assert_int_equal(json_number(property, "maxLength"), HOST_TEXT_SIZE - 1);
			assert_string_equal(json_text(property, "default"), value);
			continue;
		}
		assert_int_equal(json_number(property, "maximum"), option->maximum);
		if (option->maximum)
			assert_int_equal(json_number(property, "default"),
					 *(const uint32_t *)value);
		else
			assert_int_equal(json_flag(property, "default"), *(const bool *)value);
	}
	assert_int_equal(host_config_read("policy-schema/examples/fleet.host.json", &example), 0);
	assert_true(example.allow_ssh_agent && example.sandboxes_per_user == 64);
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(settings),
					   cmocka_unit_test(host_configuration)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
