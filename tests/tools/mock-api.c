/*
 * Usage: mock-api PORT FOLDER
 * A Messages API that plays a script. A request to /NAME/v1/messages is answered from
 * FOLDER/NAME.json, a list of turns, each a list of {"id", "name", "input"} tool calls. After the
 * last turn the model says "All done". The latest request is kept as FOLDER/NAME.request.
 */
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/json.h"
#include "base/text.h"

#define MAX_SIZE (16 << 20)

static void send_event(FILE *out, const char *type, const char *members)
{
	fprintf(out, "event: %s\ndata: {\"type\":\"%s\"%s}\n\n", type, type, members);
}

/* With no `call`, the block is the closing text. */
static void send_block(FILE *out, int index, const cJSON *call)
{
	AUTO_FREE char *input = call ? json_print(cJSON_GetObjectItem(call, "input")) : NULL;
	AUTO_JSON *text = cJSON_CreateString(input ?: "All done");
	AUTO_FREE char *quoted = json_print(text);
	AUTO_FREE char *place = xformat(",\"index\":%d", index);
	AUTO_FREE char *block =
		call ? xformat("\"tool_use\",\"id\":\"%s\",\"name\":\"%s\",\"input\":{}",
			       json_text(call, "id"), json_text(call, "name"))
		     : xstrdup("\"text\",\"text\":\"\"");
	AUTO_FREE char *start = xformat("%s,\"content_block\":{\"type\":%s}", place, block);
	AUTO_FREE char *delta = xformat(
		"%s,\"delta\":{\"type\":%s:%s}", place,
		call ? "\"input_json_delta\",\"partial_json\"" : "\"text_delta\",\"text\"", quoted);

	send_event(out, "content_block_start", start);
	send_event(out, "content_block_delta", delta);
	send_event(out, "content_block_stop", place);
}

static void send_turn(FILE *out, const cJSON *calls)
{
	AUTO_FREE char *start = xformat(
		",\"message\":{\"id\":\"msg_%d\",\"type\":\"message\",\"role\":\"assistant\",\"model\":\"mock\",\"content\":[],\"usage\":{\"input_tokens\":1,\"output_tokens\":1}}",
		getpid());
	AUTO_FREE char *end =
		xformat(",\"delta\":{\"stop_reason\":\"%s\"},\"usage\":{\"output_tokens\":1}",
			calls ? "tool_use" : "end_turn");
	const cJSON *call;
	int index = 0;

	fputs("HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n",
	      out);
	send_event(out, "message_start", start);
	cJSON_ArrayForEach(call, calls)
		send_block(out, index++, call);
	if (!calls)
		send_block(out, 0, NULL);
	send_event(out, "message_delta", end);
	send_event(out, "message_stop", "");
}

static void play(FILE *out, const char *name, const char *body)
{
	AUTO_FREE char *script_path = xformat("%s.json", name);
	AUTO_FREE char *request_path = xformat("%s.request", name);
	AUTO_JSON *request = cJSON_Parse(body);
	AUTO_BUFFER text = {0};
	const cJSON *messages = cJSON_GetObjectItem(request, "messages"), *message;
	int turn = 0;

	/* The client also asks for titles and the like, with no tools. */
	if (!cJSON_GetArraySize(cJSON_GetObjectItem(request, "tools")) ||
	    file_read(script_path, MAX_SIZE, &text) ||
	    file_replace(request_path, 0644, body, strlen(body))) {
		send_turn(out, NULL);
		return;
	}
	AUTO_JSON *script = cJSON_Parse(text.data);
	cJSON_ArrayForEach(message, messages)
		turn += equals(json_text(message, "role") ?: "", "assistant");
	send_turn(out, cJSON_GetArrayItem(script, turn));
}

static void serve(int fd)
{
	static const char length_header[] = "content-length:";
	FILE *in = fdopen(fd, "r"), *out = fdopen(dup(fd), "w");
	char first[4096] = "", line[4096], name[64], rest[64];
	size_t size = 0;

	if (!in || !out || !fgets(first, sizeof(first), in))
		_exit(1);
	while (fgets(line, sizeof(line), in) && !equals(line, "\r\n"))
		if (strncasecmp(line, length_header, strlen(length_header)) == 0)
			size = strtoul(line + strlen(length_header), NULL, 10) % MAX_SIZE;
	AUTO_FREE char *body = xcalloc(size + 1, 1);

	if (fread(body, 1, size, in) == size &&
	    sscanf(first, "POST /%63[a-z]/%63[^? ]", name, rest) == 2 &&
	    equals(rest, "v1/messages"))
		play(out, name, body);
	else
		fputs("HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\nConnection: close\r\n\r\n",
		      out);
	fclose(out);
	fclose(in);
}

int main(int argc, char **argv)
{
	struct sockaddr_in6 address = {.sin6_family = AF_INET6};
	int listener = socket(AF_INET6, SOCK_STREAM, 0);

	if (argc != 3 || listener < 0 || chdir(argv[2]))
		return 2;
	address.sin6_port = htons((uint16_t)strtoul(argv[1], NULL, 10));
	if (bind(listener, (struct sockaddr *)&address, sizeof(address)) || listen(listener, 16) ||
	    daemon(true, false))
		return 1;
	AUTO_FREE char *pid = xformat("%d\n", getpid());
	if (file_replace("api.pid", 0644, pid, strlen(pid)))
		return 1;
	signal(SIGCHLD, SIG_IGN);
	for (int fd; (fd = accept(listener, NULL, NULL)) >= 0; close(fd))
		if (fork() == 0) {
			serve(fd);
			_exit(0);
		}
	return 1;
}
