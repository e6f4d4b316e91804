/*
 * Each pattern has a clue: plain text that all its matches contain. Sorted clues act as a trie,
 * which is walked from each byte of the input.
 */
#include "policy/shortlist.h"

#include "base/text.h"
#include "policy/compiler/intern.h"
#include "policy/glob.h"

/* A prefix that more patterns share, such as the working directory, is a poor clue. */
#define CROWD 4

struct clue {
	const char *text;
	uint32_t pattern;
};

struct span {
	const struct clue *first, *end;
};

struct shortlister {
	struct clue *prefixes, *clues;
	size_t count;
	struct strings pool;
};

static int compare_clues(const void *a, const void *b)
{
	return strcmp(((const struct clue *)a)->text, ((const struct clue *)b)->text);
}

static char *longest_plain_run(const char *glob, struct tokens *tokens)
{
	size_t start = 0, longest = 0, run = 0;

	glob_tokens(glob, tokens);
	for (size_t i = 0; i < tokens->count; i++) {
		run = tokens->items[i].type == TOKEN_BYTE ? run + 1 : 0;
		if (run > longest) {
			longest = run;
			start = i + 1 - run;
		}
	}
	char *text = xcalloc(longest + 1, 1);
	for (size_t i = 0; i < longest; i++)
		text[i] = (char)tokens->items[start + i].byte;
	return text;
}

static void choose_clues(struct shortlister *shortlister, const struct patterns *patterns)
{
	const struct clue *prefixes = shortlister->prefixes;
	struct tokens tokens = {0};

	for (size_t first = 0, next = 0; first < shortlister->count; first = next) {
		while (next < shortlister->count &&
		       equals(prefixes[first].text, prefixes[next].text))
			next++;
		for (size_t i = first; i < next; i++) {
			const char *tail = patterns->items[prefixes[i].pattern].tail;

			shortlister->clues[i] = prefixes[i];
			if (next - first <= CROWD || !*tail)
				continue;
			const char *run = *PUSH(&shortlister->pool) =
				longest_plain_run(tail, &tokens);
			if (strlen(run) > 1)
				shortlister->clues[i].text = run;
		}
	}
	free(tokens.items);
}

struct shortlister *shortlister_build(const struct patterns *patterns)
{
	struct shortlister *shortlister = xcalloc(1, sizeof(*shortlister));

	shortlister->count = patterns->count;
	shortlister->prefixes = xcalloc(patterns->count, sizeof(struct clue));
	shortlister->clues = xcalloc(patterns->count, sizeof(struct clue));
	for (uint32_t i = 0; i < patterns->count; i++)
		shortlister->prefixes[i] = (struct clue){patterns->items[i].prefix, i};
	qsort(shortlister->prefixes, patterns->count, sizeof(struct clue), compare_clues);
	choose_clues(shortlister, patterns);
	qsort(shortlister->clues, patterns->count, sizeof(struct clue), compare_clues);
	return shortlister;
}

void shortlister_free(struct shortlister *shortlister)
{
	if (!shortlister)
		return;
	free(shortlister->prefixes);
	free(shortlister->clues);
	strings_clear(&shortlister->pool);
	free(shortlister);
}

/* All texts in the span are alike before `depth`. */
static const struct clue *first_above(struct span span, size_t depth, int byte)
{
	while (span.first < span.end) {
		const struct clue *middle = span.first + (span.end - span.first) / 2;

		if ((uint8_t)middle->text[depth] > byte)
			span.end = middle;
		else
			span.first = middle + 1;
	}
	return span.first;
}

static struct span narrow(struct span span, size_t depth, uint8_t byte)
{
	span.first = first_above(span, depth, byte - 1);
	if (span.first == span.end || (uint8_t)span.first->text[depth] != byte)
		span.end = span.first;
	else if ((uint8_t)span.end[-1].text[depth] != byte)
		span.end = first_above(span, depth, byte);
	return span;
}

static void add_span(struct words *found, struct span span)
{
	for (const struct clue *clue = span.first; clue < span.end; clue++)
		words_add(found, clue->pattern);
}

static void find_by_clue(const struct shortlister *shortlister, const char *text,
			 struct words *found)
{
	const struct span all = {shortlister->clues, shortlister->clues + shortlister->count};

	add_span(found, narrow(all, 0, '\0'));
	for (; *text; text++) {
		struct span span = all;

		for (size_t depth = 0; text[depth] && span.first < span.end; depth++) {
			span = narrow(span, depth, (uint8_t)text[depth]);
			add_span(found, narrow(span, depth + 1, '\0'));
		}
		/* A clue that recurs in a long input must not pile up. */
		if (found->count > 2 * shortlister->count)
			words_sort_unique(found, 0);
	}
}

/* These can make the path one that must stay a folder. */
static void find_at_or_below(const struct shortlister *shortlister, const char *path,
			     struct words *found)
{
	struct span span = {shortlister->prefixes, shortlister->prefixes + shortlister->count};
	size_t length = equals(path, "/") ? 0 : strlen(path);

	for (size_t depth = 0; depth < length; depth++)
		span = narrow(span, depth, (uint8_t)path[depth]);
	add_span(found, span);
}

size_t trace_shortlisted(const struct shortlister *shortlister, const struct patterns *patterns,
			 enum input input, const char *text, struct trace *trace)
{
	AUTO_WORDS found = {0};

	if (!shortlister) {
		trace_input(patterns, input, text, trace);
		return patterns->count;
	}
	find_by_clue(shortlister, text, &found);
	find_at_or_below(shortlister, text, &found);
	words_sort_unique(&found, 0);

	AUTO_FREE struct pattern *few = xcalloc(found.count, sizeof(*few));
	for (size_t i = 0; i < found.count; i++)
		few[i] = patterns->items[found.items[i]];
	trace_input(&(struct patterns){few, found.count, found.count}, input, text, trace);
	for (size_t mark = 0; mark < MARK_COUNT && found.count; mark++)
		if (trace->last[mark])
			trace->last[mark] = &patterns->items[found.items[trace->last[mark] - few]];
	return found.count;
}
