#include "support/raw_client.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/file.h"
#include "control/client.h"
#include "control/message.h"
#include "policy/policy.h"

pid_t waiting_child(const char *path)
{
	sigset_t wake;
	int number;

	sigemptyset(&wake);
	sigaddset(&wake, SIGUSR1);
	sigprocmask(SIG_BLOCK, &wake, NULL);
	pid_t child = fork();
	if (child)
		return child;
	close_all_except(NULL, 0);
	sigwait(&wake, &number);
	_exit(open(path, O_RDONLY) < 0 ? errno : 0);
}

int child_result(pid_t child)
{
	int status = 0;

	if (child <= 0 || kill(child, SIGUSR1) || waitpid(child, &status, 0) < 0)
		return -1;
	return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

cJSON *start_request(const char *settings)
{
	AUTO_REQUEST policy = {0};
	cJSON *request = control_request("start");

	if (policy_request_from_environment(&policy) ||
	    policy_request_add_settings(&policy, settings))
		say("%s", last_error());
	cJSON_AddItemToObject(request, "policy", policy_request_to_json(&policy));
	return request;
}

int send_start(int daemon, const cJSON *request, pid_t pid)
{
	AUTO_CLOSE int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);

	return pidfd < 0 ? fail_errno("no process %d", pid) : message_send(daemon, request, pidfd);
}
