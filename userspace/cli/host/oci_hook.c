#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/process.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/host/attach.h"
#include "cli/options.h"
#include "container/bundle.h"
#include "control/client.h"

#define POLICIES HOST_CONFIG_FOLDER "/policies"
#define POLICY_NAME_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
#define MAX_INPUT_SIZE (16 << 20)

static const char usage[] =
	"Usage: paddock oci-hook [OPTION]...\n"
	"       paddock oci-hook [OPTION]... --wrap RUNTIME -- [ARGUMENT]...\n"
	"Confines a container before its first instruction. A runtime calls this as a createRuntime\n"
	"hook, with the container's state as input. If it fails, the container does not start.\n\n"
	"  --settings FILE  the policy; by default " POLICIES "/NAME.json, where NAME is the\n"
	"                   annotation paddock.policy, or else default\n"
	"  --mode MODE      enforce (the default), or audit to record and allow\n"
	"  --wrap RUNTIME   run RUNTIME with the arguments, adding this hook to a new container\n";

static int choose_settings(const cJSON *config, cJSON *terms)
{
	const char *name = json_text(cJSON_GetObjectItem(config, "annotations"), "paddock.policy")
				   ?: "default";
	AUTO_FREE char *path = xformat(POLICIES "/%s.json", name);

	if (cJSON_HasObjectItem(terms, "settings"))
		return 0;
	if (name[strspn(name, POLICY_NAME_BYTES)])
		return fail(-EINVAL,
			    "the annotation paddock.policy may hold letters, digits, - and _");
	cJSON_AddStringToObject(terms, "settings", path);
	return 0;
}

static void add_places(const cJSON *process, cJSON *terms)
{
	AUTO_STRINGS environment = {0};
	const char *home = NULL;

	json_strings(process, "env", &environment);
	FOR_EACH(variable, &environment)
		if (starts_with(*variable, "HOME=/"))
			home = *variable + strlen("HOME=");
	if (home)
		add_absolute_path(terms, "home", home);
	add_absolute_path(terms, "folder", json_text(process, "cwd") ?: "/");
}

/*
 * The runtime has mounted everything below `root`, and will pivot into it later. From there, this
 * process sees the files and the mount table as the container will, and so can stand in for it.
 */
static int enter_container(int proc_fd, const char *root)
{
	AUTO_CLOSE int users = openat(proc_fd, "ns/user", O_RDONLY | O_CLOEXEC);
	AUTO_CLOSE int network = openat(proc_fd, "ns/net", O_RDONLY | O_CLOEXEC);
	AUTO_CLOSE int mounts = openat(proc_fd, "ns/mnt", O_RDONLY | O_CLOEXEC);
	struct stat own, other;

	if (stat("/proc/self/ns/user", &own) || fstat(users, &other))
		return fail_errno("cannot look at the container's namespaces");
	/* Its root could mount, and so give denied files other names. */
	if (own.st_ino != other.st_ino)
		return fail(-EPERM,
			    "a container with a user namespace of its own cannot be confined\n"
			    "Fix: start it as root, without --userns or userns-remap.");
	if (setns(network, CLONE_NEWNET) || setns(mounts, CLONE_NEWNS) || chdir(root) ||
	    chroot("."))
		return fail_errno("cannot enter the container at %s", root);
	return 0;
}

