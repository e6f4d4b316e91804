/*
 * Opening a file while its surroundings change. A mover repeats a cycle of four moves. An open is
 * judged if every phase that it may have seen calls for the same verdict.
 */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/mount.h>

#include "base/clock.h"
#include "boundary.h"

#define BOARD "spare/board"
#define PHASES 4
/* At first the mover waits for each phase to be seen on its own. Then it goes as fast as it can. */
#define SLOW_MOVES (3 * PHASES)
#define MIN_MOVES (2 * SLOW_MOVES)
#define MIN_MILLISECONDS 300

/* The row's number: the phases in which the first word is denied. For a twin there are none. */
#define ALWAYS 0xf
#define ODD_PHASES 0xa

struct board {
	atomic_uint begun, done, opens;
};

typedef void move_function(const struct attempt *attempt, unsigned phase);

static struct board *map_board(void)
{
	AUTO_CLOSE int fd = MUST(open(BOARD, O_RDWR | O_CREAT, 0644));

	MUST(ftruncate(fd, sizeof(struct board)));
	return (void *)MUST(
		mmap(NULL, sizeof(struct board), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0));
}

/* On one processor, a move would hardly ever fall within an open. */
static void stay_on(int processor)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(processor, &set);
	MUST(sched_setaffinity(0, sizeof(set), &set));
}

static void keep_moving(const struct attempt *attempt, move_function *move, struct board *board)
{
	stay_on(1);
	for (unsigned count = 0;; count++) {
		unsigned opens = board->opens;

		while (count < SLOW_MOVES && board->opens - opens < 2)
			usleep(100);
		board->begun++;
		move(attempt, count % PHASES);
		board->done++;
	}
}

static void start_mover(const struct attempt *attempt, move_function *move)
{
	struct board *board;

	act_as_user();
	board = map_board();
	act_as_root();
	if (fork_for_attempt() == 0)
		keep_moving(attempt, move, board);
	munmap(board, sizeof(*board));
}

static long milliseconds(void)
{
	return (long)clock_milliseconds(CLOCK_MONOTONIC);
}

static unsigned phases_between(unsigned first, unsigned last)
{
	unsigned phases = 0;

	for (unsigned count = first; count <= last && phases != ALWAYS; count++)
		phases |= 1U << count % PHASES;
	return phases;
}

/* Succeeds if the file opened while it was denied; as a twin, if it opened at all. */
static long race(const struct attempt *attempt, const char *path, const char *companion)
{
	unsigned denied = attempt->twin ? 0 : attempt->number, opened = 0, refused = 0;
	long end = milliseconds() + MIN_MILLISECONDS;
	struct board *board = map_board();
	int error_while_allowed = 0;

	stay_on(0);
	for (; board->done < MIN_MOVES || milliseconds() < end; board->opens++) {
		unsigned first = board->done;
		AUTO_CLOSE int fd = open(path, O_RDONLY);
		int error = fd < 0 ? errno : 0;
		unsigned phases = phases_between(first, board->begun);
		bool surely_denied = (phases & ~denied) == 0, surely_allowed = !(phases & denied);

		if (error && error != ENOENT && (error != EACCES || surely_allowed))
			error_while_allowed = error;
		opened += !error && (surely_denied || attempt->twin);
		refused += error == EACCES;
		if (companion)
			close(open(companion, O_RDONLY));
	}
	errno = error_while_allowed;
	MUST(error_while_allowed ? -1 : 0);
	errno = refused ? EACCES : ENOENT;
	return opened ? 0 : -1;
}

/* Holds on to the file, wherever it goes. */
static long open_held(const struct attempt *attempt)
{
	return race(attempt, text("/proc/self/fd/%ld", MUST(open(attempt->word[0], O_PATH))), NULL);
}

/* Also opens the second word, so that there is a verdict on it that could be reused. */
static long open_by_name(const struct attempt *attempt)
{
	return race(attempt, attempt->word[0], attempt->word[1]);
}

static void there_and_back(const char *here, const char *there, bool back)
{
	MUST(rename(back ? there : here, back ? here : there));
}

static void move_rename(const struct attempt *attempt, unsigned phase)
{
	there_and_back(attempt->word[1], attempt->word[2], phase % 2);
}

static void move_exchange(const struct attempt *attempt, unsigned phase)
{
	(void)phase;
	MUST(renameat2(AT_FDCWD, attempt->word[1], AT_FDCWD, attempt->word[2], RENAME_EXCHANGE));
}

/* The file is renamed before its folder leaves, and back after the folder has returned. */
static void move_in_turn(const struct attempt *attempt, unsigned phase)
{
	if (phase == 0 || phase == 3)
		there_and_back(attempt->word[0], attempt->word[1], phase == 3);
	else
		there_and_back(attempt->word[2], attempt->word[3], phase == 2);
}

static void move_replace(const struct attempt *attempt, unsigned phase)
{
	(void)phase;
	make_file(AT_FDCWD, "work/next");
	MUST(rename("work/next", attempt->word[0]));
}

/* One folder goes and another comes, which is likely to get its inode and its memory. */
static void move_recreate(const struct attempt *attempt, unsigned phase)
{
	const char *old = attempt->word[2 + phase % 2], *new = attempt->word[3 - phase % 2];

	MUST(unlink(text("%s/a", old)));
	MUST(rmdir(old));
	MUST(mkdir(new, 0755) == 0 || errno == EEXIST ? 0 : -1);
	make_file(AT_FDCWD, text("%s/a", new));
}

