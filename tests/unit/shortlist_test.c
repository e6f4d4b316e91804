#include "support/unit.h"

#include "policy/shortlist.h"

#define ROUNDS 200
#define PATTERNS 60
#define INPUTS 100

static uint32_t below(uint32_t limit)
{
	static uint64_t seed = 1;

	seed = seed * 6364136223846793005ULL + 1442695040888963407ULL;
	return (uint32_t)(seed >> 33) % limit;
}

/* The first `kinds` names have no wildcard, up to PLAIN. */
#define PLAIN 5
static char *random_path(uint32_t most_names, uint32_t kinds)
{
	static const char *const names[] = {"a",   "ab", "b.c", "é",      "*",   "**",
					    "*.c", "a*", "?b",  "[a-b]*", "\\*", "{^/}b"};
	struct buffer path = {0};

	buffer_append(&path, "", 0);
	for (uint32_t left = below(most_names + 1); left; left--)
		buffer_format(&path, "/%s", names[below(kinds)]);
	return path.data;
}

static void a_shortlist_changes_no_trace(void **state)
{
	size_t tried = 0, marked = 0;

	(void)state;
	for (int round = 0; round < ROUNDS; round++) {
		struct pattern items[PATTERNS];
		struct patterns patterns = {items, PATTERNS, PATTERNS};
		AUTO_STRINGS texts = {0};

		FOR_EACH(pattern, &patterns) {
			*pattern = (struct pattern){
				.effect = {1U << below(MARK_COUNT), below(4), !below(4)}};
			pattern->prefix = *PUSH(&texts) = random_path(3, PLAIN);
			pattern->tail = *PUSH(&texts) = random_path(3, 12);
		}
		AUTO(shortlister) *shortlister = shortlister_build(&patterns);
		for (int i = 0; i < INPUTS; i++) {
			AUTO_FREE char *path = random_path(6, PLAIN);
			const char *text = *path ? path : "/";
			struct trace whole, shortened;

			trace_input(&patterns, INPUT_PATH, text, &whole);
			tried += trace_shortlisted(shortlister, &patterns, INPUT_PATH, text,
						   &shortened);
			assert_memory_equal(&whole, &shortened, sizeof(whole));
			marked += whole.marks != 0;
		}
	}
	assert_true(marked > ROUNDS * INPUTS / 4);
	assert_true(tried < ROUNDS * INPUTS * PATTERNS / 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(a_shortlist_changes_no_trace)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
