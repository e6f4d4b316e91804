/*
 * syscalls WORK ARGUMENT...: prints "WORK NANOSECONDS" for one operation of each kind of work.
 * In the counting guest a nanosecond is an instruction. Each WORK takes a file that lists paths,
 * or a folder to work in.
 */
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"
#include "support/clock.h"

#define FILES 20
#define CALLS 800 /* at least, over all rounds */
#define MIN_ROUNDS 4
#define MAX_ROUNDS 60
#define MAX_LIST_SIZE (64 << 20)

static void must(bool worked, const char *what)
{
	if (!worked) {
		perror(what);
		exit(1);
	}
}

static void open_and_close(const char *path)
{
	must(close(open(path, O_RDONLY)) == 0, path);
}

static void create(const char *path)
{
	must(close(open(path, O_WRONLY | O_CREAT | O_EXCL, 0600)) == 0, path);
}

static void remove_file(const char *path)
{
	must(unlink(path) == 0, path);
}

static void rename_to_backup(const char *path)
{
	char backup[256];

	snprintf(backup, sizeof(backup), "%s~", path);
	must(rename(path, backup) == 0, path);
}

static void rename_back(const char *path)
{
	char backup[256];

	snprintf(backup, sizeof(backup), "%s~", path);
	must(rename(backup, path) == 0, path);
}

static void get_status(const char *path)
{
	must(stat(path, &(struct stat){0}) == 0, path);
}

static int held = -1;

static void write_and_read(const char *path)
{
	char byte = 0;

	must(pwrite(held, &byte, 1, 0) == 1 && pread(held, &byte, 1, 0) == 1, path);
}

static void fork_and_exit(const char *path)
{
	pid_t child = fork();

	if (child == 0)
		_exit(0);
	must(waitpid(child, NULL, 0) == child, path);
}

static void spawn_true(const char *path)
{
	char *words[] = {"/usr/bin/true", NULL};
	pid_t child = -1;
	int status = -1;

	must(posix_spawn(&child, words[0], NULL, NULL, words, NULL) == 0 &&
		     waitpid(child, &status, 0) == child && status == 0,
	     path);
}

static uint64_t time_each(const struct strings *paths, void (*work)(const char *path))
{
	uint64_t start = nanoseconds();

	FOR_EACH(path, paths)
		work(*path);
	return (nanoseconds() - start) / paths->count;
}

/* The least of several rounds, since interrupts and deferred work only add. `undo` may be NULL. */
static uint64_t best_of_rounds(const struct strings *paths, void (*work)(const char *path),
			       void (*undo)(const char *path))
{
	uint64_t best = UINT64_MAX;

	for (size_t round = 0;
	     round < MIN_ROUNDS || (round < MAX_ROUNDS && round * paths->count < CALLS); round++) {
		uint64_t each = time_each(paths, work);

		best = each < best ? each : best;
		if (undo)
			time_each(paths, undo);
	}
	return best;
}

/* Each open follows a rename by another process. Only the opens are timed. */
static uint64_t time_opens_among_renames(const struct strings *paths)
{
	int turns[2][2];
	uint64_t total = 0;
	char turn = 0;

	must(pipe(turns[0]) == 0 && pipe(turns[1]) == 0, "pipe");
	create("busy");
	pid_t renamer = fork();
	if (renamer == 0) {
		for (size_t i = 0; i < paths->count && read(turns[0][0], &turn, 1) == 1; i++) {
			rename_to_backup("busy");
			rename_back("busy");
			must(write(turns[1][1], &turn, 1) == 1, "pipe");
		}
		_exit(0);
	}
	FOR_EACH(path, paths) {
		must(write(turns[0][1], &turn, 1) == 1 && read(turns[1][0], &turn, 1) == 1, "pipe");
		uint64_t start = nanoseconds();
		open_and_close(*path);
		total += nanoseconds() - start;
	}
	waitpid(renamer, NULL, 0);
	remove_file("busy");
	return total / paths->count;
}

static void print(const char *work, uint64_t each)
{
	printf("%s %llu\n", work, (unsigned long long)each);
}

static void measure_changes(const char *folder)
{
	AUTO_STRINGS paths = {0};

	for (int i = 0; i < FILES; i++)
		*PUSH(&paths) = xformat("%s/module-%d.o", folder, i);
	print("create", best_of_rounds(&paths, create, remove_file));
	time_each(&paths, create);
	print("rename", best_of_rounds(&paths, rename_to_backup, rename_back));
	print("stat", best_of_rounds(&paths, get_status, NULL));
	held = open(paths.items[0], O_RDWR);
	print("read+write", best_of_rounds(&paths, write_and_read, NULL));
	print("unlink", best_of_rounds(&paths, remove_file, create));
	time_each(&paths, remove_file);

	const struct strings one = {paths.items, 1, 0};
	print("fork", best_of_rounds(&one, fork_and_exit, NULL));
	print("exec", best_of_rounds(&one, spawn_true, NULL));
}

static void measure_opens(const char *work, const char *list)
{
	AUTO_BUFFER text = {0};
	AUTO_STRINGS paths = {0};

	must(file_read(list, MAX_LIST_SIZE, &text) == 0, list);
	for (char *rest = text.data, *line; (line = strsep(&rest, "\n")) && *line;)
		strings_add(&paths, line);
	must(paths.count, list);
	if (starts_with(work, "first"))
		print(work, time_each(&paths, open_and_close));
	else if (starts_with(work, "busy"))
		print(work, time_opens_among_renames(&paths));
	else
		print(work, best_of_rounds(&paths, open_and_close, NULL));
}

int main(int argc, char **argv)
{
	for (int i = 1; i + 1 < argc; i += 2) {
		if (equals(argv[i], "changes"))
			measure_changes(argv[i + 1]);
		else
			measure_opens(argv[i], argv[i + 1]);
	}
	return argc < 3;
}
