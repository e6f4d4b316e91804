#include "audit/verify.h"

#include <inttypes.h>

#include "audit/event.h"
#include "audit/reader.h"
#include "base/json.h"
#include "base/text.h"

struct gap {
	struct log_line before; /* without its text */
	uint64_t first, last;
};

struct walk {
	const struct verify_plan *plan;
	struct verify_result *result;
	uint64_t kept_from; /* by the latest "log-trimmed" */
	uint64_t highest;
	bool after_damage;
	/* Files can age out during the walk, and the record that says so comes later. */
	ARRAY(struct gap) between_files;
};

static PRINTF_LIKE(3) void complain(struct walk *walk, const struct log_line *line,
				    const char *format, ...)
{
	va_list args;

	va_start(args, format);
	AUTO_FREE char *text = xvformat(format, args);
	va_end(args);
	AUTO_FREE char *placed =
		line ? xformat("%s:%" PRIu64 ": %s", segment_name(line->segment).text, line->number,
			       text)
		     : NULL;
	walk->result->problems++;
	walk->plan->complain(walk->plan->context, placed ?: text);
}

static void complain_of_gap(struct walk *walk, const struct log_line *line, uint64_t first,
			    uint64_t last)
{
	if (first == last)
		complain(walk, line, "record %" PRIu64 " is missing or out of place", first);
	else
		complain(walk, line,
			 "records %" PRIu64 " to %" PRIu64 " are missing or out of place", first,
			 last);
}

static void note_gap(struct walk *walk, const struct log_line *line, uint64_t first, uint64_t last)
{
	if (line->number == 1)
		*PUSH(&walk->between_files) =
			(struct gap){{.segment = line->segment, .number = 1}, first, last};
	else
		complain_of_gap(walk, line, first, last);
}

static void judge_missing_files(struct walk *walk)
{
	struct verify_result *result = walk->result;

	if (result->first > walk->kept_from)
		complain_of_gap(walk, NULL, walk->kept_from, result->first - 1);
	FOR_EACH(gap, &walk->between_files) {
		if (gap->last < walk->kept_from)
			result->first = gap->last + 1;
		else
			complain_of_gap(walk, &gap->before, gap->first, gap->last);
	}
}

static void check_order(struct walk *walk, const struct log_line *line, const struct link *link)
{
	const struct link *before = &walk->result->head;

	if (!before->sequence || chain_follows(before, link))
		return;
	if (!equals(before->log, link->log))
		complain(walk, line, "record %" PRIu64 " is from another log", link->sequence);
	else if (link->sequence <= walk->highest)
		complain(walk, line, "record %" PRIu64 " is out of order or repeated",
			 link->sequence);
	else if (link->sequence > walk->highest + 1)
		note_gap(walk, line, walk->highest + 1, link->sequence - 1);
	else if (link->sequence == before->sequence + 1 && !walk->after_damage)
		complain(walk, line,
			 "record %" PRIu64 " was replaced, and this one does not follow it",
			 before->sequence);
}

static void check_expected(struct walk *walk, const struct log_line *line, const struct link *link)
{
	const struct link *expected = &walk->plan->expected;

	if (link->sequence == expected->sequence &&
	    ((*expected->hash && !equals(link->hash, expected->hash)) ||
	     (*expected->log && !equals(link->log, expected->log))))
		complain(walk, line,
			 "record %" PRIu64
			 " is not the one that was written: the log was rewritten",
			 link->sequence);
}

static void note_trimming(struct walk *walk, const struct log_line *line)
{
	if (!starts_with(event_own_text(line->text, "operation"), "log-trimmed\""))
		return;
	AUTO_JSON *event = cJSON_Parse(line->text);
	walk->kept_from = json_number(cJSON_GetObjectItem(event, "unmapped"), "first");
}

static void check_line(struct walk *walk, const struct log_line *line)
{
	struct link link;
	int err = chain_check(line->text, line->size, &link);

	if (err)
		complain(walk, line, "%s", last_error());
	if (err && err != -EILSEQ)
		return;
	check_order(walk, line, &link);
	check_expected(walk, line, &link);
	if (!err)
		note_trimming(walk, line);
	if (!walk->result->records++)
		walk->result->first = link.sequence;
	if (link.sequence > walk->highest || !equals(link.log, walk->result->head.log))
		walk->highest = link.sequence;
	walk->result->head = link;
	walk->after_damage = err != 0;
}

static int walk_log(struct walk *walk, struct log_reader *reader)
{
	struct log_line line;

	for (int found; (found = log_reader_next(reader, &line));) {
		if (found == -EBADMSG)
			complain(walk, NULL, "%s", last_error());
		else if (found < 0)
			return found;
		else
			check_line(walk, &line);
	}
	return 0;
}

int verify_log(const struct verify_plan *plan, struct verify_result *result)
{
	AUTO(log_reader) *reader = log_reader_new(plan->folder);
	struct walk walk = {.plan = plan, .result = result, .kept_from = 1};

	*result = (struct verify_result){0};
	if (chain_prepare())
		return -EIO;
	int err = walk_log(&walk, reader);
	if (!err)
		judge_missing_files(&walk);
	free(walk.between_files.items);
	if (err)
		return err;
	result->unfinished = log_reader_unfinished(reader);
	if (plan->expected.sequence > walk.highest)
		complain(&walk, NULL,
			 "the log ends at record %" PRIu64 " but had reached %" PRIu64
			 ": it was shortened",
			 walk.highest, plan->expected.sequence);
	return 0;
}