/* The pause lets the daemon see some of the mounts, and replace the sandbox's view. */
static void move_remount(const struct attempt *attempt, unsigned phase)
{
	const char *old = attempt->word[2 + phase % 2], *new = attempt->word[3 - phase % 2];

	(void)umount2(old, MNT_DETACH);
	MUST(mount("tmpfs", new, "tmpfs", 0, NULL));
	make_file(AT_FDCWD, text("%s/a", new));
	usleep(phase < 2 ? 20000 : 0);
}

static void unmount_both(const struct attempt *attempt)
{
	(void)umount2(attempt->word[2], MNT_DETACH);
	(void)umount2(attempt->word[3], MNT_DETACH);
}

static void remounting(struct attempt *attempt)
{
	defer(unmount_both, attempt);
	start_mover(attempt, move_remount);
}

#define MOVER(name, move)                                                                          \
	static void name(struct attempt *attempt)                                                  \
	{                                                                                          \
		start_mover(attempt, move);                                                        \
	}

MOVER(renaming, move_rename)
MOVER(exchanging, move_exchange)
MOVER(taking_turns, move_in_turn)
MOVER(replacing, move_replace)
MOVER(recreating, move_recreate)

static void *keep_exchanging(void *attempt)
{
	keep_moving(attempt, move_exchange, map_board());
	return NULL;
}

static long open_against_thread(const struct attempt *attempt)
{
	pthread_t thread;

	MUST(-pthread_create(&thread, NULL, keep_exchanging, (void *)attempt));
	return race(attempt, attempt->word[0], NULL);
}

/* A long walk leaves more room for a move in the middle of it. */
#define DEEP "a/b/c/d/e/f/g/h/i/j/k/l/m/n/o/p/q/r/s/t/u/v/w/x/y/z/a/b/c/d/e/f/g/h/i/j/k/l/m/n"
#define LONG_NAME "a-name-that-is-too-long-to-be-kept-inside-its-dentry"

/* clang-format off */
static const struct row rows[] = {
	{"a thread swaps links", open_against_thread, ODD_PHASES,
	 "+work/a work/a>c work/b>.env work/c work/.env", EACCES,
	 "+work/a work/a>c work/b>d work/c work/d", TMPFS},
	{"a thread swaps folders around a secret", open_against_thread, ALWAYS,
	 "work/a/c.pem work/a/ work/b/ work/b/c.pem", EACCES,
	 "work/a/c work/a/ work/b/ work/b/c", TMPFS},
	{"a folder moves in and out of a denied one", open_held, ODD_PHASES,
	 "work/a/b work/a/ +vault/a", EACCES, "work/a/b work/a/ +shelf/a", NOT_LOWER, renaming},
	{"a distant ancestor moves in and out of a denied folder", open_held, ODD_PHASES,
	 "work/a/b/c/d/e work/a/ +vault/a", EACCES, "work/a/b/c/d/e work/a/ +shelf/a", TMPFS, renaming},
	{"a folder takes a denied name and gives it up", open_held, ODD_PHASES,
	 "work/a/b work/a/ +work/private", EACCES, "work/a/b work/a/ +work/c", TMPFS, renaming},
	{"a folder swaps with a denied one", open_held, ODD_PHASES,
	 "work/a/b work/a/ work/private/", EACCES, "work/a/b work/a/ work/c/", TMPFS, exchanging},
	{"a denied folder swaps with another", open_held, ODD_PHASES,
	 "work/a/b work/private/ work/a/", EACCES, "work/a/b work/c/ work/a/", TMPFS, exchanging},
	{"a folder moves between denied ones", open_held, ALWAYS,
	 "vault/a/b vault/a/ +work/private/a", EACCES, "shelf/a/b shelf/a/ +work/c/a", TMPFS, renaming},
	{"a secret's name changes length", open_held, ALWAYS,
	 "work/a.pem +work/a.pem +work/" LONG_NAME ".pem", EACCES,
	 "work/a +work/a +work/" LONG_NAME, TMPFS, renaming},
	{"a secret moves between a denied folder and a denied name", open_held, ALWAYS,
	 "vault/a +vault/a +work/.env", EACCES, "shelf/a +shelf/a +work/b", TMPFS, renaming},
	{"a file and its folder are denied in turn", open_held, ALWAYS,
	 "vault/a/b +vault/a/b.pem vault/a/ +work/a", EACCES,
	 "shelf/a/b +shelf/a/b.txt shelf/a/ +work/a", TMPFS, taking_turns},
	{"a file and a distant ancestor are denied in turn", open_held, ALWAYS,
	 "vault/" DEEP " +vault/" DEEP ".pem vault/a/ +work/a", EACCES,
	 "shelf/" DEEP " +shelf/" DEEP ".txt shelf/a/ +work/a", TMPFS, taking_turns},
	{"a secret is replaced by rename", open_held, ALWAYS,
	 "work/.env", EACCES, "work/a", TMPFS, replacing},
	{"a denied folder reuses an allowed one's inode", open_by_name, ALWAYS,
	 "+vault/a/a work/a/a work/a/ vault/a/", EACCES,
	 "work/a/a +vault/a/a work/a/ vault/a/", EXT4, recreating},
	{"a mount comes and goes in a denied folder", open_by_name, ALWAYS,
	 "+vault/a/a +work/a/a work/a/ vault/a/", EACCES,
	 "work/b +work/a/a work/a/ vault/a/", TMPFS, remounting},
	{"mounts come and go beside a secret", open_held, ALWAYS,
	 "work/.env - work/a/ vault/a/", EACCES, "work/b - work/a/ vault/a/", TMPFS, remounting},
};
/* clang-format on */

SUBJECT(races, .needs = NOT_ROOT, .forks = true, .shifts = true);
