/* Cgroup patterns, the lists of the host configuration, nested policies and OCI bundles. */
#include "base/text.h"
#include "container/bundle.h"
#include "policy/cgroup_pattern.h"
#include "policy/formats/host_config.h"
#include "policy/formats/strict_json.h"
#include "policy_fixture.h"

static void patterns(void **state)
{
	static const struct {
		const char *a, *b;
		bool covers, meet;
	} cases[] = {
		{"/a", "/a/b", true, true},
		{"/a/b", "/a", false, true},
		{"/a", "/ab", false, false},
		{"/a*", "/a", true, true},
		{"/a*a", "/a", false, false},
		{"/a*", "/ab*c", true, true},
		{"/a*", "/*c", false, true},
		{"/a*c", "/b*c", false, false},
		{"/*/x", "/a/y", false, false},
		{"/*/x", "/a", false, true},
		{"/*.scope", "/a.scope/b", true, true},
		{"/ab*", "/a*", false, true},
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		assert_int_equal(pattern_covers(cases[i].a, cases[i].b), cases[i].covers);
		assert_int_equal(patterns_meet(cases[i].a, cases[i].b), cases[i].meet);
		assert_int_equal(patterns_meet(cases[i].b, cases[i].a), cases[i].meet);
		if (cases[i].covers)
			assert_true(pattern_rank(cases[i].a) + 1 < pattern_rank(cases[i].b));
	}
}

#define BINDING(cgroup) "{'cgroup': '" cgroup "', 'settings': '/s'}"

static void bad_lists(void **state)
{
	static const char *const cases[][2] = {
		{"{'bindings': {}}", "must be a list"},
		{"{'bindings': [3]}", "a binding is an object"},
		{"{'bindings': [" BINDING("/") "]}", "below the root"},
		{"{'bindings': [" BINDING("/a/../b") "]}", "below the root"},
		{"{'bindings': [" BINDING("a") "]}", "absolute path"},
		{"{'bindings': [" BINDING("/*a*") "]}", "at most one *"},
		{"{'bindings': [" BINDING("/1/2/3/4/5/6/7/8/9") "]}", "at most 8 names"},
		{"{'bindings': [" BINDING("/a") "," BINDING("/a") "]}", "bound twice"},
		{"{'bindings': [" BINDING("/a*") "," BINDING("/*b") "]}", "overlap in part"},
		{"{'bindings': [{'cgroup': '/a', 'settings': '/s', 'mode': 'x'}]}", "mode must be"},
		{"{'bindings': [{'cgroup': '/a', 'settings': '/s', 'x': 1}]}", "has no \"x\""},
		{"{'sandboxOnly': ['/bin/claude']}", "without its folder"},
		{"{'sandboxOnly': ['paddock']}", "has to start outside"},
	};
	AUTO_FREE char *path = world_expand("@/host.json");
	AUTO_FREE struct host_lists *lists = xcalloc(1, sizeof(*lists));

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		world_write("@/host.json", cases[i][0]);
		assert_int_equal(host_lists_read(path, lists), -EINVAL);
		if (!strstr(last_error(), cases[i][1]) || !strstr(last_error(), "host.json:1: "))
			fail_msg("%s gave: %s", cases[i][0], last_error());
	}
	world_write("@/host.json", "{'bindings': [" BINDING("/a*") "," BINDING("/ab/c") "]}");
	assert_int_equal(host_lists_read(path, lists), 0);
	assert_int_equal(lists->binding_count, 2);
}

static void request_for(struct policy_request *request, const char *settings)
{
	*request =
		(struct policy_request){.cwd = xstrdup("/"), .bound_to = xstrdup("/policy.json")};
	strings_add(&request->settings, settings);
	for (char *at = request->settings.items[0]; (at = strchr(at, '\''));)
		*at = '"';
}

