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
