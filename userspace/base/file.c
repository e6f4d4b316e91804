#include "base/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <fts.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"

int fd_read_all(int fd, size_t limit, struct buffer *out)
{
	char block[16384];

	for (;;) {
		ssize_t size = TEMP_FAILURE_RETRY(read(fd, block, sizeof(block)));

		if (size < 0)
			return fail_errno("cannot read");
		buffer_append(out, block, (size_t)size);
		if (out->size > limit)
			return fail(-EFBIG, "larger than the limit of %zu bytes", limit);
		if (size == 0)
			return 0;
	}
}

int file_read(const char *path, size_t limit, struct buffer *out)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

	if (fd < 0)
		return fail_errno("cannot open %s", path);
	int err = fd_read_all(fd, limit, out);
	return err ? fail(err, "%s: %s", path, last_error()) : 0;
}

int fd_write_all(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written =
			TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, size - done));

		if (written < 0)
			return negative_errno();
		done += (size_t)written;
	}
	return 0;
}

int file_replace(const char *path, mode_t mode, const void *data, size_t size)
{
	AUTO_FREE char *draft = xformat("%s.XXXXXX", path);
	AUTO_CLOSE int fd = mkostemp(draft, O_CLOEXEC);

	if (fd < 0)
		return fail_errno("cannot write %s", path);
	int err = fd_write_all(fd, data, size);
	if (!err && (fchmod(fd, mode) || fsync(fd) || rename(draft, path)))
		err = negative_errno();
	if (!err)
		return 0;
	(void)unlink(draft);
	return fail_system(err, "cannot write %s", path);
}

int folder_create(const char *path, mode_t mode)
{
	for (const char *end = path; *end;) {
		end = strchrnul(end + 1, '/');
		AUTO_FREE char *part = xstrndup(path, (size_t)(end - path));

		if (mkdir(part, mode) ? errno != EEXIST : chmod(part, mode))
			return fail_errno("cannot create %s", part);
	}
	return 0;
}

int folder_list(const char *path, struct strings *names)
{
	DIR *folder = opendir(path);

	if (!folder)
		return fail_errno("cannot list %s", path);
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
			strings_add(names, entry->d_name);
	closedir(folder);
	return 0;
}

int folder_remove(const char *path)
{
	char *roots[] = {(char *)path, NULL};
	FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_XDEV, NULL);
	int err = tree ? 0 : negative_errno();

	for (const FTSENT *entry; tree && (entry = fts_read(tree));) {
		const char *name = entry->fts_accpath;

		if (entry->fts_info == FTS_D ? (entry->fts_statp->st_mode & S_IRWXU) != S_IRWXU &&
						       lchmod(name, S_IRWXU)
					     : remove(name) && errno != ENOENT)
			err = negative_errno();
	}
	if (tree)
		fts_close(tree);
	return err ? fail_system(err, "cannot remove %s", path) : 0;
}

uint64_t file_stamp(uint64_t stamp, const char *path)
{
	struct stat status = {0};

	(void)stat(path, &status); /* A missing file has a stamp too. */
	const uint64_t facts[] = {status.st_dev, status.st_ino, (uint64_t)status.st_size,
				  (uint64_t)status.st_ctim.tv_sec,
				  (uint64_t)status.st_ctim.tv_nsec};
	for (size_t i = 0; i < COUNT_OF(facts); i++)
		stamp = stamp_add(stamp, facts[i]);
	return stamp;
}

void close_all_except(const int *keep, size_t count)
{
	for (int first = STDERR_FILENO + 1;;) {
		int kept = INT_MAX;

		for (size_t i = 0; i < count; i++)
			if (keep[i] >= first && keep[i] < kept)
				kept = keep[i];
		if (kept > first && close_range((unsigned)first, (unsigned)kept - 1, 0))
			_exit(EXIT_OWN_FAILURE);
		if (kept == INT_MAX)
			return;
		first = kept + 1;
	}
}