static int confine(cJSON *request, cJSON *terms, const cJSON *state)
{
	const char *id = json_text(state, "id"), *bundle = json_text(state, "bundle");
	AUTO_FREE char *pid = xformat("%llu", (unsigned long long)json_number(state, "pid"));
	AUTO_FREE char *cgroup = NULL;
	AUTO_JSON *config = NULL;

	if (!id || !bundle || !starts_with(json_text(state, "status") ?: "", "creat"))
		return fail(-EINVAL,
			    "the input is not the state of a container that is being created\n"
			    "Fix: register this as a createRuntime hook.");
	AUTO_FREE char *config_path = xformat("%s/config.json", bundle);
	AUTO_CLOSE int proc_fd = open_process_folder(pid, &cgroup);
	int err = proc_fd < 0 ? proc_fd : json_read_file(config_path, &config) ?: choose_settings(config, terms);
	if (err)
		return err;
	cJSON_AddStringToObject(terms, "cgroup", cgroup);
	add_places(cJSON_GetObjectItem(config, "process"), terms);
	cJSON_AddItemToObject(request, "container", container_describe(id, bundle, config));
	cJSON_AddNumberToObject(request, "runtime", (double)json_number(state, "pid"));

	const char *given = json_text(cJSON_GetObjectItem(config, "root"), "path") ?: "";
	AUTO_FREE char *root = xformat("%s/%s", *given == '/' ? "" : bundle, given);
	AUTO_CLOSE int self = open("/proc/self", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (self < 0)
		return fail_errno("cannot open /proc/self");
	AUTO_CLOSE int daemon = control_connect();
	return daemon < 0 ? daemon : enter_container(proc_fd, root) ?: control_call(daemon, request, self, NULL, NULL);
}

static int run_hook(cJSON *request, cJSON *terms)
{
	AUTO_BUFFER input = {0};
	int err = fd_read_all(STDIN_FILENO, MAX_INPUT_SIZE, &input);
	AUTO_JSON *state = err ? NULL : cJSON_Parse(input.data);

	return err ?: confine(request, terms, state);
}

/* The bundle of the container that these arguments of runc would start, or NULL. */
static const char *new_bundle(char **words)
{
	static const char *const with_value[] = {"--root", "--log", "--log-format", "--criu",
						 "--rootless"};
	const char *bundle = ".";

	for (; *words && **words == '-'; words++)
		for (size_t i = 0; i < COUNT_OF(with_value); i++)
			if (equals(*words, with_value[i]) && words[1]) {
				words++;
				break;
			}
	if (!*words ||
	    !(equals(*words, "create") || equals(*words, "run") || equals(*words, "restore")))
		return NULL;
	for (; *words; words++) {
		if (words[1] && (equals(*words, "--bundle") || equals(*words, "-b")))
			bundle = words[1];
		else if (starts_with(*words, "--bundle=") || starts_with(*words, "-b="))
			bundle = strchr(*words, '=') + 1;
	}
	return bundle;
}

static int add_hook(const char *bundle, const cJSON *terms)
{
	AUTO_FREE char *path = xformat("%s/config.json", bundle);
	AUTO_FREE char *self = program_beside("paddock");
	AUTO_STRINGS command = {0};
	AUTO_BUFFER config = {0};
	AUTO_BUFFER edited = {0};
	const cJSON *term;
	struct stat status;

	if (!self || stat(path, &status))
		return fail_errno("cannot add the hook to %s", path);
	strings_add(&command, self);
	strings_add(&command, "oci-hook");
	cJSON_ArrayForEach(term, terms)
		*PUSH(&command) = xformat("--%s=%s", term->string, term->valuestring);
	return file_read(path, MAX_INPUT_SIZE, &config)
		       ?: config_add_hook(config.data, &command, &edited)
		       ?: file_replace(path, status.st_mode & ACCESSPERMS, edited.data, edited.size);
}

static int wrap(char *runtime, char **words, const cJSON *terms)
{
	const char *bundle = new_bundle(words);
	int err = bundle ? add_hook(bundle, terms) : 0;

	if (err)
		return err;
	words[-1] = runtime;
	execvp(runtime, words - 1);
	return fail_errno("cannot run %s", runtime);
}

int command_oci_hook(int argc, char **argv)
{
	static const struct option options[] = {{"settings", required_argument, NULL, 's'},
						{"mode", required_argument, NULL, 'm'},
						{"wrap", required_argument, NULL, 'w'},
						{0}};
	AUTO_JSON *request = control_request("attach");
	cJSON *terms = cJSON_AddObjectToObject(request, "terms");
	char *runtime = NULL;
	int option;

	while ((option = next_option(argc, argv, options, usage)) > 0) {
		if (option == 's')
			add_absolute_path(terms, "settings", optarg);
		else if (option == 'm')
			cJSON_AddStringToObject(terms, "mode", optarg);
		else
			runtime = optarg;
	}
	if (option == OPTIONS_END && !runtime && optind < argc)
		say("unexpected \"%s\"; see `paddock oci-hook --help`", argv[optind]);
	if (option == OPTIONS_BAD || (!runtime && optind < argc))
		return EXIT_USAGE;
	if ((runtime ? wrap(runtime, argv + optind, terms) : run_hook(request, terms)) == 0)
		return 0;
	say("%s", last_error());
	return 1;
}
