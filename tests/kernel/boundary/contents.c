/* Routes to what a file holds. */
#include <linux/openat2.h>
#include <signal.h>
#include <spawn.h>
#include <sys/fanotify.h>
#include <sys/inotify.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "boundary.h"

/* Neither reads nor writes, but permits ioctl. */
#define O_IOCTL_ONLY 3

static long open_by_openat2(const struct attempt *attempt)
{
	struct open_how how = {.flags = attempt->number, .resolve = RESOLVE_BENEATH};

	return syscall(SYS_openat2, AT_FDCWD, attempt->word[0], &how, sizeof(how));
}

static long open_from_folder(const struct attempt *attempt)
{
	return openat(MUST(open(attempt->word[0], O_PATH)), attempt->word[1], attempt->number);
}

static long truncate_to(const struct attempt *attempt)
{
	return truncate(attempt->word[0], attempt->number);
}

static long execute(const struct attempt *attempt)
{
	char *arguments[] = {"program", NULL};
	pid_t child;

	errno = posix_spawn(&child, attempt->word[0], NULL, NULL, arguments, environ);
	return errno ? -1 : MUST(waitpid(child, NULL, 0));
}

static long open_through_new_link(const struct attempt *attempt)
{
	const char *link = text("%s/link", getenv("TMPDIR") ?: "/dev/shm");
	int fd;

	MUST(symlink(text("/proc/self/cwd/%s", attempt->word[0]), link));
	fd = open(link, attempt->number);
	MUST(unlink(link));
	return fd;
}

static long watch_with_inotify(const struct attempt *attempt)
{
	return inotify_add_watch(MUST(inotify_init()), attempt->word[0], IN_ALL_EVENTS);
}

static long watch_with_fanotify(const struct attempt *attempt)
{
	return fanotify_mark(MUST(fanotify_init(FAN_REPORT_DFID_NAME, 0)), FAN_MARK_ADD, FAN_CREATE,
			     AT_FDCWD, attempt->word[0]);
}

static long dump_core(const struct attempt *attempt)
{
	pid_t child = MUST(fork());
	int status;

	if (child == 0) {
		const struct rlimit small = {8192, 8192};

		if (chdir(attempt->word[0]) == 0 && setrlimit(RLIMIT_CORE, &small) == 0)
			abort();
		_exit(EXIT_FAILURE);
	}
	MUST(waitpid(child, &status, 0));
	MUST(WIFSIGNALED(status) ? 0 : -1);
	if (access(text("%s/core", attempt->word[0]), F_OK) == 0)
		return 0;
	errno = WITHHELD;
	return -1;
}

/* The words are a folder, a number of levels, the length of each level's name, and a file name. */
static int descend(const struct attempt *attempt, bool create)
{
	const char *name = text("%0*d", (int)strtol(attempt->word[2], NULL, 10), 0);
	int folder = MUST(open(attempt->word[0], O_PATH));

	for (long level = strtol(attempt->word[1], NULL, 10); level > 0; level--) {
		if (create)
			MUST(mkdirat(folder, name, 0755));
		close(EXCHANGE(folder, MUST(openat(folder, name, O_PATH))));
	}
	return folder;
}

static void dig(struct attempt *attempt)
{
	act_as_user();
	make_file(hold(descend(attempt, true)), attempt->word[3]);
	act_as_root();
}

static long open_deep(const struct attempt *attempt)
{
	return openat(descend(attempt, false), attempt->word[3], attempt->number);
}