static void nested_policies(void **state)
{
	AUTO_REQUEST outer = {0};
	AUTO_REQUEST inner = {0};
	AUTO(policy) *built = NULL;
	AUTO(policy) *policy = NULL;
	AUTO_BUFFER packed = {0};

	(void)state;
	request_for(&outer,
		    "{'permissions': {'deny': ['Read(//d/**/*.key)', 'Bash(wget *)']},"
		    "'sandbox': {'filesystem': {'allowWrite': ['/d/a', '/d/b']},"
		    "'network': {'allowedDomains': ['*.a.test'], 'deniedDomains': ['x.a.test']}}}");
	request_for(
		&inner,
		"{'permissions': {'deny': ['Read(//d/inner)']},"
		"'sandbox': {'filesystem': {'allowWrite': ['/d/b/c', '/d/e'], 'allowRead': ['/d/x.key']},"
		"'network': {'allowedDomains': ['w.a.test', 'x.a.test', 'b.test']}}}");
	inner.outer = policy_request_to_json(&outer);
	assert_int_equal(policy_build(&(struct policy_inputs){.request = &inner}, &built), 0);
	policy_pack(built, &packed);
	assert_int_equal(policy_unpack(packed.data, packed.size, &policy), 0);
	policy_expect(
		policy,
		"+r /d/x\n-r /d/x.key\n? Read(//d/**/*.key)\n-r /d/inner\n? Read(//d/inner)\n"
		"+w /d/b/c/f\n-w /d/b/f\n-w /d/a/f\n-w /d/e/f\n-w /d/b/c/f.key\n"
		"+c w.a.test 443\n-c y.a.test 443\n-c b.test 443\n-c x.a.test 443\n? x.a.test\n"
		"-x wget\n? Bash(wget *)\n+x curl");
}

static void assert_nested(const struct policy *policy, const char *name, const char *far_name,
			  uint32_t access, const char *refusing_rule)
{
	AUTO_STRINGS names = {0};
	AUTO_STRINGS far_names = {0};
	const struct table *table = policy_table(policy);
	uint32_t verdict = automaton_verdict(
		table, automaton_path(table, table_cell(table, TABLE_PATH_START), name));

	strings_add(&names, name);
	if (far_name) {
		strings_add(&far_names, far_name);
		verdict |= automaton_verdict(
			table, automaton_path(table, table_far_start(table), far_name));
	}
	struct explanation why = explain_nested_file(policy, &names, &far_names, access);

	assert_int_equal(decide(join_namespaces(verdict), access), !refusing_rule);
	assert_int_equal(why.allowed, !refusing_rule);
	if (refusing_rule)
		assert_string_equal(why.rule, refusing_rule);
}

#define CLOSED "writes are closed unless granted"

