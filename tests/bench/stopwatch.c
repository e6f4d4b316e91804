/* stopwatch LABEL ROUNDS COMMAND...: prints "LABEL NANOSECONDS" for the median of its runs. */
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "support/clock.h"

/* Lets the kernel finish what the last run left, as it has between a person's commands. */
#define PAUSE_MICROSECONDS 300000

static int compare_times(const void *a, const void *b)
{
	return (*(const uint64_t *)a > *(const uint64_t *)b) -
	       (*(const uint64_t *)a < *(const uint64_t *)b);
}

int main(int argc, char **argv)
{
	size_t rounds = argc > 3 ? strtoul(argv[2], NULL, 10) : 0;
	AUTO_FREE uint64_t *times = xcalloc(rounds, sizeof(*times));
	posix_spawn_file_actions_t quiet;

	posix_spawn_file_actions_init(&quiet);
	posix_spawn_file_actions_addopen(&quiet, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	for (size_t round = 0; round < rounds; round++) {
		int status = -1;
		pid_t child;

		usleep(PAUSE_MICROSECONDS);
		uint64_t start = nanoseconds();
		if (posix_spawnp(&child, argv[3], &quiet, NULL, argv + 3, environ) ||
		    waitpid(child, &status, 0) < 0 || status) {
			say("%s failed", argv[3]);
			return 1;
		}
		times[round] = nanoseconds() - start;
	}
	qsort(times, rounds, sizeof(*times), compare_times);
	return !rounds || printf("%s %llu\n", argv[1], (unsigned long long)times[rounds / 2]) < 0;
}
