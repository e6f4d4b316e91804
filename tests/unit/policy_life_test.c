/* A policy over time, its other answers, and its limits. */
#include <sys/stat.h>

#include "base/text.h"
#include "policy/bounds.h"
#include "policy/places.h"
#include "unit/policy_fixture.h"

static struct policy *built(struct scenario scenario)
{
	struct policy *policy = NULL;

	scenario_write(&scenario);
	if (scenario_build(&scenario, NULL, POLICY_REREAD, &policy))
		fail_msg("%s", last_error());
	return policy;
}

static void update(struct policy **policy, enum policy_update how, struct scenario scenario)
{
	AUTO(policy) *previous = MOVE(*policy);

	scenario_write(&scenario);
	assert_int_equal(scenario_build(&scenario, previous, how, policy), 0);
	policy_expect(*policy, scenario.expect);
}

static void expect_refusal(const char *user_settings, const char *message)
{
	AUTO(policy) *policy = NULL;

	if (user_settings)
		world_write("@/home/.claude/settings.json", user_settings);
	assert_int_not_equal(scenario_build(&(struct scenario){0}, NULL, POLICY_REREAD, &policy),
			     0);
	if (!strstr(last_error(), message))
		fail_msg("%s", last_error());
}

#define UPDATE(how, ...) update(&policy, how, (struct scenario){__VA_ARGS__})
#define BUILT(...) built((struct scenario){__VA_ARGS__})

static void an_edit_only_tightens(void **state)
{
	AUTO(policy) *policy =
		BUILT(.user = FILES("'denyRead': ['/a'], 'allowWrite': ['/w', '/v']"));

	(void)state;
	UPDATE(POLICY_TIGHTEN,
	       .user = FILES("'denyRead': ['/b'], 'allowWrite': ['/w', '/new'], 'disabled': true"),
	       .expect = "-r /a\n-r /b\n+w /w\n-w /v\n-w /new");
	UPDATE(POLICY_TIGHTEN, .user = FILES("'allowWrite': ['/w', '/v'], 'allowRead': ['/a']"),
	       .expect = "-r /a\n-r /b\n+w /w\n-w /v");
	UPDATE(POLICY_TIGHTEN, .user = "", .expect = "-r /a\n-r /b\n-w /w");
	UPDATE(POLICY_TIGHTEN, .expect = "-r /a\n-r /b");
	UPDATE(POLICY_REREAD, .user = FILES("'allowWrite': ['/new']"), .expect = "+r /a\n+w /new");
}

static void removing_a_switch_or_adding_a_negation_loosens_nothing(void **state)
{
	static const char all[] = NETWORK("'allowAllUnixSockets': true");
	AUTO(policy) *policy = BUILT(.user = all, .local = NETWORK("'allowAllUnixSockets': false"),
				     .project = DENY("'Read(.env*)'"));

	(void)state;
	UPDATE(POLICY_TIGHTEN, .user = all, .project = DENY("'Read(.env*)', 'Read(!.env)'"),
	       .expect = "-s /x\n-r " APP "/.env");
}

static void managed_edits_apply_at_once(void **state)
{
	AUTO(policy) *policy = BUILT(.managed = DENY("'Read(//m)'"), .user = DENY("'Read(//u)'"));
	AUTO_FREE char *folder = world_expand("@/managed");
	uint64_t stamp = managed_stamp(folder);

	(void)state;
	assert_true(stamp == managed_stamp(folder));
	UPDATE(POLICY_KEEP_FILES, .drop_in = DENY("'Read(//d)'"), .user = "broken",
	       .approved = "a.test", .expect = "+r /m\n-r /d\n-r /u\n+c a.test");
	assert_true(stamp != managed_stamp(folder));
	assert_int_equal(policy_watched_files(policy)->count, 3);

	AUTO(policy) *next = NULL;
	assert_int_equal(scenario_build(&(struct scenario){0}, policy, POLICY_TIGHTEN, &next),
			 -EINVAL);
}

static void trust_covers_what_was_shown(void **state)
{
	static const char two[] = NETWORK("'allowedDomains': ['a.test', 'b.test']");
	AUTO(policy) *policy =
		BUILT(.project = NETWORK("'allowedDomains': ['a.test']"), .trusted = true);

	(void)state;
	UPDATE(POLICY_REREAD, .project = two, .expect = "+c a.test\n-c b.test");
	assert_non_null(strstr(policy_notices(policy)->items[0], "paddock trust"));
	UPDATE(POLICY_TIGHTEN, .project = two, .trusted = true, .expect = "-c b.test");
	UPDATE(POLICY_REREAD, .cwd = "@/copy",
	       .setup = "@/copy/.claude/settings.json = " NETWORK("'allowedDomains': ['a.test']"),
	       .expect = "-c a.test");
}

