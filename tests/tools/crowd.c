/*
 * crowd SIZE ROUNDS DENIED SETTINGS [COMMAND]: has SIZE sandboxes running at once, ROUNDS times
 * over. Each must be refused the file DENIED. COMMAND runs in a shell while they are all up.
 */
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "base/cleanup.h"
#include "control/client.h"
#include "control/message.h"
#include "support/raw_client.h"

struct member {
	pid_t pid;
	int daemon;
};

static int await_start(int daemon)
{
	AUTO_JSON *reply = NULL;
	int err = message_receive(daemon, &reply, NULL);

	return err
		       ?: json_text(reply, "error")
			  ? fail(-EREMOTEIO, "%s", json_text(reply, "error"))
			  : 0;
}

/* All ask before any waits, as a burst of jobs would. */
static int one_round(size_t size, const char *denied, const cJSON *request, const char *command)
{
	AUTO_FREE struct member *members = xcalloc(size, sizeof(*members));
	int err = 0;

	for (size_t i = 0; i < size; i++)
		members[i] = (struct member){waiting_child(denied), -1};
	for (size_t i = 0; i < size && !err; i++) {
		members[i].daemon = control_connect();
		err = members[i].daemon < 0
			      ? members[i].daemon
			      : send_start(members[i].daemon, request, members[i].pid);
	}
	for (size_t i = 0; i < size && !err; i++)
		err = await_start(members[i].daemon);
	if (!err && command && system(command)) /* NOLINT(cert-env33-c) */
		err = fail(-ECHILD, "the command failed");
	for (size_t i = 0; i < size; i++) {
		if (child_result(members[i].pid) != EACCES && !err)
			err = fail(-EPROTO, "sandbox %zu was not refused with EACCES", i);
		fd_close(&members[i].daemon);
	}
	return err;
}

int main(int argc, char **argv)
{
	struct rlimit files;

	if (argc < 5 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    getrlimit(RLIMIT_NOFILE, &files) ||
	    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max}))
		return 2;
	size_t size = strtoul(argv[1], NULL, 10), rounds = strtoul(argv[2], NULL, 10);
	AUTO_JSON *request = start_request(argv[4]);

	for (size_t round = 0; round < rounds; round++) {
		if (one_round(size, argv[3], request, argv[5])) {
			say("%s", last_error());
			return 1;
		}
	}
	printf("%zu sandboxes were confined\n", size * rounds);
	return 0;
}
