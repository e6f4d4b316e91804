#include "base/process.h"

#include <grp.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"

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

char *program_beside(const char *name)
{
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);

	if (self)
		return xformat("%s/%s", dirname(self), name);
	(void)fail_errno("cannot find this program's folder");
	return NULL;
}

int describe_helper(const char *name, const char *argument, const char *usage)
{
	if (equals(argument, "--version"))
		return printf("%s " PADDOCK_VERSION "\n", name) < 0;
	if (equals(argument, "--help"))
		return fputs(usage, stdout) < 0;
	fputs(usage, stderr);
	return EXIT_USAGE;
}
