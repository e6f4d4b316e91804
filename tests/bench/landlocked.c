/* landlocked [r:FOLDER | w:FOLDER]... COMMAND...: runs it with Landlock's rights on those only. */
#include <fcntl.h>
#include <linux/landlock.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define READ_RIGHTS                                                                                \
	(LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR)
/* Every right up to REFER, which is all that Linux 6.1 has. */
#define ALL_RIGHTS ((1ULL << 14) - 1)

int main(int argc, char **argv)
{
	const struct landlock_ruleset_attr handled = {.handled_access_fs = ALL_RIGHTS};
	long rules = syscall(SYS_landlock_create_ruleset, &handled, sizeof(handled), 0);
	int failed = rules < 0, i = 1;

	for (; !failed && i < argc && argv[i][0] && argv[i][1] == ':'; i++) {
		const struct landlock_path_beneath_attr rule = {
			argv[i][0] == 'w' ? ALL_RIGHTS : READ_RIGHTS,
			open(argv[i] + 2, O_PATH | O_CLOEXEC)};

		failed = syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &rule,
				 0) < 0;
	}
	if (!failed && i < argc && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
	    syscall(SYS_landlock_restrict_self, rules, 0) == 0)
		execvp(argv[i], argv + i);
	perror("landlocked");
	return 1;
}