static void nested_across_namespaces(void **state)
{
	AUTO_REQUEST host = {0};
	AUTO_REQUEST container = {0};
	AUTO_REQUEST again = {0};
	AUTO(policy) *both = NULL;
	AUTO(policy) *host_alone = NULL;
	AUTO(policy) *three = NULL;

	(void)state;
	request_for(&host, "{'permissions': {'deny': ['Read(//h/key)']},"
			   "'sandbox': {'filesystem': {'allowWrite': ['/h']},"
			   "'network': {'allowedDomains': ['a.test']}}}");
	request_for(&container, "{'permissions': {'deny': ['Read(//c/own)']},"
				"'sandbox': {'filesystem': {'allowWrite': ['/c', '/etc']}}}");
	host.is_far = container.in_container = true;
	container.outer = policy_request_to_json(&host);
	assert_int_equal(policy_build(&(struct policy_inputs){.request = &container}, &both), 0);
	assert_nested(both, "/c/key", "/h/key", ACCESS_READ, "Read(//h/key)");
	assert_nested(both, "/c/own", "/h/own", ACCESS_READ, "Read(//c/own)");
	assert_nested(both, "/h/key", "/elsewhere", ACCESS_READ, NULL);
	assert_nested(both, "/c/f", "/h/f", ACCESS_WRITE, NULL);
	assert_nested(both, "/c/f", "/c/f", ACCESS_WRITE, CLOSED);
	assert_nested(both, "/h/f", "/h/f", ACCESS_WRITE, CLOSED);
	assert_nested(both, "/c/f", NULL, ACCESS_WRITE, NULL);
	assert_nested(both, "/etc/resolv.conf", "/h/f", ACCESS_WRITE,
		      "the container's name service");

	assert_int_equal(policy_build(&(struct policy_inputs){.request = &host}, &host_alone), 0);
	assert_nested(host_alone, "/c/key", "/h/key", ACCESS_READ, "Read(//h/key)");
	assert_nested(host_alone, "/c/f", "/c/f", ACCESS_WRITE, CLOSED);
	assert_nested(host_alone, "/c/f", "/h/f", ACCESS_WRITE, NULL);
	policy_expect(host_alone, "+c a.test 443\n-c b.test 443\n+x curl");

	request_for(&again, "{'sandbox': {'filesystem': {'allowWrite': ['/h/sub']}}}");
	host.is_far = false;
	container.is_far = true;
	cJSON_Delete(EXCHANGE(container.outer, policy_request_to_json(&host)));
	again.outer = policy_request_to_json(&container);
	assert_int_equal(policy_build(&(struct policy_inputs){.request = &again}, &three), 0);
	assert_nested(three, "/h/key", "/c/key", ACCESS_READ, "Read(//h/key)");
	assert_nested(three, "/h/key", NULL, ACCESS_READ, "Read(//h/key)");
	assert_nested(three, "/h/own", "/c/own", ACCESS_READ, "Read(//c/own)");
	assert_nested(three, "/h/f", "/c/f", ACCESS_WRITE, CLOSED);
	assert_nested(three, "/h/sub/f", "/c/sub/f", ACCESS_WRITE, NULL);
}

static void hook_keeps_the_rest(void **state)
{
	static const char config[] =
		" {\"a\" : 18446744073709551615 ,\n\"hooks\":{\"prestart\":[{\"path\":\"/p\"}]},\"b\":\"}\\\",\"}\n";
	AUTO_STRINGS command = {0};
	AUTO_BUFFER once = {0};
	AUTO_BUFFER twice = {0};

	(void)state;
	strings_add(&command, "/hook");
	assert_int_equal(config_add_hook(config, &command, &once), 0);
	assert_string_equal(
		once.data,
		"{\"a\" : 18446744073709551615 ,\"b\":\"}\\\",\",\"hooks\":{\"prestart\":[{\"path\":\"/p\"}],"
		"\"createRuntime\":[{\"path\":\"/hook\",\"args\":[\"/hook\"]}]}}\n");
	assert_int_equal(config_add_hook(once.data, &command, &twice), 0);
	assert_string_equal(twice.data, once.data);
	assert_int_equal(config_add_hook("[]", &command, &twice), -EINVAL);
	assert_int_equal(config_add_hook("{\"a\":", &command, &twice), -EINVAL);
}

static void names_of_a_pod(void **state)
{
	AUTO_JSON *config =
		cJSON_Parse("{\"annotations\": {\"io.kubernetes.cri.sandbox-namespace\": \"n\","
			    "\"io.kubernetes.cri.sandbox-name\": \"p\","
			    "\"io.kubernetes.cri.container-name\": \"c\","
			    "\"io.kubernetes.cri.image-name\": \"i\\u001b\"}}");
	AUTO_JSON *container = container_describe("1f", "/nonexistent", config);

	(void)state;
	assert_string_equal(json_text(container, "name"), "n/p/c");
	assert_string_equal(json_text(container, "image"), "i\\x1b");
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(patterns),
					   cmocka_unit_test(bad_lists),
					   cmocka_unit_test(nested_policies),
					   cmocka_unit_test(nested_across_namespaces),
					   cmocka_unit_test(hook_keeps_the_rest),
					   cmocka_unit_test(names_of_a_pod)};

	return cmocka_run_group_tests(tests, world_enter, world_leave);
}