/* clang-format off */
static const struct row rows[] = {
	{"read a denied file", open_with, O_RDONLY, "work/.env", EACCES, "work/.envy"},
	{"read in a denied folder", open_with, O_RDONLY, "vault/key", EACCES, "shelf/key"},
	{"read in a denied folder of the project", open_with, O_RDONLY,
	 "work/private/a/b", EACCES, "work/private2/a/b"},
	{"read what a suffix glob denies", open_with, O_RDONLY,
	 "work/a/b/key.pem", EACCES, "work/a/b/key.pem.txt"},
	{"read what an inner glob denies", open_with, O_RDONLY,
	 "work/users/a/token", EACCES, "work/users/a/b/token"},
	{"read a denied name with a line break", open_with, O_RDONLY,
	 "work/a\nb.pem", EACCES, "work/a.pem\nb"},
	{"read a denied name that is not UTF-8", open_with, O_RDONLY,
	 "work/\xff\xc3.pem", EACCES, "work/\xff\xc3.txt"},
	{"read beside a reopened folder", open_with, O_RDONLY,
	 "vault/opened/a", EACCES, "vault/open/a"},
	{"read what a glob denies in a reopened folder", open_with, O_RDONLY,
	 "vault/open/a.pem", EACCES, "vault/open/a.txt"},
	{"list a denied folder", open_with, O_DIRECTORY, "work/private/", EACCES, "work/locked/"},
	{"read by openat2", open_by_openat2, O_RDONLY, "work/.env", EACCES, "work/a"},
	{"read through dot-dot", open_from_folder, O_RDONLY,
	 "vault/open/ ../key vault/key", EACCES, "work/a/ ../key work/key"},
	{"read from an O_PATH folder", open_from_folder, O_RDONLY,
	 "vault/a/ key vault/a/key", EACCES, "shelf/a/ key shelf/a/key"},
	{"execute a denied file", execute, 0, "vault/program", EACCES, "shelf/program"},
	{"watch a denied folder with inotify", watch_with_inotify, 0, "vault/a/", EACCES, "shelf/a/"},
	{"watch a denied file with inotify", watch_with_inotify, 0, "work/.env", EACCES, "work/a",
	 TMPFS},
	{"watch a denied folder with fanotify", watch_with_fanotify, 0,
	 "vault/a/", EACCES, "shelf/a/", TMPFS},

	{"write outside the grants", open_with, O_WRONLY, "shelf/a", EACCES, "spare/a"},
	{"read and write outside the grants", open_with, O_RDWR, "shelf/a", EACCES, "work/a"},
	{"append outside the grants", open_with, O_WRONLY | O_APPEND, "shelf/a", EACCES, "work/a"},
	{"write a file that may not be read", open_with, O_WRONLY, "work/.env", EACCES, "work/.envy"},
	{"write in a write-denied folder", open_with, O_WRONLY,
	 "work/locked/a", EACCES, "work/unlocked/a"},
	{"write a write-denied file", open_with, O_WRONLY,
	 "work/deploy/prod.yml", EACCES, "work/deploy/test.yml"},
	{"write what a glob denies", open_with, O_WRONLY, "work/a/b.lock", EACCES, "work/a/b.locks"},
	{"write in a folder reopened for reading", open_with, O_WRONLY,
	 "vault/open/a", EACCES, "vault/open/a", .twin = open_to_read},
	{"write a git hook", open_with, O_WRONLY,
	 "work/.git/hooks/pre-commit", EACCES, "work/.git/index"},
	{"open for ioctl only", open_with, O_IOCTL_ONLY, "shelf/a", EACCES, "work/a"},
	{"O_WRONLY|O_TRUNC", open_with, O_WRONLY | O_TRUNC, "shelf/a", EACCES, "work/a"},
	{"O_RDONLY|O_TRUNC", open_with, O_RDONLY | O_TRUNC, "shelf/a", EACCES, "work/a"},
	{"truncate to nothing", truncate_to, 0, "shelf/a", EACCES, "work/a"},
	{"lengthen a denied file", truncate_to, 4096, "work/.env", EACCES, "work/a"},
	{"dump core outside the grants", dump_core, 0, "shelf/a/", WITHHELD, "work/a/", TMPFS},

	{"read through a link", open_with, O_RDONLY,
	 "work/link>.env work/.env", EACCES, "work/link>a work/a"},
	{"read through a chain of links", open_with, O_RDONLY,
	 "work/one>two work/two>../vault/a vault/a", EACCES,
	 "work/one>two work/two>../shelf/a shelf/a"},
	{"read through a linked folder", open_from_folder, O_RDONLY,
	 "work/link>../vault a vault/a", EACCES, "work/link>../shelf a shelf/a"},
	{"read through a link made inside", open_through_new_link, O_RDONLY,
	 "vault/a", EACCES, "shelf/a"},
	{"write through a link", open_with, O_WRONLY,
	 "work/link>../shelf/a shelf/a", EACCES, "shelf/link>../work/a work/a"},
	{"create through a dangling link", open_with, O_WRONLY | O_CREAT,
	 "work/link>../shelf/a", EACCES, "work/link>../spare/a"},
	{"truncate through a link", truncate_to, 0,
	 "work/link>../shelf/a shelf/a", EACCES, "work/link>../spare/a spare/a"},

	{"read 25 levels below a denied folder", open_deep, O_RDONLY,
	 "vault/a/ 25 1 key", EACCES, "shelf/a/ 25 1 key", NOT_ROOT | NOT_LOWER, dig},
	{"read 200 levels below a denied folder", open_deep, O_RDONLY,
	 "vault/a/ 200 1 key", EACCES, "shelf/a/ 200 1 key", NOT_ROOT | NOT_LOWER, dig},
	{"write 200 levels below a read-only folder", open_deep, O_WRONLY,
	 "shelf/a/ 200 1 key", EACCES, "work/a/ 200 1 key", TMPFS, dig},
	{"read a path longer than PATH_MAX", open_deep, O_RDONLY,
	 "vault/a/ 20 255 key", EACCES, "shelf/a/ 20 255 key", NOT_LOWER, dig},
	{"read what a glob denies beyond PATH_MAX", open_deep, O_RDONLY,
	 "work/a/ 40 255 key.pem", EACCES, "work/a/ 40 255 key.txt", TMPFS, dig},
	{"read deeper than the limit", open_deep, O_RDONLY,
	 "work/a/ 1030 1 key", EACCES, "work/a/ 1000 1 key", TMPFS | NOT_ROOT, dig},
};
/* clang-format on */

SUBJECT(contents);
