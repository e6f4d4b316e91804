#include "audit/reader.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <zlib.h>

#include "audit/chain.h"

#define READ_SIZE (64 << 10)
#define BLOCK_SIZE (MAX_LINE_SIZE + READ_SIZE)
/* File times are coarse, so a folder that changed so lately may change again unseen. */
#define SETTLING_SECONDS 2

struct log_reader {
	int folder;
	struct segments list;
	time_t listed_at;
	uint64_t next_first; /* the next segment to open is the first that starts here or later */

	struct segment segment;
	int fd;
	gzFile packed; /* owns `fd`, if it is set */
	off_t offset;  /* of the block's end, in a plain file */
	uint64_t number;
	bool is_complete; /* a later segment exists */
	bool syncs;

	char *block;
	size_t start, end, unfinished;
};

struct log_reader *log_reader_new(int folder)
{
	struct log_reader *reader = xcalloc(1, sizeof(*reader));

	*reader = (struct log_reader){
		.folder = folder, .fd = -1, .block = xrealloc(NULL, BLOCK_SIZE + 1, 1)};
	return reader;
}

static void close_segment(struct log_reader *reader)
{
	if (reader->packed) {
		gzclose(MOVE(reader->packed));
		reader->fd = -1;
	}
	fd_close(&reader->fd);
	reader->start = reader->end = reader->unfinished = 0;
}

void log_reader_free(struct log_reader *reader)
{
	if (!reader)
		return;
	close_segment(reader);
	segments_clear(&reader->list);
	free(reader->block);
	free(reader);
}

static int refresh_list(struct log_reader *reader)
{
	struct stat status;

	if (fstat(reader->folder, &status) == 0 &&
	    status.st_ctime + SETTLING_SECONDS < reader->listed_at &&
	    reader->listed_at <= time(NULL))
		return 0;
	reader->listed_at = time(NULL);
	return segments_list(reader->folder, &reader->list);
}

/* The newest segment has no successor, and neither has one that the list is too old for. */
static const struct segment *listed_next(const struct log_reader *reader)
{
	FOR_EACH(segment, &reader->list)
		if (segment->first >= reader->next_first)
			return segment;
	return NULL;
}

static int find_next(struct log_reader *reader, const struct segment **next)
{
	int err = listed_next(reader) ? 0 : refresh_list(reader);

	/* A listing can miss a file that is renamed during it, so two of them have to. */
	*next = listed_next(reader);
	if (!err && *next && reader->fd >= 0 &&
	    (*next)->first != reader->segment.first + reader->number) {
		err = segments_list(reader->folder, &reader->list);
		*next = listed_next(reader);
	}
	return err;
}

int log_reader_seek_sequence(struct log_reader *reader, uint64_t sequence)
{
	int err = segments_list(reader->folder, &reader->list);

	close_segment(reader);
	reader->next_first = 0;
	FOR_EACH(segment, &reader->list)
		if (segment->first <= sequence)
			reader->next_first = segment->first;
	return err;
}

int log_reader_seek_time(struct log_reader *reader, uint64_t milliseconds)
{
	int err = log_reader_seek_sequence(reader, 0);
	struct stat status;

	FOR_EACH(segment, &reader->list) {
		reader->next_first = segment->first;
		if (fstatat(reader->folder, segment_name(*segment).text, &status, 0) ||
		    (uint64_t)status.st_mtime + SETTLING_SECONDS >= milliseconds / 1000)
			break;
	}
	return err;
}

/* A segment that has aged out since it was listed is passed over. */
static int open_segment(struct log_reader *reader, uint64_t first)
{
	if (reader->syncs)
		log_reader_sync(reader);
	close_segment(reader);
	reader->next_first = first + 1;
	reader->offset = 0;
	reader->number = 0;
	reader->is_complete = false;
	for (int compressed = 0; compressed < 2 && reader->fd < 0; compressed++) {
		reader->segment = (struct segment){first, compressed};
		reader->fd = openat(reader->folder, segment_name(reader->segment).text,
				    O_RDONLY | O_CLOEXEC | O_NONBLOCK);
		if (reader->fd < 0 && errno != ENOENT)
			return fail_errno("cannot open %s", segment_name(reader->segment).text);
	}
	if (reader->fd >= 0 && reader->segment.compressed) {
		reader->packed = gzdopen(reader->fd, "rb");
		gzbuffer(reader->packed, READ_SIZE);
	}
	return 0;
}

static ssize_t read_more(struct log_reader *reader)
{
	int state = Z_OK;

	memmove(reader->block, reader->block + reader->start, reader->end - reader->start);
	reader->end -= EXCHANGE(reader->start, 0);
	char *room = reader->block + reader->end;
	ssize_t size = reader->segment.compressed
			       ? gzread(reader->packed, room, READ_SIZE)
			       : pread(reader->fd, room, READ_SIZE, reader->offset);

	if (size == 0 && reader->packed)
		gzerror(reader->packed, &state);
	if (size < 0 || state != Z_OK) {
		close_segment(reader);
		return fail(-EBADMSG, "%s is damaged, and cannot be read past line %llu",
			    segment_name(reader->segment).text, (unsigned long long)reader->number);
	}
	reader->offset += size;
	reader->end += (size_t)size;
	return size;
}

static int take_line(struct log_reader *reader, size_t size, bool has_break, struct log_line *line)
{
	*line = (struct log_line){reader->block + reader->start, size, reader->segment,
				  ++reader->number};
	reader->block[reader->start + size] = '\0';
	reader->start += size + has_break;
	return 1;
}

/* Returns 1 with a line, and 0 at the end of what the open segment holds now. */
static int next_in_segment(struct log_reader *reader, struct log_line *line)
{
	for (;;) {
		const char *start = reader->block + reader->start;
		size_t waiting = reader->end - reader->start;
		const char *end = memchr(start, '\n', waiting);

		if (end)
			return take_line(reader, (size_t)(end - start), true, line);
		ssize_t size = waiting > MAX_LINE_SIZE ? 0 : read_more(reader);
		if (size < 0)
			return (int)size;
		if (size > 0)
			continue;
		if (waiting > MAX_LINE_SIZE || (waiting && (reader->is_complete || reader->packed)))
			return take_line(reader, waiting, false, line);
		/* It is read anew next time, as it may be cut off after a crash. */
		reader->offset -= (off_t)waiting;
		reader->end = reader->start;
		reader->unfinished = waiting;
		return 0;
	}
}

int log_reader_next(struct log_reader *reader, struct log_line *line)
{
	for (;;) {
		const struct segment *next = NULL;
		int result = reader->fd < 0 ? 0 : next_in_segment(reader, line);

		result = result ?: find_next(reader, &next);
		if (result || !next)
			return result;
		/* The writer may have added lines before it moved on, so look once more. */
		if (reader->fd >= 0 && !EXCHANGE(reader->is_complete, true))
			continue;
		result = open_segment(reader, next->first);
		if (result)
			return result;
	}
}

size_t log_reader_unfinished(const struct log_reader *reader)
{
	return reader->unfinished;
}

void log_reader_sync(struct log_reader *reader)
{
	reader->syncs = true;
	if (reader->fd >= 0 && !reader->packed)
		(void)fdatasync(reader->fd);
}
