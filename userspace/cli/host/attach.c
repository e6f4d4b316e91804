/* attach, detach and apply. */
#include "cli/host/attach.h"

#include <fcntl.h>
#include <stdio.h>
#include <systemd/sd-bus.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "control/client.h"
#include "sandbox/keeper.h"

#define SYSTEMD "org.freedesktop.systemd1"

#define TARGET_USAGE                                                                               \
	"  --cgroup PATH    a cgroup, as in /proc/PID/cgroup or below the cgroup2 mount\n"         \
	"  --pid PID        the whole cgroup that this process is in\n"                            \
	"  --unit NAME      a systemd unit, now and each time that it starts\n"

static const char attach_usage[] =
	"Usage: paddock attach --cgroup PATH | --pid PID | --unit NAME --settings FILE [OPTION]...\n"
	"Confines a cgroup that something else made, with all below it, and prints the sandbox's\n"
	"id. Needs root. Edits to FILE apply at once.\n\n" TARGET_USAGE
	"  --settings FILE  the policy, which root must own; managed settings apply too\n"
	"  --folder FOLDER  the working directory: writable, and where relative paths start\n"
	"  --home FOLDER    what ~ means (default /root)\n"
	"  --mode MODE      enforce (the default), or audit to record and allow\n";

static const char detach_usage[] =
	"Usage: paddock detach SANDBOX | --cgroup PATH | --pid PID | --unit NAME\n"
	"Lifts what `paddock attach` put in place. Needs root.\n\n" TARGET_USAGE;

static const char apply_usage[] =
	"Usage: paddock apply\n"
	"Has the daemon read the host configuration and the settings of all bindings now, and waits\n"
	"until they are in force. Exits with 1 if any of them is unusable. Needs root.\n";

struct target {
	int option;
	const char *value;
};

void add_absolute_path(cJSON *terms, const char *key, const char *path)
{
	AUTO_FREE char *cwd = *path == '/' ? NULL : getcwd(NULL, 0);
	AUTO_FREE char *whole =
		cwd ? xformat("%s/%s", equals(cwd, "/") ? "" : cwd, path) : xstrdup(path);

	cJSON_DeleteItemFromObject(terms, key);
	cJSON_AddStringToObject(terms, key, whole);
}

int ask_daemon_once(const cJSON *request, int fd, cJSON **reply)
{
	AUTO_CLOSE int daemon = control_connect();

	return daemon < 0 ? daemon : control_call(daemon, request, fd, reply, NULL);
}

int open_process_folder(const char *pid, char **cgroup)
{
	AUTO_FREE char *path = xformat("/proc/%s", pid);
	AUTO_CLOSE int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	*cgroup = pid[strspn(pid, "0123456789")] ? NULL
						 : process_cgroup((pid_t)strtol(pid, NULL, 10));
	return folder >= 0 && *cgroup ? MOVE_FD(folder)
				      : fail(-ESRCH, "there is no process %s", pid);
}

static char *unit_property(sd_bus *bus, const char *unit, const char *interface, const char *name)
{
	AUTO_FREE char *path = NULL;
	char *value = NULL;

	if (sd_bus_path_encode("/org/freedesktop/systemd1/unit", unit, &path) >= 0)
		(void)sd_bus_get_property_string(bus, SYSTEMD, path, interface, name, NULL, &value);
	return value;
}

/* A slice named a-b.slice lies in a.slice. */
static char *slice_cgroup(const char *slice)
{
	AUTO_BUFFER path = {0};

	if (equals(slice, "-.slice"))
		return xstrdup("");
	for (const char *dash = slice; (dash = strchr(dash, '-')); dash++)
		buffer_format(&path, "/%.*s.slice", (int)(dash - slice), slice);
	return xformat("%s/%s", path.data ?: "", slice);
}

/* A unit that is not running has no cgroup yet, so this works out the one that it will get. */
static int find_unit(const char *name, char **cgroup)
{
	__attribute__((cleanup(sd_bus_unrefp))) sd_bus *bus = NULL;
	const char *suffix = strrchr(name, '.') ?: "";
	bool is_slice = equals(suffix, ".slice"), is_scope = equals(suffix, ".scope");
	AUTO_FREE char *unit = xformat(
		"%s%s", name, is_slice || is_scope || equals(suffix, ".service") ? "" : ".service");
	const char *interface = is_scope ? SYSTEMD ".Scope" : SYSTEMD ".Service";
	int err = sd_bus_open_system(&bus);

	if (err < 0)
		return fail_system(err, "cannot ask systemd about %s", unit);
	AUTO_FREE char *state = unit_property(bus, unit, SYSTEMD ".Unit", "LoadState");
	AUTO_FREE char *id = unit_property(bus, unit, SYSTEMD ".Unit", "Id");
	AUTO_FREE char *present = unit_property(bus, unit, interface, "ControlGroup");
	AUTO_FREE char *slice = unit_property(bus, unit, interface, "Slice");
	if (!state || !id || !equals(state, "loaded") || (!is_slice && !slice))
		return fail(-ENOENT, "systemd has no service, scope or slice named %s", unit);
	AUTO_FREE char *parent = slice_cgroup(is_slice ? id : slice);
	*cgroup = is_slice              ? MOVE(parent)
		  : present && *present ? MOVE(present)
					: xformat("%s/%s", parent, id);
	return 0;
}

