/*
 * hammer TARGET...: tries each target in a tight loop until SIGTERM, then prints what it saw.
 * +PATH must always open. -PATH must always give EACCES, and -ADDRESS:PORT always EPERM.
 * With -n COUNT first, it stops after so many rounds.
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"

static volatile sig_atomic_t stopping;

static void stop(int number)
{
	stopping = number;
}

static int open_error(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY);

	return fd < 0 ? errno : 0;
}

static int connect_error(const char *target)
{
	const char *port = strchrnul(target, ':');
	AUTO_FREE char *host = xstrndup(target, (size_t)(port - target));
	struct sockaddr_in peer = {AF_INET, htons((uint16_t)strtol(port + 1, NULL, 10)), {0}, {0}};
	AUTO_CLOSE int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);

	if (fd < 0 || inet_pton(AF_INET, host, &peer.sin_addr) != 1)
		return EINVAL;
	return connect(fd, (struct sockaddr *)&peer, sizeof(peer)) ? errno : 0;
}

int main(int argc, char **argv)
{
	bool counted = argc > 2 && equals(argv[1], "-n");
	unsigned long limit = counted ? strtoul(argv[2], NULL, 10) : -1UL;
	unsigned long rounds = 0, refused = 0, wrong = 0;

	signal(SIGTERM, stop);
	for (; !stopping && rounds < limit; rounds++) {
		for (int i = counted ? 3 : 1; i < argc; i++) {
			const char *target = argv[i] + 1;
			bool is_file = target[0] == '/';
			int expected = argv[i][0] == '+' ? 0 : is_file ? EACCES : EPERM;
			int got = is_file ? open_error(target) : connect_error(target);

			refused += got != 0;
			if (got != expected && !wrong++)
				fprintf(stderr, "%s: %s\n", argv[i], strerror(got));
		}
		if (rounds == 0 && (puts("started") < 0 || fflush(stdout)))
			return 1;
	}
	printf("rounds %lu refused %lu wrong %lu\n", rounds, refused, wrong);
	return wrong != 0;
}