static void expect_proxy(struct scenario scenario, const char *expected)
{
	AUTO(policy) *policy = built(scenario);
	uint16_t port;
	const char *host = policy_proxy(policy, &port);
	AUTO_FREE char *proxy = host ? xformat("%s %u", host, port) : xstrdup("none");
	AUTO_BUFFER packed = {0};

	assert_string_equal(proxy, expected);
	policy_pack(policy, &packed);
	assert_null(memmem(packed.data, packed.size, "hunter2", 7));
}

static void the_proxy(void **state)
{
	static const char env[] =
		"{'env': {'TOKEN': 'hunter2', 'HTTPS_PROXY': 'http://u:hunter2@env.test'}}";
	static const char port[] = NETWORK("'httpProxyPort': 3128");

	(void)state;
	expect_proxy((struct scenario){.proxy = "http://u:hunter2@[::1]:8080/"}, "::1 8080");
	expect_proxy((struct scenario){.proxy = "socks5://u:hunter2@a.test:1"}, "none");
	expect_proxy((struct scenario){.proxy = "a.test:1", .user = env}, "env.test 80");
	expect_proxy((struct scenario){.project = env, .trusted = true}, "none");
	expect_proxy((struct scenario){.project = port}, "none");
	expect_proxy((struct scenario){.project = port, .trusted = true}, "127.0.0.1 3128");
	expect_proxy(
		(struct scenario){.project = port, .flag = NETWORK("'deniedDomains': ['a.test']")},
		"none");
	expect_proxy((struct scenario){.proxy = "a.test:1",
				       .user = port,
				       .managed = NETWORK("'allowManagedDomainsOnly': true")},
		     "none");
}

static void lists_and_flags(void **state)
{
	AUTO(policy) *policy =
		BUILT(.user = "{'sandbox': {'ignoreViolations': {'*': ['/a'], 'git push': ['/b']},"
			      "'credentials': {'envVars': [{'name': 'A', 'mode': 'mask'}, {'name': 'A', 'mode': 'deny'}]},"
			      "'network': {'allowLocalBinding': true, 'allowedDomains': ['127.1:80', 'a.test:80'], 'deniedDomains': ['b.test']}}}");
	const uint16_t *ports;

	(void)state;
	assert_true(policy_mutes(policy, "ls", "/a/x") &&
		    policy_mutes(policy, "git push -u", "/b"));
	assert_false(policy_mutes(policy, "ls", "/b"));
	assert_int_equal(policy_hidden_variables(policy)->count, 1);
	assert_int_equal(policy_ports(policy, &ports), 1);
	assert_int_equal(ports[0], 80);
	assert_string_equal(policy_addresses(policy)->items[0], "127.0.0.1");
	assert_int_equal(policy_host(policy, "b.test", 1), HOST_DENIED);
	assert_int_equal(policy_host(policy, "c.test", 1), HOST_UNLISTED);
	assert_int_equal(table_cell(policy_table(policy), TABLE_FLAGS), TABLE_LOCAL_BINDING);
	assert_true(policy_may_ask(policy));
}

static void several_names(void **state)
{
	AUTO(policy) *policy =
		BUILT(.user = FILES("'denyRead': ['/', '/secret'], 'allowRead': ['/open']"));
	char *names[] = {"/other", "/open", "/secret"};
	struct explanation two = explain_file(policy, &(struct strings){names, 2, 2}, ACCESS_READ);
	struct explanation three =
		explain_file(policy, &(struct strings){names, 3, 3}, ACCESS_READ);

	(void)state;
	assert_true(two.allowed && two.name == 1);
	assert_true(!three.allowed && three.name == 2);
}

static uint32_t state_of(const struct policy *policy, const char *path)
{
	const struct table *table = policy_table(policy);
	AUTO_FREE char *real = world_expand(path);

	return automaton_run(table, table_cell(table, TABLE_PATH_START), real, strlen(real));
}

/* The kernel lets a folder be renamed only between equal states. */
static void ordinary_folders_share_a_state(void **state)
{
	AUTO(policy) *policy =
		BUILT(.flag = "{'permissions': {'deny': ['Read(./.env)', 'Read(**/*.pem)', 'Read(./conf/key)'],"
			      "'allow': ['Edit(src/**)']}, 'sandbox': {'filesystem': {'denyRead': ['/']}}}");

	(void)state;
	assert_int_equal(state_of(policy, APP "/a/"), state_of(policy, APP "/src/deep/.github/"));
	assert_int_equal(state_of(policy, APP "/a/"), state_of(policy, APP "/.gitlab/"));
	assert_int_not_equal(state_of(policy, APP "/a/"), state_of(policy, APP "/conf/"));
}

