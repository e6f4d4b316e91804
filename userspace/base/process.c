#include "base/process.h"

#include <grp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/file.h"

int become(const struct identity *identity)
{
	if (setgroups(identity->group_count, identity->groups) ||
	    setresgid(identity->gid, identity->gid, identity->gid) ||
	    setresuid(identity->uid, identity->uid, identity->uid) || prctl(PR_SET_DUMPABLE, 0))
		return fail_errno("cannot become user %u", identity->uid);
	return 0;
}

int become_nobody(void)
{
	const struct identity nobody = {.uid = 65534, .gid = 65534};

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
		return fail_errno("cannot give up privileges");
	return geteuid() == 0 ? become(&nobody) : 0;
}

pid_t fork_helper(const int *keep, size_t count)
{
	pid_t child = fork();
	sigset_t none;

	if (child)
		return child < 0 ? fail_errno("cannot start a process") : child;
	close_all_except(keep, count);
	clearenv();
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	return 0;
}
