/* A path in either grammar, then a line to match: the automaton and the explanation agree. */
#include <string.h>

#include "policy/compiler/compile.h"
#include "policy/spelling.h"

#define LONGEST 40 /* Longer ones spend the run on explosions. */

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = xstrndup((const char *)data, size < LONGEST ? size : LONGEST);
	char *line = text, *value = strsep(&line, "\n");
	AUTO_FREE char *path = xformat("/base/%s", line ?: "");
	struct rule rule = {
		.kind = KIND_DENY_READ, .flags = size % 2 ? RULE_PERMISSION : 0, .value = value};
	AUTO_SPELLING spelling = {0};
	struct table table;
	struct trace trace;
	const char *rest;

	if (spelling_check(&rule, value))
		return 0;
	free(spelling_mistake(&rule, "/base"));
	spelling_anchor(&rule, &rest);
	spelling_read(&rule, "/base", rest, false, &spelling);

	struct pattern pattern = {.effect.marks = MARK_READ_DENY,
				  .prefix = spelling.prefix.data,
				  .tail = spelling.tail.data};
	struct compilation job = {.patterns = &(struct patterns){&pattern, 1, 1}};
	if (compile_patterns(&job, &table))
		return 0;
	uint32_t state =
		automaton_run(&table, table_cell(&table, TABLE_PATH_START), path, strlen(path));
	trace_input(job.patterns, INPUT_PATH, path, &trace);
	if (automaton_verdict(&table, state) != standing_verdict(trace.standing, trace.marks))
		abort();
	free((void *)table.cells);
	return 0;
}
