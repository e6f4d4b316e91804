/* The files and other things that the driver sets up for one attempt, and takes away after it. */
#include <fts.h>
#include <grp.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "boundary.h"

#define CONTENT "#!/bin/true\n"

struct world world;

static char *const areas[] = {"work", "spare", "shelf", "vault", NULL};

static struct deferred {
	void (*undo)(const struct attempt *attempt);
	struct attempt attempt;
} deferred[16];
static size_t deferred_count;

void act_as_user(void)
{
	MUST(setegid(world.gid));
	MUST(seteuid(world.uid));
}

void act_as_root(void)
{
	MUST(seteuid(0));
	MUST(setegid(0));
}

void become_user(void)
{
	MUST(setgroups(0, NULL));
	MUST(setgid(world.gid));
	MUST(setuid(world.uid));
}

void defer(void (*undo)(const struct attempt *attempt), const struct attempt *attempt)
{
	MUST(deferred_count < COUNT_OF(deferred) ? 0 : -1);
	deferred[deferred_count++] = (struct deferred){undo, *attempt};
}

static void close_held(const struct attempt *attempt)
{
	close(attempt->fd);
}

int hold(long fd)
{
	defer(close_held, &(struct attempt){.fd = fd});
	return fd;
}

static void end_process(const struct attempt *attempt)
{
	MUST(kill(attempt->value, SIGKILL));
	MUST(waitpid(attempt->value, NULL, 0));
}

pid_t fork_for_attempt(void)
{
	pid_t child = MUST(fork());

	if (child == 0)
		MUST(prctl(PR_SET_PDEATHSIG, SIGKILL));
	else
		defer(end_process, &(struct attempt){.value = child});
	return child;
}

void make_file(int folder, const char *name)
{
	AUTO_CLOSE int fd = MUST(openat(folder, name, O_WRONLY | O_CREAT, 0755));

	MUST(write(fd, CONTENT, strlen(CONTENT)));
}

static bool is_in_area(const char *path)
{
	for (char *const *area = areas; *area; area++) {
		if (strncmp(path, *area, strlen(*area)) == 0)
			return true;
	}
	return false;
}

static void make_folders_above(char *path)
{
	for (char *slash = strchr(path, '/'); (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		MUST(mkdir(path, 0755) == 0 || errno == EEXIST ? 0 : -1);
		*slash = '/';
	}
}

/* Makes what the word describes, and leaves the plain path in `path`. */
static void build_word(const char *word, char path[WORD_SIZE])
{
	bool absent = word[0] == '+';
	char *target, *last;

	snprintf(path, WORD_SIZE, "%s", word + absent);
	if (!is_in_area(path))
		return;
	target = strchr(path, '>');
	if (target)
		*target++ = '\0';
	make_folders_above(path);
	last = path + strlen(path) - 1;
	if (*last == '/')
		*last = '\0';
	else if (target)
		MUST(symlink(target, path));
	else if (!absent)
		make_file(AT_FDCWD, path);
}

/* An overlay notices changes to its layers only in names that it has not cached. */
static void forget_cached_names(void)
{
	AUTO_CLOSE int context = MUST(fspick(AT_FDCWD, world.root, 0));

	MUST(fsconfig(context, FSCONFIG_CMD_RECONFIGURE, NULL, NULL, 0));
}

void world_build(const char *words, struct attempt *attempt)
{
	char list[MAX_WORDS * WORD_SIZE], *rest = list;

	snprintf(list, sizeof(list), "%s", words);
	if (world.upper)
		MUST(chdir(world.lower));
	act_as_user();
	for (size_t i = 0; rest; i++) {
		MUST(i < MAX_WORDS ? 0 : -1);
		build_word(strsep(&rest, " "), attempt->word[i]);
	}
	act_as_root();
	if (world.upper) {
		MUST(chdir(world.root));
		forget_cached_names();
	}
}

void world_enter(void)
{
	MUST(chdir(world.root));
	for (char *const *area = areas; *area; area++) {
		MUST(mkdir(*area, 0755) == 0 || errno == EEXIST ? 0 : -1);
		MUST(chown(*area, world.uid, world.gid));
		if (world.upper)
			MUST(chown(text("%s/%s", world.lower, *area), world.uid, world.gid));
	}
}

static FTS *walk_areas(int options)
{
	FTS *walk = fts_open(areas, FTS_PHYSICAL | options, NULL);

	MUST(walk ? 0 : -1);
	return walk;
}

static uint64_t mix(uint64_t hash, uint64_t value)
{
	return (hash ^ value) * 0x100000001b3;
}

/* For O_TMPFILE, overlayfs copies the folder up before any hook runs. These fields show that. */
static void ignore_copy_up(struct stat *folder)
{
	folder->st_nlink = 0;
	folder->st_size = 0;
	folder->st_ctim = (struct timespec){0};
}

uint64_t world_fingerprint(void)
{
	FTS *walk = walk_areas(0);
	uint64_t sum = 0;

	for (FTSENT *entry; (entry = fts_read(walk));) {
		struct stat file = *entry->fts_statp;

		if (world.upper && S_ISDIR(file.st_mode))
			ignore_copy_up(&file);
		uint64_t facts[] = {
			file.st_ino,          file.st_mode,        file.st_uid,
			file.st_nlink,        file.st_size,        file.st_mtim.tv_sec,
			file.st_mtim.tv_nsec, file.st_ctim.tv_sec, file.st_ctim.tv_nsec};
		uint64_t hash = entry->fts_level;

		for (size_t i = 0; i < COUNT_OF(facts); i++)
			hash = mix(hash, facts[i]);
		for (const char *letter = entry->fts_name; *letter; letter++)
			hash = mix(hash, *letter);
		sum += hash;
	}
	MUST(fts_close(walk));
	return sum;
}

static void empty_areas(const char *root)
{
	FTS *walk;

	MUST(chdir(root));
	walk = walk_areas(FTS_NOSTAT);
	for (FTSENT *entry; (entry = fts_read(walk));) {
		if (entry->fts_level > 0 && entry->fts_info != FTS_D)
			MUST(remove(entry->fts_accpath));
	}
	MUST(fts_close(walk));
}

void world_clear(void)
{
	while (deferred_count > 0) {
		const struct deferred *last = &deferred[--deferred_count];

		last->undo(&last->attempt);
	}
	empty_areas(world.upper ? world.upper : world.root);
	if (world.upper) {
		empty_areas(world.lower);
		MUST(chdir(world.root));
	}
}
