#include "cli/run/invoker.h"

#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"

int become_invoker(void)
{
	const char *number = getenv("SUDO_UID");
	char *end;

	if (geteuid() != 0 || !number)
		return 0;
	unsigned long uid = strtoul(number, &end, 10);
	const struct passwd *user = *end || end == number ? NULL : getpwuid((uid_t)uid);
	if (!user || user->pw_uid != uid)
		return fail(-EINVAL, "SUDO_UID is \"%s\", which is no user of this host", number);
	if (uid == 0)
		return 0;
	if (setenv("HOME", user->pw_dir, 1) || setenv("USER", user->pw_name, 1) ||
	    setenv("LOGNAME", user->pw_name, 1) || initgroups(user->pw_name, user->pw_gid) ||
	    setresgid(user->pw_gid, user->pw_gid, user->pw_gid) ||
	    setresuid(user->pw_uid, user->pw_uid, 0))
		return fail_errno("cannot become %s", user->pw_name);
	return 0;
}
