/* The automaton against a naive evaluator that shares no code with it, on random policies. */
#include "base/text.h"
#include "policy/compiler/compile.h"
#include "unit/policy_fixture.h"

#define POLICIES 150
#define PATHS 400
#define MOST_RULES 8

enum list {
	DENY_READ,
	ALLOW_READ,
	DENY_WRITE,
	ALLOW_WRITE,
	LISTS,
};

static uint64_t seed = 20240229;

static size_t below(size_t bound)
{
	seed = seed * 6364136223846793005ULL + 1442695040888963407ULL;
	return (seed >> 33) % bound;
}

#define PICK(array) (array)[below(COUNT_OF(array))]

static char *random_path(bool wild)
{
	static const char *const names[] = {"a", "b", "ab", "a.b", ".a", "ba"};
	static const char *const globs[] = {"*",   "**", "?",    "a*",   "*b",
					    "*.b", "?b", "[ab]", "a**b", "[a-b]*"};
	struct buffer path = {0};

	buffer_format(&path, "/t");
	for (size_t depth = 1 + below(wild ? 3 : 5); depth; depth--)
		buffer_format(&path, "/%s", wild && below(2) ? PICK(globs) : PICK(names));
	return path.data;
}

// NOLINTNEXTLINE(misc-no-recursion): backtracking is the point
static bool naive_match(const char *glob, const char *text, const char *end)
{
	if (starts_with(glob, "/**/") && naive_match(glob + 3, text, end))
		return true;
	if (*glob == '*') {
		size_t stars = strspn(glob, "*");

		for (; !naive_match(glob + stars, text, end); text++)
			if (text == end || (stars == 1 && *text == '/'))
				return false;
		return true;
	}
	if (!*glob || text == end)
		return !*glob && text == end;
	if (*glob == '[')
		return strchr("ab", *text) && naive_match(strchr(glob, ']') + 1, text + 1, end);
	return (*glob == '?' ? *text != '/' : *glob == *text) &&
	       naive_match(glob + 1, text + 1, end);
}

static bool ends_with(const char *text, const char *ending)
{
	return strlen(text) >= strlen(ending) &&
	       equals(text + strlen(text) - strlen(ending), ending);
}

/* Whether an entry matches, of those whose fixed part is at least `fixed` bytes long. */
static bool any_match(const struct strings *entries, const char *path, const char *end,
		      size_t fixed, bool named_only)
{
	FOR_EACH(entry, entries) {
		const char *wildcard = strpbrk(*entry, "*?[");

		if (named_only && strpbrk(strrchr(*entry, '/'), "*?["))
			continue;
		if (wildcard && (char *)memrchr(*entry, '/', wildcard - *entry) < *entry + fixed)
			continue;
		if (naive_match(*entry, path, end))
			return true;
	}
	return false;
}

/* "Reads" and "Writes" of docs/policy.md, name by name. */
static uint32_t naive_access(const struct strings *lists, const char *path)
{
	bool readable = true, granted = false, denied = false;
	size_t last_deny = 0;

	for (const char *end = path; *end;) {
		end = strchrnul(end + 1, '/');
		bool deny = any_match(&lists[DENY_READ], path, end, 0, false);

		if (any_match(&lists[ALLOW_READ], path, end, last_deny, deny))
			readable = true;
		else if (deny || any_match(&lists[ALLOW_WRITE], path, end, last_deny, false))
			readable = !deny;
		last_deny = deny ? (size_t)(end - path) : last_deny;
		granted |= any_match(&lists[ALLOW_WRITE], path, end, 0, false);
		denied |= any_match(&lists[DENY_WRITE], path, end, 0, false);
	}
	return !readable ? 0 : ACCESS_READ | (granted && !denied ? ACCESS_WRITE : 0);
}

static char *random_settings(struct strings *lists)
{
	static const char *const keys[] = {"denyRead", "allowRead", "denyWrite", "allowWrite"};
	AUTO_JSON *json = cJSON_CreateObject();
	cJSON *files =
		cJSON_AddObjectToObject(cJSON_AddObjectToObject(json, "sandbox"), "filesystem");

	for (size_t count = 1 + below(MOST_RULES); count; count--) {
		AUTO_FREE char *entry = random_path(true);

		/* These are other spellings of the folder itself. */
		if (!ends_with(entry, "/**") && !ends_with(entry, "/**/*"))
			strings_add(&lists[below(LISTS)], entry);
	}
	for (enum list list = 0; list < LISTS; list++)
		json_add_strings(files, keys[list], &lists[list]);
	return json_print(json);
}

