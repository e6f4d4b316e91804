/* rude-client ACT [ARGUMENT]: misuses the control socket, and prints the daemon's reply. */
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "control/client.h"
#include "control/message.h"
#include "support/raw_client.h"

static int print_reply(int daemon)
{
	AUTO_JSON *reply = NULL;
	int err = message_receive(daemon, &reply, NULL);
	AUTO_FREE char *text = json_print(reply);

	puts(err ? last_error() : text);
	return err || json_text(reply, "error");
}

static int send_text(int daemon, const char *text)
{
	return send(daemon, text, strlen(text), MSG_NOSIGNAL) < 0 || print_reply(daemon);
}

static int send_too_much(int daemon, const char *unused)
{
	AUTO_FREE char *text = xcalloc(MAX_MESSAGE_SIZE + 2, 1);

	(void)unused;
	return send_text(daemon, memset(text, ' ', MAX_MESSAGE_SIZE + 1));
}

static int confine(int daemon, pid_t pid)
{
	AUTO_JSON *request = start_request("{}");

	return send_start(daemon, request, pid) || print_reply(daemon);
}

static int confine_process(int daemon, const char *pid)
{
	return confine(daemon, (pid_t)strtol(pid, NULL, 10));
}

/* With an argument, the child has not set no_new_privs. */
static int confine_child(int daemon, const char *privileged)
{
	if (!privileged)
		prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	pid_t child = waiting_child("/");
	int failed = confine(daemon, child);

	return child_result(child) || failed;
}

static int ask_and_leave(int daemon, const char *unused)
{
	AUTO_JSON *request = start_request("{}");

	(void)unused;
	close(daemon);
	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	/* Ever later, to leave at each stage of the daemon's work. */
	for (useconds_t delay = 0; delay < 400000; delay = 2 * delay + 1000) {
		AUTO_CLOSE int socket = control_connect();
		pid_t child = waiting_child("/");
		int err = send_start(socket, request, child);

		usleep(delay);
		int opened = child_result(child); /* It is refused while it awaits its policy. */
		if (err || (opened && opened != EACCES))
			return 1;
	}
	return 0;
}

/* Sends requests and reads no reply, until the daemon hangs up. */
static int never_read(int daemon, const char *unused)
{
	AUTO_JSON *request = control_request("status");

	(void)unused;
	for (int i = 0; i < 100000; i++)
		if (message_send(daemon, request, -1))
			return puts(last_error()) < 0;
	return 1;
}

/* Holds as many silent connections as it can get, until it is killed. */
static int hog(int daemon, const char *unused)
{
	AUTO_JSON *hello = control_request("hello");
	int count = 0;

	(void)unused;
	while (daemon >= 0 && control_call(daemon, hello, -1, NULL, NULL) == 0) {
		count++;
		daemon = control_connect();
	}
	printf("%d connections, then: %s\n", count, last_error());
	fflush(stdout);
	return pause();
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		int (*perform)(int daemon, const char *argument);
	} acts[] = {
		{"send", send_text},
		{"too-much", send_too_much},
		{"process", confine_process},
		{"child", confine_child},
		{"leave", ask_and_leave},
		{"never-read", never_read},
		{"hog", hog},
	};
	int daemon = control_connect();

	if (daemon < 0)
		say("%s", last_error());
	for (size_t i = 0; daemon >= 0 && argc > 1 && i < COUNT_OF(acts); i++)
		if (equals(argv[1], acts[i].name))
			return acts[i].perform(daemon, argv[2]);
	return 2;
}
