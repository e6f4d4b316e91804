/*
 * network-cost HOST: prints nanoseconds for a repeated look-up, a new connection with one HTTP
 * request, and 64 KiB of bulk TCP. HOST must run echo-server on port 7.
 */
#include <netdb.h>
#include <stdio.h>
#include <time.h>

#include "base/cleanup.h"
#include "base/memory.h"

#define ROUNDS 300

static const char *host;
static struct addrinfo *server;
static int stream;

static struct addrinfo *look_up(void)
{
	const struct addrinfo hints = {.ai_family = AF_INET, .ai_socktype = SOCK_STREAM};
	struct addrinfo *found;

	if (getaddrinfo(host, "7", &hints, &found))
		exit(1);
	return found;
}

static int open_stream(void)
{
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	if (connect(fd, server->ai_addr, server->ai_addrlen))
		exit(1);
	return fd;
}

static void exchange(int fd, char *bytes, ssize_t size)
{
	if (send(fd, bytes, size, 0) != size || recv(fd, bytes, size, MSG_WAITALL) != size)
		exit(1);
}

static void repeat_look_up(void)
{
	freeaddrinfo(look_up());
}

static void make_request(void)
{
	AUTO_CLOSE int fd = open_stream();
	char request[512];
	int size = snprintf(
		request, sizeof(request),
		"GET / HTTP/1.1\r\nHost: %s\r\nUser-Agent: bench\r\nAccept: */*\r\n\r\n", host);

	exchange(fd, request, size);
}

static void send_block(void)
{
	static char block[65536];

	exchange(stream, block, sizeof(block));
}

static void measure(const char *title, void (*work)(void))
{
	struct timespec start, end;

	work();
	clock_gettime(CLOCK_MONOTONIC, &start);
	for (int i = 0; i < ROUNDS; i++)
		work();
	clock_gettime(CLOCK_MONOTONIC, &end);
	printf("%s %ld\n", title,
	       ((end.tv_sec - start.tv_sec) * 1000000000 + end.tv_nsec - start.tv_nsec) / ROUNDS);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	host = argv[1];
	server = look_up();
	stream = open_stream();
	measure("look-up", repeat_look_up);
	measure("connection", make_request);
	measure("bulk", send_block);
	return 0;
}
