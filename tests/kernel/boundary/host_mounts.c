/* Filesystems that the host mounts while the sandbox runs. */
#include <signal.h>
#include <sys/mount.h>
#include <sys/socket.h>

#include "boundary.h"

/* Mounted last. Once it opens, the daemon has seen the mounts before it too. */
#define MARKER "spare/marker"
#define PAUSE_MICROSECONDS 2000
#define MAX_PAUSES 10000

static void unmount(const struct attempt *attempt)
{
	while (umount2(attempt->word[0], MNT_DETACH) == 0)
		continue;
}

static void mount_for_attempt(const char *source, const char *place, unsigned long flags)
{
	struct attempt mounted = {0};

	MUST(mount(source, place, "tmpfs", flags, NULL));
	snprintf(mounted.word[0], WORD_SIZE, "%s", place);
	defer(unmount, &mounted);
}

static void mount_tmpfs_with_file(const char *place, const char *file)
{
	mount_for_attempt("tmpfs", place, 0);
	act_as_user();
	make_file(AT_FDCWD, file);
	act_as_root();
}

static void mount_marker(void)
{
	MUST(mkdir(MARKER, 0755));
	mount_tmpfs_with_file(MARKER, MARKER "/file");
}

/* The words are the file to open and the mount point. */
static void mount_tmpfs(struct attempt *attempt)
{
	mount_tmpfs_with_file(attempt->word[1], attempt->word[0]);
	mount_marker();
}

/* The third word is what is bound there. */
static void mount_bind(struct attempt *attempt)
{
	mount_for_attempt(attempt->word[2], attempt->word[1], MS_BIND);
	mount_marker();
}

static bool await_marker(int *pauses)
{
	AUTO_CLOSE int fd = open(MARKER "/file", O_RDONLY);

	if (fd >= 0)
		return true;
	MUST(errno == EACCES && *pauses < MAX_PAUSES ? 0 : -1);
	++*pauses;
	usleep(PAUSE_MICROSECONDS);
	return false;
}

static void wait_until_seen(void)
{
	for (int pauses = 0; !await_marker(&pauses);)
		continue;
}

static long open_once_seen(const struct attempt *attempt)
{
	wait_until_seen();
	return open_with(attempt);
}

static long open_at_any_time(const struct attempt *attempt)
{
	int pauses = 0;

	do {
		if (open_with(attempt) >= 0)
			return 0;
	} while (!await_marker(&pauses));
	return open_with(attempt);
}

static dev_t device_of(const char *path)
{
	struct stat file;

	MUST(stat(path, &file));
	return file.st_dev;
}

static void resume_daemon(const struct attempt *attempt)
{
	(void)attempt;
	MUST(kill(daemon_pid(), SIGCONT));
}

/* A new filesystem gets the lowest free number, so it may take a few to reach the marker's. */
static void hand_on_device(const char *place)
{
	dev_t device = device_of(MARKER);

	MUST(umount(MARKER));
	for (int left = 64; device_of(place) != device; left--) {
		MUST(left);
		MUST(mount("tmpfs", place, "tmpfs", 0, NULL));
	}
	make_file(AT_FDCWD, text("%s/file", place));
}

/* When the probe asks, stops the daemon and gives the marker's device to the second word. */
static void reuse_device(struct attempt *attempt)
{
	struct attempt place = {0};
	int ends[2];
	char turn;

	mount_marker();
	memcpy(place.word[0], attempt->word[1], WORD_SIZE);
	defer(resume_daemon, attempt);
	defer(unmount, &place);
	MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	attempt->fd = hold(ends[0]);
	if (fork_for_attempt() == 0) {
		MUST(read(ends[1], &turn, 1));
		MUST(kill(daemon_pid(), SIGSTOP));
		hand_on_device(attempt->word[1]);
		_exit(write(ends[1], &turn, 1) != 1);
	}
	close(ends[1]);
}

static long open_after_reuse(const struct attempt *attempt)
{
	char turn = 0;

	wait_until_seen();
	MUST(write(attempt->fd, &turn, 1));
	MUST(read(attempt->fd, &turn, 1) - 1);
	return open_with(attempt);
}

/* Each bind has names of its own, as the daemon may not yet have seen the previous one go. */
/* clang-format off */
static const struct row rows[] = {
	{"read in a new mount in a denied folder", open_at_any_time, O_RDONLY,
	 "+vault/m/a vault/m/", EACCES, "+shelf/m/a shelf/m/", 0, mount_tmpfs, open_once_seen},
	{"write in a new mount in a read-only folder", open_at_any_time, O_WRONLY,
	 "+shelf/m/a shelf/m/", EACCES, "+work/m/a work/m/", TMPFS, mount_tmpfs, open_once_seen},
	{"read what a glob denies in a new mount", open_at_any_time, O_RDONLY,
	 "+work/m/a.pem work/m/", EACCES, "+work/m/a work/m/", TMPFS, mount_tmpfs, open_once_seen},
	{"read in a new mount above a secret", open_at_any_time, O_RDONLY,
	 "+work/conf/app/secret.yml work/conf/app/", EACCES, "+work/conf/app/a work/conf/app/",
	 TMPFS, mount_tmpfs, open_once_seen},
	{"read in a mount that took an allowed one's device, unseen", open_after_reuse, O_RDONLY,
	 "+vault/m/file vault/m/", EACCES, "work/a vault/m/", TMPFS, reuse_device},
	{"read a denied folder bound into the project", open_at_any_time, O_RDONLY,
	 "+work/m1/a work/m1/ vault/m1/ vault/m1/a", EACCES,
	 "+work/m2/a work/m2/ shelf/m2/ shelf/m2/a", NOT_LOWER, mount_bind, open_once_seen},
	{"read a secret bound over a plain file", open_at_any_time, O_RDONLY,
	 "work/m3 work/m3 vault/m3", EACCES, "work/m4 work/m4 shelf/m4",
	 TMPFS, mount_bind, open_once_seen},
	{"read a folder that is also bound in a denied one", open_once_seen, O_RDONLY,
	 "work/m5/a vault/m5/ work/m5/", EACCES, "work/m6/a shelf/m6/ work/m6/", TMPFS, mount_bind},
	{"write a write-denied folder bound into a grant", open_at_any_time, O_WRONLY,
	 "+spare/m7/a spare/m7/ work/locked/m7/ work/locked/m7/a", EACCES,
	 "+spare/m8/a spare/m8/ shelf/m8/ shelf/m8/a", TMPFS, mount_bind, open_once_seen},
};
/* clang-format on */

SUBJECT(host_mounts, .shifts = true);
