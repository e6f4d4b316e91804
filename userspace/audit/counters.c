#include "audit/counters.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "base/cleanup.h"

#define COUNTERS_FORMAT 1

int counters_map(const char *path, bool for_writing, struct counters **out)
{
	AUTO_CLOSE int fd =
		open(path, (for_writing ? O_RDWR | O_CREAT : O_RDONLY) | O_CLOEXEC, 0600);

	if (fd < 0)
		return fail_errno("cannot open %s", path);
	/* Touching a page that the filesystem has no room for would be fatal. */
	int err = for_writing ? -posix_fallocate(fd, 0, sizeof(**out)) : 0;
	if (err)
		return fail_system(err, "cannot create %s", path);
	if (lseek(fd, 0, SEEK_END) < (off_t)sizeof(**out))
		return fail(-EPROTO, "%s is damaged", path);

	struct counters *counters =
		mmap(NULL, sizeof(*counters), PROT_READ | (for_writing ? PROT_WRITE : 0),
		     MAP_SHARED, fd, 0);
	if (counters == MAP_FAILED)
		return fail_errno("cannot map %s", path);
	(void)madvise(counters, sizeof(*counters), MADV_DONTFORK); /* Children run as users. */
	if (for_writing && !counters->format)
		counters->format = COUNTERS_FORMAT;
	if (counters->format != COUNTERS_FORMAT) {
		counters_free(counters);
		return fail(-EPROTO, "%s is of another release\nFix: remove it.", path);
	}
	*out = counters;
	return 0;
}

void counters_free(struct counters *counters)
{
	if (counters)
		munmap(counters, sizeof(*counters));
}

uint64_t counters_all_violations(const struct counters *counters)
{
	uint64_t total = counters->unreported;

	for (size_t i = 0; i < SUBJECT_COUNT; i++)
		total += counters->violations[i][0] + counters->violations[i][1];
	return total;
}
