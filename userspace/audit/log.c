#include "audit/log.h"

#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "audit/line.h"
#include "audit/reader.h"
#include "base/file.h"
#include "base/process.h"
#include "base/text.h"

#define MAX_SEGMENT_SIZE (8 << 20)
#define MIN_SEGMENTS 8
#define COMPRESSOR_NICENESS 10

struct log {
	char *path;
	int folder;
	uint64_t limit;
	struct link head;
	struct buffer waiting;

	uint64_t segment;
	int fd; /* -1 until the segment's file has been made */
	off_t size;

	pid_t compressor;
	bool compression_due;
};

/* The folder above is what keeps users out, so it must never come back open. */
static int open_folder(struct log *log)
{
	AUTO_FREE char *copy = xstrdup(log->path);
	AUTO_FREE char *parent = xstrdup(dirname(copy));
	int err = folder_create(dirname(copy), 0755) ?: folder_create(parent, 0700) ?: folder_create(log->path, 0755);

	fd_close(&log->folder);
	log->folder = err ?: segments_open_folder(log->path);
	return log->folder < 0 ? log->folder : 0;
}

void log_append(struct log *log, const char *event, size_t size)
{
	chain_append(&log->head, event, size, &log->waiting);
}

void log_notice(struct log *log, const struct event_origin *origin, const struct notice *notice)
{
	AUTO_BUFFER event = {0};

	event_write_notice(&event, origin, notice);
	log_append(log, event.data, event.size);
}

static void tell_repair(struct log *log, enum severity severity, const char *message)
{
	say("%s", message);
	log_notice(log, NULL,
		   &(struct notice){
			   .operation = "log-repaired", .severity = severity, .message = message});
}

/* How the newest segment ends. */
struct ending {
	uint64_t lines;
	size_t unfinished;
	bool is_damaged;
};

/* Leaves the head at the last record from that segment on, if there is one. */
static int read_ending(struct log *log, uint64_t segment, struct ending *ending)
{
	AUTO(log_reader) *reader = log_reader_new(log->folder);
	struct log_line line;
	int result = log_reader_seek_sequence(reader, segment);

	if (result)
		return result;
	*ending = (struct ending){0};
	while ((result = log_reader_next(reader, &line))) {
		int err = result < 0 ? result : chain_parse(line.text, line.size, &log->head);

		if (err == -EPROTO)
			return fail(err,
				    "%s: %s\nFix: install that release, or move the folder away.",
				    log->path, last_error());
		ending->is_damaged = err != 0;
		ending->lines++;
	}
	ending->unfinished = log_reader_unfinished(reader);
	return 0;
}

static int open_segment(struct log *log)
{
	const struct segment_name name = segment_name((struct segment){log->segment, false});

	log->fd = openat(log->folder, name.text, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC,
			 SEGMENT_MODE);
	if (log->fd < 0)
		return fail_errno("cannot create %s/%s", log->path, name.text);
	(void)fchmod(log->fd, SEGMENT_MODE);
	log->size = lseek(log->fd, 0, SEEK_END);
	return 0;
}

static int cut_unfinished(struct log *log, size_t size)
{
	int err = open_segment(log);

	log->size -= (off_t)size;
	return err || ftruncate(log->fd, log->size) == 0
		       ? err
		       : fail_errno("cannot repair the log in %s", log->path);
}

static void start_segment(struct log *log, uint64_t first)
{
	fd_close(&log->fd);
	log->segment = first;
	log->size = 0;
	log->compression_due = true;
}

/* Damage is left as it is, for `paddock verify` to show, and the log goes on in a new file. */
static int recover(struct log *log, const struct link *known)
{
	AUTO_SEGMENTS list = {0};
	struct ending ending = {0};
	int err = segments_list(log->folder, &list);

	chain_start(&log->head);
	for (size_t i = list.count; !err && !log->head.sequence && i-- > 0;)
		err = read_ending(log, list.items[i].first, &ending);
	const struct segment newest =
		list.count ? list.items[list.count - 1] : (struct segment){1, false};
	log->segment = newest.first;
	if (err || (ending.unfinished && (err = cut_unfinished(log, ending.unfinished))))
		return err;

	uint64_t found = log->head.sequence;
	bool is_same_log = equals(known->log, log->head.log);
	bool lost_records = known->sequence && (!is_same_log || known->sequence > found);
	if (lost_records && is_same_log)
		log->head = *known;
	/* Names have to rise, even where the newest file holds nothing that can be read. */
	if (log->head.sequence + 1 < newest.first)
		log->head.sequence = newest.first - 1;
	if (newest.compressed && log->head.sequence < newest.first)
		log->head.sequence = newest.first;
	if (ending.is_damaged || lost_records || newest.compressed)
		start_segment(log, log->head.sequence + 1);

	AUTO_FREE char *torn = xformat("cut off %zu bytes of a record that a crash left unfinished",
				       ending.unfinished);
	AUTO_FREE char *lost = xformat("the log had reached record %" PRIu64
				       ", and was since shortened or replaced",
				       known->sequence);
	if (ending.unfinished)
		tell_repair(log, SEVERITY_LOW, torn);
	if (ending.is_damaged)
		tell_repair(log, SEVERITY_HIGH, "the end of the log is damaged");
	if (lost_records)
		tell_repair(log, SEVERITY_HIGH, lost);
	return 0;
}

