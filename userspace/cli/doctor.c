#include <fcntl.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include "base/paths.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/reach.h"
#include "cli/run/launch.h"
#include "host.h"
#include "mounts/mounts.h"

static const char usage[] =
	"Usage: paddock doctor\n"
	"Starts a sandbox and has it refused a file. If that cannot be done, names the cause\n"
	"and the fix. Exits with 0 if this host enforces, and with 1 if not.\n";

/* Anyone may list this folder, and no policy opens it to a sandbox. */
#define GUARDED RUN_FOLDER

static int check_cgroup2(void)
{
	AUTO(mounts) *mounts = NULL;
	const char *point;

	return mounts_read_own(&mounts) ?: find_cgroup2(mounts, &point);
}

static int open_error(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

	return fd < 0 ? errno : 0;
}

static int probe(void *context)
{
	(void)context;
	return open_error(GUARDED) != EACCES || open_error("/dev/null");
}

static void note_event(void *context, const char *line, size_t size)
{
	AUTO_JSON *event = cJSON_ParseWithLength(line, size);
	const char *target = json_text(cJSON_GetObjectItem(event, "unmapped"), "target");

	*(bool *)context |= target && strstr(target, GUARDED);
}

static int provoke_refusal(int daemon)
{
	/* The user's own settings have no part in this. */
	const struct policy_request request = {.cwd = "/", .config_dir = GUARDED "/none"};
	const struct launch_plan plan = {
		.policy = &request, .command = "paddock doctor", .body = probe};
	AUTO_LAUNCH launch = LAUNCH_INIT;
	uint64_t unrecorded;
	bool recorded = false;
	int status = 0;
	int err = launch_confine(daemon, &plan, &launch) ?: launch_release(&launch);

	if (err)
		return err;
	if (waitpid(launch.pid, &status, 0) < 0 || status || open_error(GUARDED))
		return fail(-ENOTSUP,
			    "a sandbox was started, but did not behave as its policy says\n"
			    "Fix: restart the daemon, which tests the kernel as it starts.");
	err = launch_flush(daemon, &launch, &unrecorded)
		      ?: spool_read(&launch.spool, note_event, &recorded);
	if (!err && !recorded)
		return fail(-EIO, "the kernel refused, but no event was stored\n"
				  "Fix: make room on the disk that holds " STATE_FOLDER ".");
	return err;
}

static bool passes(int err, const char *what)
{
	printf("%s  %s\n", err ? "FAIL" : "ok  ", what);
	fflush(stdout);
	if (err)
		say("%s", last_error());
	return !err;
}

int command_doctor(int argc, char **argv)
{
	struct utsname system;

	if (only_flag(argc, argv, NULL, usage) == OPTIONS_BAD)
		return EXIT_USAGE;
	uname(&system);
	AUTO_FREE char *kernel = xformat("kernel %s", system.release);
	if (!passes(host_check_kernel(), kernel) || !passes(host_check_btf(), "BTF") ||
	    !passes(check_cgroup2(), "cgroup2") || !passes(host_check_lsm(), "BPF security module"))
		return 1;

	AUTO_CLOSE int daemon = daemon_reach();
	if (!passes(daemon < 0, "daemon") ||
	    !passes(provoke_refusal(daemon), "a sandbox was refused a file, and its event arrived"))
		return 1;
	puts("This host enforces.");
	return 0;
}
