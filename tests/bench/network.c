/* network NAME: times connections and bulk data to the mock web server, and lookups. */
#include <arpa/inet.h>
#include <netdb.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"
#include "support/clock.h"

#define ROUNDS 9
#define REPEATS 100

static const char *name;
static struct addrinfo *server;

static void must(bool worked, const char *what)
{
	if (!worked) {
		perror(what);
		exit(1);
	}
}

static int look_up(struct addrinfo **found)
{
	const struct addrinfo hints = {.ai_family = AF_INET, .ai_socktype = SOCK_STREAM};

	return getaddrinfo(name, "80", &hints, found);
}

static void look_up_again(void)
{
	struct addrinfo *found = NULL;

	must(look_up(&found) == 0, name);
	freeaddrinfo(found);
}

static void fetch(const char *path)
{
	static char block[1 << 20];
	AUTO_CLOSE int fd = socket(AF_INET, SOCK_STREAM, 0);
	AUTO_FREE char *head = xformat("GET %s HTTP/1.0\r\nHost: %s\r\n\r\n", path, name);

	must(connect(fd, server->ai_addr, server->ai_addrlen) == 0 &&
		     fd_write_all(fd, head, strlen(head)) == 0,
	     "connect");
	must(read(fd, block, sizeof(block)) > 0 && starts_with(block, "HTTP/1.1 200"), "read");
	while (read(fd, block, sizeof(block)) > 0)
		continue;
}

static void small_request(void)
{
	fetch("/");
}

static void download(void)
{
	fetch("/files/bulk");
}

static void measure(const char *label, void (*work)(void), int repeats)
{
	uint64_t best = UINT64_MAX;

	for (int round = 0; round < ROUNDS; round++) {
		uint64_t start = nanoseconds();

		for (int i = 0; i < repeats; i++)
			work();
		uint64_t each = (nanoseconds() - start) / (uint64_t)repeats;
		best = each < best ? each : best;
	}
	printf("%s %llu\n", label, (unsigned long long)best);
}

int main(int argc, char **argv)
{
	name = argv[1];
	if (argc != 2 || look_up(&server))
		return 2;
	measure("connect-and-request", small_request, REPEATS);
	measure("bulk-download", download, 1);
	measure("repeated-lookup", look_up_again, REPEATS);
	return 0;
}