int log_open(const char *path, const struct link *known, struct log **out)
{
	AUTO(log) *log = xcalloc(1, sizeof(*log));

	*log = (struct log){.path = xstrdup(path), .folder = -1, .fd = -1, .compression_due = true};
	int err = chain_prepare() ?: open_folder(log) ?: recover(log, known);
	if (!err)
		*out = MOVE(log);
	return err;
}

static void await_compressor(struct log *log)
{
	if (log->compressor > 0)
		waitpid(EXCHANGE(log->compressor, 0), NULL, 0);
}

void log_free(struct log *log)
{
	if (!log)
		return;
	await_compressor(log);
	log_tidy(log);
	await_compressor(log);
	fd_close(&log->fd);
	fd_close(&log->folder);
	buffer_clear(&log->waiting);
	free(log->path);
	free(log);
}

void log_set_limit(struct log *log, uint64_t bytes)
{
	log->limit = bytes;
}

/* An editor replaces the file, and records that went to the old one would be lost. */
static void check_segment(struct log *log)
{
	struct stat status;
	struct link first;

	if (log->fd < 0 || fstat(log->fd, &status) ||
	    (status.st_nlink && status.st_size == log->size))
		return;
	const char *end = memchr(log->waiting.data, '\n', log->waiting.size);
	if (chain_parse(log->waiting.data, (size_t)(end - log->waiting.data), &first))
		first.sequence = log->head.sequence + 1;
	start_segment(log, first.sequence);
	tell_repair(log, SEVERITY_HIGH, "something else changed or removed the log's newest file");
}

/* What was written stays, since a reader may have seen it. The rest follows it later. */
static int write_waiting(struct log *log)
{
	check_segment(log);
	int err = log->fd < 0 ? open_folder(log) ?: open_segment(log) : 0;
	size_t done = 0;

	while (!err && done < log->waiting.size) {
		ssize_t size = write(log->fd, log->waiting.data + done, log->waiting.size - done);

		if (size < 0 && errno != EINTR)
			err = fail_errno("cannot write the log in %s", log->path);
		done += size > 0 ? (size_t)size : 0;
	}
	log->size += (off_t)done;
	log->waiting.size -= done;
	memmove(log->waiting.data, log->waiting.data + done, log->waiting.size);
	return err;
}

/* The record comes first, so that only what it names may be missing. */
static int trim(struct log *log)
{
	AUTO_SEGMENTS list = {0};
	AUTO_BUFFER detail = {0};
	size_t excess = log->limit && segments_list(log->folder, &list) == 0
				? segments_excess(log->folder, &list, log->limit)
				: 0;

	if (!excess)
		return 0;
	uint64_t first = list.items[excess].first;
	AUTO_FREE char *message = xformat("records before %" PRIu64 " have aged out", first);
	line_number(&detail, "first", first);
	log_notice(log, NULL,
		   &(struct notice){"log-trimmed", SEVERITY_INFO, message, 0, detail.data});
	int err = write_waiting(log);
	for (size_t i = 0; i < excess && !err; i++)
		segment_remove(log->folder, list.items[i].first);
	return err;
}

int log_flush(struct log *log)
{
	uint64_t share = log->limit / MIN_SEGMENTS;
	off_t full = share && share < MAX_SEGMENT_SIZE ? (off_t)share : MAX_SEGMENT_SIZE;
	int err = log->waiting.size ? write_waiting(log) : 0;

	if (err || log->size < full)
		return err;
	start_segment(log, log->head.sequence + 1);
	err = trim(log);
	log_tidy(log);
	return err;
}

size_t log_waiting_size(const struct log *log)
{
	return log->waiting.size;
}

const struct link *log_head(const struct log *log)
{
	return &log->head;
}

uint64_t log_segment(const struct log *log)
{
	return log->segment;
}

static _Noreturn void compress_and_exit(const struct log *log)
{
	(void)setpriority(PRIO_PROCESS, 0, COMPRESSOR_NICENESS);
	int err = segments_compress(log->folder, log->segment);
	if (err)
		say("%s", last_error());
	_exit(err != 0);
}

static bool has_plain_before(const struct log *log)
{
	AUTO_SEGMENTS list = {0};

	(void)segments_list(log->folder, &list);
	FOR_EACH(segment, &list)
		if (!segment->compressed && segment->first < log->segment)
			return true;
	return false;
}

void log_tidy(struct log *log)
{
	if (!log->waiting.size) /* A burst may have left it large. */
		buffer_clear(&log->waiting);
	if (log->compressor > 0 && waitpid(log->compressor, NULL, WNOHANG) == 0)
		return;
	log->compressor = 0;
	if (!EXCHANGE(log->compression_due, false) || !has_plain_before(log))
		return;
	log->compressor = fork_helper(&log->folder, 1);
	if (log->compressor == 0)
		compress_and_exit(log);
	log->compression_due = log->compressor < 0;
}
