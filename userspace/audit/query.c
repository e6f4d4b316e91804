#include "audit/query.h"

#include <poll.h>

#include "audit/chain.h"
#include "audit/event.h"
#include "base/text.h"

#define PAUSE_MILLISECONDS 100

static bool is_routine(const char *line)
{
	const char *operation = event_own_text(line, "operation");

	return starts_with(operation, "heartbeat\"") || starts_with(operation, "policy\"") ||
	       starts_with(operation, "log-trimmed\"");
}

static bool matches(const struct query *query, const char *line)
{
	const char *sandbox = query->sandbox ? event_own_text(line, "sandbox") : NULL;

	return event_time(line) >= query->since &&
	       (!sandbox || (*sandbox && starts_with(sandbox, query->sandbox))) &&
	       (!query->only_user || event_is_of_user(line, query->uid)) &&
	       (query->with_routine || !is_routine(line));
}

/* A line that is no record could hold parts of several, and of several users. */
static int offer(const struct query *query, const struct query_output *output,
		 const struct log_line *line, char **damage)
{
	struct link link;

	if (!matches(query, line->text))
		return 0;
	if (chain_check(line->text, line->size, &link))
		free(EXCHANGE(*damage, xformat("%s:%llu: %s", segment_name(line->segment).text,
					       (unsigned long long)line->number, last_error())));
	else if (output->print)
		output->print(output->stream, line->text);
	else
		fprintf(output->stream, "%s\n", line->text);
	return ferror(output->stream) ? fail_errno("cannot write the events") : 0;
}

static int wait_for_more(FILE *stream)
{
	struct pollfd gone = {.fd = fileno(stream)};

	if (fflush(stream) || poll(&gone, 1, PAUSE_MILLISECONDS) > 0)
		return fail(-EPIPE, "nothing reads the events any more");
	return 0;
}

int query_run(int folder, const struct query *query, const struct query_output *output)
{
	AUTO(log_reader) *reader = log_reader_new(folder);
	AUTO_FREE char *damage = NULL;
	struct log_line line;
	int err = chain_prepare() ?: log_reader_seek_time(reader, query->since);

	while (!err) {
		int result = log_reader_next(reader, &line);

		if (result == -EBADMSG)
			free(EXCHANGE(damage, xstrdup(last_error())));
		else if (result)
			err = result < 0 ? result : offer(query, output, &line, &damage);
		else if (!query->follow)
			break;
		else
			err = wait_for_more(output->stream);
	}
	if (!err && damage)
		return fail(-EBADMSG,
			    "damaged records were left out (%s); `paddock verify` lists them",
			    damage);
	return err;
}