static void packing_is_exact(void **state)
{
	AUTO(policy) *first = BUILT(.user = DENY("'Read(.env)', 'Bash(nc *)'"));
	AUTO(policy) *second = BUILT(.user = DENY("'Read(.env)', 'Bash(nc *)'"));
	AUTO_BUFFER a = {0};
	AUTO_BUFFER b = {0};
	struct policy *cut;

	(void)state;
	policy_pack(first, &a);
	policy_pack(second, &b);
	assert_int_equal(a.size, b.size);
	assert_memory_equal(a.data, b.data, a.size);
	for (size_t size = 0; size < a.size; size += 1 + size / 8)
		assert_int_equal(policy_unpack(a.data, size, &cut), -EBADMSG);
}

static char *repeated(const char *head, const char *item, size_t count, const char *tail)
{
	struct buffer text = {0};

	buffer_format(&text, "%s", head);
	while (count--)
		buffer_append(&text, item, strlen(item));
	buffer_format(&text, "%s", tail);
	return text.data;
}

static void limits(void **state)
{
	AUTO_FREE char *large = repeated("{}", "        ", MAX_FILE_BYTES / 8, "");
	AUTO_FREE char *deep = repeated("{'a':", "[", MAX_NESTING, "");
	AUTO_FREE char *values = repeated("{'a': [", "0,", MAX_JSON_VALUES, "0]}");
	AUTO_FREE char *many = repeated("{'permissions': {'deny': [", "'A',", MAX_RULES, "'A']}}");
	AUTO_FREE char *lengthy =
		repeated("{'permissions': {'deny': ['Read(a", "a", MAX_RULE_BYTES, ")']}}");
	AUTO_FREE char *fifo = world_expand("@/home/.claude/settings.json");

	(void)state;
	expect_refusal(large, "larger than the limit");
	expect_refusal(deep, "nested deeper");
	expect_refusal(values, "more keys and values");
	expect_refusal(many, "more rules");
	expect_refusal(lengthy, "longer than the limit");
	assert_int_equal(unlink(fifo) ?: mkfifo(fifo, 0600), 0);
	expect_refusal(NULL, "not a regular file");
}

static void ten_thousand_rules(void **state)
{
	AUTO_BUFFER text = {0};

	(void)state;
	buffer_format(&text, "{'permissions': {'deny': ['Read(**/*.pem)'");
	for (unsigned i = 0; i < 5000; i++)
		buffer_format(&text, ", 'Read(./d%u/**/*.log)', 'Edit(//srv/%x/data)'", i,
			      i * 2654435761U);
	buffer_format(&text, "]}}");
	AUTO(policy) *policy = BUILT(.user = text.data);
	policy_expect(policy,
		      "-r " APP "/d4999/a/b.log\n? Read(./d4999/**/*.log)\n+r " APP "/d5000/b.log");
}

/* Or a field that only packing knows of would let a start take an outdated policy. */
static void equality_sees_every_packed_byte(void **state)
{
	AUTO(policy) *policy =
		BUILT(.user = "{'sandbox': {'credentials': {'envVars': [{'name': 'A', 'mode': 'deny'}]},"
			      "'excludedCommands': ['x'], 'network': {'allowedDomains': ['192.0.2.1:7']}}}",
		      .proxy = "http://proxy.test:3128");
	AUTO_BUFFER packed = {0};
	size_t compared = 0;

	(void)state;
	policy->rules.count = policy->patterns.count = 1;
	policy->rules.items[0].note = policy->rules.items[0].warning = "text";
	policy->rules.items[0].hint = "text";
	policy->patterns.items[0].rule = 0;
	policy->patterns.items[0].tail = "*";
	policy->table.count = TABLE_HEADER_CELLS;
	policy_pack(policy, &packed);
	for (size_t at = 0; at <= packed.size - sizeof(uint32_t) * TABLE_HEADER_CELLS; at++) {
		AUTO(policy) *other = NULL;
		bool is_table = at == packed.size - sizeof(uint32_t) * TABLE_HEADER_CELLS;

		packed.data[at] ^= 1;
		if (policy_unpack(packed.data, packed.size, &other) == 0 && ++compared)
			assert_int_equal(policy_rules_equal(policy, other), is_table);
		packed.data[at] ^= 1;
	}
	assert_true(compared > 200);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, world_enter, world_leave)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(an_edit_only_tightens),
		TEST(removing_a_switch_or_adding_a_negation_loosens_nothing),
		TEST(managed_edits_apply_at_once),
		TEST(trust_covers_what_was_shown),
		TEST(the_proxy),
		TEST(lists_and_flags),
		TEST(several_names),
		TEST(ordinary_folders_share_a_state),
		TEST(packing_is_exact),
		TEST(equality_sees_every_packed_byte),
		TEST(limits),
		TEST(ten_thousand_rules),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