static uint32_t verdict_of(const struct table *table, const char *path)
{
	return automaton_verdict(table, automaton_run(table, table_cell(table, TABLE_PATH_START),
						      path, strlen(path)));
}

static void agrees_with_a_naive_evaluator(void **state)
{
	size_t outcomes[4] = {0};

	(void)state;
	for (int round = 0; round < POLICIES; round++) {
		struct strings lists[LISTS] = {0};
		AUTO_FREE char *settings = random_settings(lists);
		struct scenario scenario = {.user = settings};
		AUTO(policy) *policy = NULL;

		scenario_write(&scenario);
		assert_int_equal(scenario_build(&scenario, NULL, POLICY_REREAD, &policy), 0);
		for (int i = 0; i < PATHS; i++) {
			AUTO_FREE char *path = random_path(false);
			uint32_t verdict = verdict_of(policy_table(policy), path);
			uint32_t access = (decide(verdict, ACCESS_READ) ? ACCESS_READ : 0) |
					  (decide(verdict, ACCESS_WRITE) ? ACCESS_WRITE : 0);

			if (access != naive_access(lists, path))
				fail_msg("%s gets access %u under %s", path, access, settings);
			outcomes[access]++;
		}
		for (enum list list = 0; list < LISTS; list++)
			strings_clear(&lists[list]);
	}
	assert_true(outcomes[0] > 1000 && outcomes[ACCESS_READ] > 1000 &&
		    outcomes[ACCESS_READ | ACCESS_WRITE] > 1000);
}

/* Moore's algorithm, on the finished table. */
static void assert_minimal(const struct table *table)
{
	uint32_t width = 0, blocks = 0;

	for (unsigned byte = 0; byte < 256; byte++)
		if (table_class(table, byte) + 2 > width)
			width = table_class(table, byte) + 2;
	uint32_t states = (table->count - TABLE_HEADER_CELLS) / width;
	AUTO_FREE uint32_t *block = xcalloc(states, sizeof(uint32_t));
	AUTO_FREE uint32_t *signature = xcalloc(width, sizeof(uint32_t));

	for (uint32_t before = UINT32_MAX; blocks != before;) {
		AUTO_FREE uint32_t *old = EXCHANGE(block, xcalloc(states, sizeof(uint32_t)));
		AUTO_INTERNER seen = {0};

		for (uint32_t state = 0; state < states; state++) {
			const uint32_t *row = table->cells + TABLE_HEADER_CELLS + state * width;

			signature[0] = row[0];
			for (uint32_t cell = 1; cell < width; cell++)
				signature[cell] = old[(row[cell] - TABLE_HEADER_CELLS) / width];
			block[state] = intern(&seen, signature, width);
		}
		before = EXCHANGE(blocks, interned_count(&seen));
	}
	assert_int_equal(blocks, states);
}

/* With any marks and exemptions, not only those that settings give today. */
static void is_minimal_and_agrees_with_the_explanations(void **state)
{
	(void)state;
	for (int round = 0; round < POLICIES; round++) {
		struct pattern items[MOST_RULES];
		struct patterns patterns = {items, MOST_RULES, MOST_RULES};
		AUTO_STRINGS texts = {0};
		struct table table;
		struct trace trace;
		struct compilation job = {.patterns = &patterns};

		FOR_EACH(pattern, &patterns) {
			char *prefix = *PUSH(&texts) = random_path(false);
			char *tail = *PUSH(&texts) = random_path(true);
			uint32_t marks = below(2) ? MARK_READ_DENY : 1U << below(MARK_COUNT);

			marks |= below(3) ? 0 : 1U << below(12);

			prefix[below(2) ? 2 : strcspn(prefix + 3, "/") + 3] = '\0';
			*pattern = (struct pattern){0,
						    INPUT_PATH,
						    {marks, below(4), !below(4)},
						    prefix,
						    below(4) ? tail + 2 : ""};
		}
		assert_int_equal(compile_patterns(&job, &table), 0);
		assert_minimal(&table);
		for (int i = 0; i < PATHS; i++) {
			AUTO_FREE char *path = random_path(false);

			trace_input(&patterns, INPUT_PATH, path, &trace);
			assert_int_equal(verdict_of(&table, path),
					 standing_verdict(trace.standing, trace.marks));
		}
		free((void *)table.cells);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(agrees_with_a_naive_evaluator),
		cmocka_unit_test(is_minimal_and_agrees_with_the_explanations),
	};

	return cmocka_run_group_tests(tests, world_enter, world_leave);
}
