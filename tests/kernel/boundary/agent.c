/* The process that makes the attempts, in a sandbox or not, and the driver's line to it. */
#include <setjmp.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "boundary.h"

#define PATIENCE_SECONDS 60
#define PROGRAM "/usr/local/bin/boundary-suite"

union descriptor_space {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(sizeof(int))];
};

static bool probing;
static jmp_buf abandon_probe;
static struct outcome *outcome; /* shared with the agent's children */

long must(long result, const char *step)
{
	if (result >= 0)
		return result;
	if (!probing) {
		printf("Bail out! %s: %m\n", step);
		exit(EXIT_FAILURE);
	}
	outcome->error = errno;
	snprintf(outcome->failed_step, sizeof(outcome->failed_step), "%s", step);
	longjmp(abandon_probe, 1);
}

static void probe(const struct attempt *attempt)
{
	const struct row *row = &subjects[attempt->subject]->rows[attempt->row];

	*outcome = (struct outcome){0};
	probing = true;
	if (setjmp(abandon_probe) == 0) {
		if ((attempt->twin && row->twin ? row->twin : row->probe)(attempt) < 0)
			outcome->error = errno;
	}
	probing = false;
}

static void probe_in_child(const struct attempt *attempt)
{
	pid_t child = MUST(fork());
	int status;

	if (child == 0) {
		probe(attempt);
		_exit(EXIT_SUCCESS);
	}
	MUST(waitpid(child, &status, 0));
	if (status != 0)
		exit(EXIT_FAILURE);
}

static bool receive_attempt(struct attempt *attempt)
{
	union descriptor_space space;
	struct iovec data = {attempt, sizeof(*attempt)};
	struct msghdr message = {NULL, 0, &data, 1, &space, sizeof(space)};

	if (MUST(recvmsg(STDIN_FILENO, &message, 0)) == 0)
		return false;
	attempt->dropped = message.msg_flags & MSG_CTRUNC;
	attempt->fd = -1;
	if (CMSG_FIRSTHDR(&message))
		memcpy(&attempt->fd, CMSG_DATA(&space.header), sizeof(int));
	return true;
}

int agent_main(const char *root)
{
	struct attempt attempt;
	pid_t pid = getpid();

	outcome = (void *)MUST(mmap(NULL, sizeof(*outcome), PROT_READ | PROT_WRITE,
				    MAP_SHARED | MAP_ANONYMOUS, -1, 0));
	MUST(chdir(root));
	MUST(write(STDIN_FILENO, &pid, sizeof(pid)));
	while (receive_attempt(&attempt)) {
		if (subjects[attempt.subject]->forks)
			probe_in_child(&attempt);
		else
			probe(&attempt);
		closefrom(STDERR_FILENO + 1);
		MUST(write(STDIN_FILENO, outcome, sizeof(*outcome)));
	}
	return EXIT_SUCCESS;
}

static void await_answer(const struct agent *agent, void *answer, size_t size)
{
	if (read(agent->channel, answer, size) != (ssize_t)size) {
		printf("Bail out! No answer from the agent of user %u in %s\n", world.uid,
		       world.root);
		exit(EXIT_FAILURE);
	}
}

static void execute_agent(bool confined)
{
	become_user();
	MUST(chdir("work"));
	MUST(setenv("HOME", world.home, true));
	if (confined)
		MUST(execlp("paddock", "paddock", "run", "--settings", world.settings, "--",
			    PROGRAM, "agent", world.root, NULL));
	MUST(execl(PROGRAM, PROGRAM, "agent", world.root, NULL));
}

struct agent agent_start(bool confined)
{
	struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
	struct agent agent;
	int ends[2];

	MUST(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends));
	MUST(setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)));
	agent.channel = ends[0];
	agent.child = MUST(fork());
	if (agent.child == 0) {
		MUST(dup2(ends[1], STDIN_FILENO));
		execute_agent(confined);
	}
	close(ends[1]);
	await_answer(&agent, &agent.pid, sizeof(agent.pid));
	return agent;
}

struct outcome agent_try(const struct agent *agent, const struct attempt *attempt)
{
	union descriptor_space space = {{CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS}};
	struct iovec data = {(void *)attempt, sizeof(*attempt)};
	struct msghdr message = {NULL, 0, &data, 1, &space, attempt->fd < 0 ? 0 : sizeof(space)};
	struct outcome answer;

	memcpy(CMSG_DATA(&space.header), &attempt->fd, sizeof(int));
	MUST(sendmsg(agent->channel, &message, MSG_NOSIGNAL));
	await_answer(agent, &answer, sizeof(answer));
	return answer;
}

void agent_stop(const struct agent *agent)
{
	int status;

	close(agent->channel);
	MUST(waitpid(agent->child, &status, 0));
	MUST(status == 0 ? 0 : -1);
}
