#include "audit/spool.h"

#include <fcntl.h>
#include <string.h>

#include "audit/chain.h"
#include "base/cleanup.h"
#include "base/file.h"

static int cut_back(struct spool *spool)
{
	return ftruncate(spool->fd, spool->size) ? negative_errno() : 0;
}

int spool_open(const char *path, struct spool *spool)
{
	char last = '\n';

	spool->fd = open(path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
	if (spool->fd < 0)
		return fail_errno("cannot create %s", path);
	spool->size = lseek(spool->fd, 0, SEEK_END);
	while (spool->size > 0 && pread(spool->fd, &last, 1, spool->size - 1) == 1 && last != '\n')
		spool->size--;
	int err = cut_back(spool);
	return err ? fail_system(err, "cannot repair %s", path) : 0;
}

int spool_append(struct spool *spool, const struct buffer *lines)
{
	int err = fd_write_all(spool->fd, lines->data, lines->size);

	if (err) {
		(void)cut_back(spool);
		return fail_system(err, "cannot store an event");
	}
	spool->size += (off_t)lines->size;
	return 0;
}

int spool_read(struct spool_reader *reader,
	       void (*take)(void *context, const char *line, size_t size), void *context)
{
	AUTO_FREE char *block = xrealloc(NULL, MAX_LINE_SIZE, 1);
	/* Stop where the file ends now, or a flood would keep the caller here. */
	off_t end = lseek(reader->fd, 0, SEEK_END);

	for (const char *line = NULL; reader->offset < end && line != block;) {
		ssize_t size = pread(reader->fd, block, MAX_LINE_SIZE, reader->offset);

		if (size < 0)
			return fail_errno("cannot read the sandbox's events");
		line = block;
		for (const char *last; (last = memchr(line, '\n', (size_t)(block + size - line)));
		     line = last + 1)
			take(context, line, (size_t)(last + 1 - line));
		reader->offset += line - block;
	}
	return 0;
}
