/*
 * Usage: flood FOLDER COUNT [KINDS]
 * Tries COUNT times to make a folder in FOLDER, under KINDS different names, and prints how often
 * that was refused.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	if (argc < 3 || chdir(argv[1]))
		return 2;
	unsigned long count = strtoul(argv[2], NULL, 10), refused = 0;
	unsigned long kinds = argc > 3 ? strtoul(argv[3], NULL, 10) : count;

	for (unsigned long i = 0; i < count && kinds; i++) {
		char name[256];

		/* Long names fill the ring sooner. */
		snprintf(name, sizeof(name), "%0250lu", i % kinds);
		refused += mkdir(name, 0700) && errno == EACCES;
	}
	printf("%lu\n", refused);
	return 0;
}
