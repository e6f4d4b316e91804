/*
 * Usage: mock-collector FOLDER [ANSWER]...
 * An HTTP server on a free port of loopback, which it writes to FOLDER/port. It keeps request N as
 * FOLDER/N.head and N.gz. An ANSWER is "drop" or "STATUS|HEADER|BODY"; after the last comes 200.
 */
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"

static void keep(int number, const char *ending, const void *data, size_t size)
{
	AUTO_FREE char *name = xformat("%03d.%s", number, ending);

	if (file_replace(name, 0644, data, size))
		exit(1);
}

static void read_request(FILE *client, int number)
{
	AUTO_BUFFER head = {0};
	char line[1024];
	size_t size = 0;

	while (fgets(line, sizeof(line), client) && !equals(line, "\r\n")) {
		buffer_append(&head, line, strlen(line));
		if (starts_with(line, "Content-Length: "))
			size = strtoul(strchr(line, ' '), NULL, 10);
	}
	AUTO_FREE char *body = xcalloc(size, 1);
	keep(number, "head", head.data, head.size);
	keep(number, "gz", body, fread(body, 1, size, client));
}

static void answer(int client, const char *text)
{
	AUTO_FREE char *copy = xstrdup(text);
	char *body = copy;
	const char *status = strsep(&body, "|"), *header = strsep(&body, "|");

	if (body)
		dprintf(client,
			"HTTP/1.1 %s Mock\r\n%s%sContent-Type: application/json\r\n"
			"Content-Length: %zu\r\nConnection: close\r\n\r\n%s",
			status, header, *header ? "\r\n" : "", strlen(body), body);
}

int main(int argc, char **argv)
{
	struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
	socklen_t size = sizeof(address);
	AUTO_CLOSE int listener = socket(AF_INET, SOCK_STREAM, 0);

	signal(SIGPIPE, SIG_IGN);
	if (argc < 2 || listener < 0 || chdir(argv[1]) ||
	    bind(listener, (struct sockaddr *)&address, size) || listen(listener, SOMAXCONN) ||
	    getsockname(listener, (struct sockaddr *)&address, &size))
		return 1;
	AUTO_FREE char *port = xformat("%u\n", ntohs(address.sin_port));
	if (file_replace("port", 0644, port, strlen(port)))
		return 1;
	for (int number = 1;; number++) {
		int fd = accept(listener, NULL, NULL);
		FILE *client = fd < 0 ? NULL : fdopen(fd, "r");

		if (!client)
			return 1;
		read_request(client, number);
		answer(fd, number + 1 < argc ? argv[number + 1] : "200||{}");
		fclose(client);
	}
}
