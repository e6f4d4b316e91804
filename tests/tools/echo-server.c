/* echo-server PID_FILE ADDRESS PORT [ADDRESS PORT]...: echoes TCP and UDP, in the background. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "resolver/addresses.h"

static void in_thread(void *(*body)(void *), intptr_t fd)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, body, (void *)fd) || pthread_detach(thread))
		abort();
}

static void *echo(void *argument)
{
	int fd = (int)(intptr_t)argument;
	char bytes[65536];

	for (;;) {
		union socket_address from;
		socklen_t from_size = sizeof(from);
		ssize_t size = recvfrom(fd, bytes, sizeof(bytes), 0, &from.any, &from_size);

		if (size <= 0)
			break;
		(void)sendto(fd, bytes, size, MSG_NOSIGNAL, from_size ? &from.any : NULL,
			     from_size);
	}
	close(fd);
	return NULL;
}

static void *accept_all(void *listener)
{
	for (int fd; (fd = accept((int)(intptr_t)listener, NULL, NULL)) >= 0;)
		in_thread(echo, fd);
	return NULL;
}

static int bound(const char *text, const char *port, int type)
{
	union address address;

	if (!address_parse(text, &address))
		exit(2);

	union socket_address name = socket_address(&address, strtol(port, NULL, 10));
	int fd = socket(name.any.sa_family, type, 0), yes = 1;
	if (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes)) ||
	    bind(fd, &name.any, socket_address_size(&name)) ||
	    (type == SOCK_STREAM && listen(fd, SOMAXCONN))) {
		perror(text);
		exit(1);
	}
	return fd;
}

int main(int argc, char **argv)
{
	int fds[argc];

	for (int i = 2; i + 1 < argc; i += 2) {
		fds[i] = bound(argv[i], argv[i + 1], SOCK_STREAM);
		fds[i + 1] = bound(argv[i], argv[i + 1], SOCK_DGRAM);
	}
	pid_t child = fork();
	if (child) {
		FILE *file = argc > 1 ? fopen(argv[1], "w") : NULL;

		return !file || fprintf(file, "%d\n", child) < 0 || fclose(file);
	}
	close_range(STDIN_FILENO, STDERR_FILENO, 0);
	for (int i = 2; i + 1 < argc; i += 2) {
		in_thread(accept_all, fds[i]);
		in_thread(echo, fds[i + 1]);
	}
	return pause();
}
