#include "audit/segments.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/cleanup.h"
#include "base/text.h"

#define DRAFT_NAME ".compressing"
#define BLOCK_SIZE (64 << 10)

struct segment_name segment_name(struct segment segment)
{
	struct segment_name name;

	snprintf(name.text, sizeof(name.text), "%015" PRIu64 ".jsonl%s", segment.first,
		 segment.compressed ? ".gz" : "");
	return name;
}

int segments_open_folder(const char *path)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return fd < 0 ? fail_errno("cannot open %s", path) : fd;
}

static int compare_segments(const void *a, const void *b)
{
	const struct segment *left = a, *right = b;

	if (left->first != right->first)
		return left->first < right->first ? -1 : 1;
	return left->compressed - right->compressed;
}

int segments_list(int folder, struct segments *list)
{
	int fd = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *entries = fd < 0 ? NULL : fdopendir(fd);
	size_t kept = 0;

	if (!entries)
		return fail_errno("cannot list the log's files");
	list->count = 0;
	for (const struct dirent *entry; (entry = readdir(entries));) {
		const struct segment segment = {strtoull(entry->d_name, NULL, 10),
						strstr(entry->d_name, ".gz") != NULL};

		if (equals(entry->d_name, segment_name(segment).text))
			*PUSH(list) = segment;
	}
	closedir(entries);
	if (list->count)
		qsort(list->items, list->count, sizeof(*list->items), compare_segments);
	FOR_EACH(segment, list)
		if (!kept || segment->first != list->items[kept - 1].first)
			list->items[kept++] = *segment;
	list->count = kept;
	return 0;
}

void segments_clear(struct segments *list)
{
	free(list->items);
	*list = (struct segments){0};
}

static int copy_compressed(int from, int to)
{
	AUTO_FREE char *block = xrealloc(NULL, BLOCK_SIZE, 1);
	/* Hashes make up most of the result, so a higher level gains little. */
	gzFile out = gzdopen(dup(to), "wb1");
	ssize_t size = -1;

	while (out && (size = read(from, block, BLOCK_SIZE)) > 0 &&
	       gzwrite(out, block, (unsigned)size) == size)
		continue;
	return gzclose(out) == Z_OK && size == 0 ? 0 : -1;
}

/* The result keeps the time of the last record, by which readers skip it. */
static int compress_one(int folder, uint64_t first)
{
	const struct segment_name plain = segment_name((struct segment){first, false});
	const struct segment_name packed = segment_name((struct segment){first, true});
	AUTO_CLOSE int from = openat(folder, plain.text, O_RDONLY | O_CLOEXEC);
	struct stat status;

	if (from < 0 && errno == ENOENT)
		return 0;
	AUTO_CLOSE int to =
		openat(folder, DRAFT_NAME, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, SEGMENT_MODE);
	if (from < 0 || to < 0 || fstat(from, &status) || copy_compressed(from, to) ||
	    fchmod(to, SEGMENT_MODE) ||
	    futimens(to, (struct timespec[]){status.st_atim, status.st_mtim}) || fsync(to) ||
	    renameat(folder, DRAFT_NAME, folder, packed.text) || fsync(folder)) {
		int err = fail_errno("cannot compress %s", plain.text);

		(void)unlinkat(folder, DRAFT_NAME, 0);
		return err;
	}
	/* If it aged out meanwhile, its copy must not come back. */
	if (unlinkat(folder, plain.text, 0) && errno == ENOENT)
		(void)unlinkat(folder, packed.text, 0);
	return 0;
}

int segments_compress(int folder, uint64_t before)
{
	AUTO_CLOSE int lock = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	AUTO_SEGMENTS list = {0};
	int err = lock < 0 || flock(lock, LOCK_EX) ? fail_errno("cannot lock the log's folder")
						   : segments_list(folder, &list);

	FOR_EACH(segment, &list)
		if (!err && !segment->compressed && segment->first < before)
			err = compress_one(folder, segment->first);
	return err;
}

size_t segments_excess(int folder, const struct segments *list, uint64_t bytes)
{
	uint64_t total = 0;

	for (size_t i = list->count; i-- > 0;) {
		struct stat status;

		if (fstatat(folder, segment_name(list->items[i]).text, &status, 0) == 0)
			total += (uint64_t)status.st_size;
		if (total > bytes && i + 1 < list->count)
			return i + 1;
	}
	return 0;
}

void segment_remove(int folder, uint64_t first)
{
	(void)unlinkat(folder, segment_name((struct segment){first, false}).text, 0);
	(void)unlinkat(folder, segment_name((struct segment){first, true}).text, 0);
}
