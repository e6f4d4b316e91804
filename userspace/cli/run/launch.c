#include "cli/run/launch.h"

#include <linux/capability.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/file.h"
#include "control/client.h"
#include "control/message.h"
#include "sandbox/caller.h"

/* With no_new_privs, no exec brings back what is dropped here, for root either. */
static int drop_privileges(void)
{
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};

	if (setresgid(getegid(), getegid(), getegid()) ||
	    setresuid(geteuid(), geteuid(), geteuid()) || syscall(SYS_capget, &header, sets))
		return fail_errno("cannot give up privileges");
	for (size_t i = 0; i < COUNT_OF(sets); i++) {
		uint32_t kept = (uint32_t)(sandbox_capabilities >> 32 * i);

		sets[i].effective &= kept;
		sets[i].permitted &= kept;
		sets[i].inheritable &= kept;
	}
	if (syscall(SYS_capset, &header, sets) || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
		return fail_errno("cannot give up privileges");
	return 0;
}

static int set_environment(const cJSON *reply)
{
	AUTO_STRINGS hidden = {0};
	const char *temp = json_text(reply, "temp"), *id = json_text(reply, "sandbox");

	if (!temp || !id || access(temp, W_OK))
		return fail(-ENOENT, "the sandbox's temporary folder %s is not usable from here",
			    temp);
	json_strings(reply, "hide", &hidden);
	FOR_EACH(name, &hidden)
		unsetenv(*name);
	if (setenv("TMPDIR", temp, true) || setenv("PADDOCK_SANDBOX", id, true))
		return fail_errno("cannot set the environment");
	return 0;
}

static _Noreturn void run_child(const struct launch_plan *plan, int channel)
{
	AUTO_JSON *ready = cJSON_CreateObject();
	cJSON *reply = NULL;

	close_all_except(&channel, 1);
	int err = drop_privileges();
	/* Whoever kills the launcher means the command. */
	if (!err && prctl(PR_SET_PDEATHSIG, SIGKILL))
		err = fail_errno("cannot tie the command to its launcher");
	if (!err && (message_send(channel, ready, -1) || message_receive(channel, &reply, NULL)))
		_exit(EXIT_OWN_FAILURE);
	if (!err && plan->prepare) {
		AUTO_CLOSE int prepared = plan->prepare(json_text(reply, "sandbox") ?: "");

		err = message_send(channel, ready, prepared < 0 ? -1 : prepared);
	}
	close(channel);
	if (err || set_environment(reply)) {
		say("%s", last_error());
		_exit(EXIT_OWN_FAILURE);
	}
	_exit(plan->body(plan->context));
}

static int ask_daemon(int daemon, const struct launch_plan *plan, struct launch *launch)
{
	AUTO_JSON *request = control_request("start");
	AUTO_JSON *ready = NULL;
	AUTO_CLOSE int pidfd = (int)syscall(SYS_pidfd_open, launch->pid, 0);

	if (pidfd < 0 || message_receive(launch->channel, &ready, NULL))
		return fail(-ECHILD, "the command's process did not start");
	cJSON_AddItemToObject(request, "policy", policy_request_to_json(plan->policy));
	cJSON_AddStringToObject(request, "command", plan->command);
	cJSON_AddBoolToObject(request, "audit", plan->audit_mode);
	return control_call(daemon, request, pidfd, &launch->reply, &launch->spool.fd);
}

int launch_confine(int daemon, const struct launch_plan *plan, struct launch *launch)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return fail_errno("cannot start the command");
	launch->pid = fork();
	if (launch->pid == 0)
		run_child(plan, ends[1]);
	int err = launch->pid < 0 ? fail_errno("cannot start the command") : 0;

	close(ends[1]);
	launch->channel = ends[0];
	err = err ?: ask_daemon(daemon, plan, launch);
	if (err && launch->pid > 0) {
		fd_close(&launch->channel);
		waitpid(launch->pid, NULL, 0);
	}
	return err;
}

int launch_release_prepared(struct launch *launch, int *prepared)
{
	AUTO_CLOSE int channel = MOVE_FD(launch->channel);
	AUTO_JSON *message = NULL;

	return message_send(channel, launch->reply, -1) ||
			       (prepared && message_receive(channel, &message, prepared))
		       ? fail(-ECHILD, "the command's process has gone")
		       : 0;
}

int launch_release(struct launch *launch)
{
	return launch_release_prepared(launch, NULL);
}

int launch_flush(int daemon, const struct launch *launch, uint64_t *unrecorded)
{
	AUTO_JSON *request = control_request("flush");
	AUTO_JSON *reply = NULL;

	cJSON_AddStringToObject(request, "sandbox", json_text(launch->reply, "sandbox"));
	int err = control_call(daemon, request, -1, &reply, NULL);
	*unrecorded = json_number(reply, "unrecorded");
	return err;
}

void launch_clear(struct launch *launch)
{
	cJSON_Delete(MOVE(launch->reply));
	fd_close(&launch->spool.fd);
	fd_close(&launch->channel);
}