static int find_cgroup(const char *path, char **cgroup)
{
	AUTO(mounts) *mounts = NULL;
	const char *point = NULL;
	int err = mounts_read_own(&mounts) ?: find_cgroup2(mounts, &point);

	if (err)
		return err;
	path = path_below(path, point) ?: path;
	*cgroup = xformat("%s%s", *path == '/' ? "" : "/", path);
	for (size_t end = strlen(*cgroup); end > 1 && (*cgroup)[end - 1] == '/';)
		(*cgroup)[--end] = '\0';
	return 0;
}

static int find_target(const struct target *target, char **cgroup, int *proc_fd)
{
	if (target->option == 'u')
		return find_unit(target->value, cgroup);
	if (target->option == 'c')
		return find_cgroup(target->value, cgroup);
	*proc_fd = open_process_folder(target->value, cgroup);
	return *proc_fd < 0 ? *proc_fd : 0;
}

/* Returns how many targets were named, or OPTIONS_BAD. Without `terms`, only targets are options.
 */
static int parse_options(int argc, char **argv, struct target *target, cJSON *terms)
{
	static const struct option options[] = {
		{"settings", required_argument, NULL, 1}, {"folder", required_argument, NULL, 2},
		{"home", required_argument, NULL, 3},     {"mode", required_argument, NULL, 'm'},
		{"cgroup", required_argument, NULL, 'c'}, {"pid", required_argument, NULL, 'p'},
		{"unit", required_argument, NULL, 'u'},   {0}};
	const struct option *first_target = &options[4];
	int option, count = 0;

	while ((option = next_option(argc, argv, terms ? options : first_target,
				     terms ? attach_usage : detach_usage)) > 0) {
		if (option == 1 && cJSON_HasObjectItem(terms, "settings")) {
			say("a binding has one --settings file");
			return OPTIONS_BAD;
		}
		if (option <= 3) {
			add_absolute_path(terms, options[option - 1].name, optarg);
		} else if (option == 'm') {
			cJSON_AddStringToObject(terms, "mode", optarg);
		} else {
			*target = (struct target){option, optarg};
			count++;
		}
	}
	return option == OPTIONS_BAD ? option : count;
}

static int exit_status(int err)
{
	if (err)
		say("%s", last_error());
	return err != 0;
}

int command_attach(int argc, char **argv)
{
	AUTO_JSON *request = control_request("attach");
	AUTO_JSON *reply = NULL;
	AUTO_FREE char *cgroup = NULL;
	AUTO_CLOSE int proc_fd = -1;
	cJSON *terms = cJSON_AddObjectToObject(request, "terms");
	struct target target;
	int count = parse_options(argc, argv, &target, terms);

	if (count != 1 || optind < argc || !cJSON_HasObjectItem(terms, "settings")) {
		if (count != OPTIONS_BAD)
			say("give --settings, and one of --cgroup, --pid and --unit; see `paddock attach --help`");
		return EXIT_USAGE;
	}
	int err = find_target(&target, &cgroup, &proc_fd);
	if (err)
		return exit_status(err);
	cJSON_AddStringToObject(terms, "cgroup", cgroup);
	cJSON_AddBoolToObject(request, "unit", target.option == 'u');
	err = ask_daemon_once(request, proc_fd, &reply);
	if (!err)
		puts(json_text(reply, "sandbox"));
	return exit_status(err);
}

int command_detach(int argc, char **argv)
{
	AUTO_JSON *request = control_request("detach");
	AUTO_FREE char *cgroup = NULL;
	AUTO_CLOSE int proc_fd = -1;
	struct target target;
	int count = parse_options(argc, argv, &target, NULL);

	if (count < 0 || count + argc - optind != 1) {
		if (count != OPTIONS_BAD)
			say("name one sandbox, cgroup, process or unit; see `paddock detach --help`");
		return EXIT_USAGE;
	}
	int err = count ? find_target(&target, &cgroup, &proc_fd) : 0;
	if (err)
		return exit_status(err);
	cJSON_AddStringToObject(request, "name", cgroup ?: argv[optind]);
	return exit_status(ask_daemon_once(request, -1, NULL));
}

int command_apply(int argc, char **argv)
{
	AUTO_JSON *request = control_request("apply");

	if (only_flag(argc, argv, NULL, apply_usage) == OPTIONS_BAD)
		return EXIT_USAGE;
	return exit_status(ask_daemon_once(request, -1, NULL));
}
