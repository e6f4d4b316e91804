/* Judges one input without the automaton, whose states do not know the rules behind them. */
#include "base/cleanup.h"
#include "base/text.h"
#include "policy/glob.h"
#include "policy/pattern.h"

struct match {
	size_t end;
	const struct pattern *pattern;
};

struct matches {
	struct match *items;
	size_t count, capacity;
};

/* Far cheaper than matching, and rules out most patterns. */
static bool lacks_plain_ending(const char *glob, const char *text)
{
	const char *ending = glob;

	for (const char *special; (special = strpbrk(ending, "\\*?]}/"));)
		ending = special + 1;
	return !strstr(text, ending);
}

/* The text starts with the pattern's prefix, which is `start` bytes long. */
static void find_matches(const struct pattern *pattern, const char *text, size_t start,
			 struct matches *matches)
{
	if (lacks_plain_ending(pattern->tail, text))
		return;
	size_t length = *pattern->tail ? strlen(text + start) : 0;
	AUTO_FREE bool *ends = xcalloc(length + 1, sizeof(bool));

	glob_match_ends(pattern->tail, text + start, length, ends);
	for (size_t end = start; end <= start + length; end++)
		if (ends[end - start] &&
		    (!text[end] || (text[end] == '/' && pattern->input == INPUT_PATH)))
			*PUSH(matches) = (struct match){end, pattern};
}

/* Among equally deep matches the earliest pattern comes last, so that it is the one named. */
static int compare_matches(const void *a, const void *b)
{
	const struct match *left = a, *right = b;

	if (left->end != right->end)
		return left->end < right->end ? -1 : 1;
	return (left->pattern < right->pattern) - (left->pattern > right->pattern);
}

static void note_marks(struct trace *trace, const struct pattern *pattern, uint32_t marks)
{
	trace->marks |= marks;
	for (; marks; marks &= marks - 1)
		trace->last[__builtin_ctz(marks)] = pattern;
}

/* `denied_at` is where the last read deny above these matches ended. */
static void note_matches(struct trace *trace, const struct match *matches, size_t count,
			 size_t denied_at)
{
	uint32_t exemptions = 0;

	for (size_t i = 0; i < count; i++)
		exemptions |= matches[i].pattern->effect.exempts;
	for (size_t i = 0; i < count; i++) {
		const struct pattern *pattern = matches[i].pattern;

		if (!pattern_stops_at_denies(pattern) || denied_at <= strlen(pattern->prefix))
			note_marks(trace, pattern, effect_marks(&pattern->effect, exemptions));
	}
}

static bool leads_to(const char *path, const struct pattern *pattern)
{
	const char *rest = path_below(pattern->prefix, path);

	return pattern_pins_ancestors(pattern) && rest && (*rest || *pattern->tail);
}

void trace_input(const struct patterns *patterns, enum input input, const char *text,
		 struct trace *trace)
{
	struct matches matches = {0};
	const struct pattern *pinning = NULL;
	size_t denied_at = 0;

	*trace = (struct trace){0};
	if (input == INPUT_PATH && equals(text, "/"))
		text = "";
	FOR_EACH(pattern, patterns) {
		if (pattern->input != input)
			continue;
		/* Every event comes through here, and most patterns part from its path early. */
		size_t same = 0;
		while (text[same] && text[same] == pattern->prefix[same])
			same++;
		if (!pattern->prefix[same])
			find_matches(pattern, text, same, &matches);
		if (!pinning && !text[same] && leads_to(text, pattern))
			pinning = pattern;
	}
	if (matches.count)
		qsort(matches.items, matches.count, sizeof(struct match), compare_matches);
	for (size_t first = 0, next = 0; first < matches.count; first = next) {
		size_t end = matches.items[first].end;

		while (next < matches.count && matches.items[next].end == end)
			next++;
		note_matches(trace, &matches.items[first], next - first, denied_at);
		if (trace->marks & MARKS_DENYING_READ)
			denied_at = end;
		if (text[end])
			trace->standing =
				standing_after(trace->standing, EXCHANGE(trace->marks, 0));
	}
	if (pinning)
		note_marks(trace, pinning, MARK_FOLDER_ONLY);
	free(matches.items);
}
