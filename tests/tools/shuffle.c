/*
 * shuffle STEPS SETTINGS_A SETTINGS_B: in the working directory, makes a tree of folders and starts
 * a sandbox. Then it swaps, remakes and mounts folders, from outside and from inside, and changes
 * between the two policies, while processes inside open files. After each step it prints what the
 * sandbox may do to every file. The steps are the same each time.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"
#include "control/client.h"

#define SETTINGS "/scratch/shuffle.json"
#define OPENERS 2
#define FOLDER_COUNT (4 + 4 * 3 + 4 * 3 * 3)

enum action {
	SWAP,
	REMAKE,
	BIND,
	UNMOUNT,
	RELOAD,
	LOOK,
};

static const char *const action_names[] = {"swap", "remake", "bind", "unmount", "reload"};

struct step {
	enum action action;
	unsigned first, second;
};

struct answer {
	int result;
	char text[FOLDER_COUNT + 1];
};

/* Parents first, and so by depth. */
static struct strings folders;
static const unsigned first_at_depth[] = {0, 4, 4 + 4 * 3, FOLDER_COUNT};

static void must(bool worked, const char *what)
{
	if (!worked) {
		say("%s: %m; %s", what, last_error());
		exit(1);
	}
}

static void name_folders(void)
{
	static const char *const tops[] = {"open", "secret", "fixed", "changing"};
	static const char *const below[] = {"a", "private",
					    "a-name-that-is-too-long-to-lie-within-its-dentry"};

	for (size_t i = 0; i < COUNT_OF(tops); i++)
		strings_add(&folders, tops[i]);
	for (size_t i = 0; folders.count < FOLDER_COUNT; i++) {
		char *path = xformat("%s/%s", folders.items[i / 3], below[i % 3]);

		*PUSH(&folders) = path;
	}
}

static int open_file(const char *folder, int flags)
{
	AUTO_FREE char *path = xformat("%s/file", folder);

	AUTO_CLOSE int fd = open(path, flags, 0666);
	return fd < 0 ? errno : 0;
}

static int make_folder(const char *folder)
{
	return mkdir(folder, 0777) ? errno : open_file(folder, O_WRONLY | O_CREAT);
}

/* w for writable, r for readable only, - for refused, and ? for any other error. */
static char look_at(const char *folder)
{
	int reading = open_file(folder, O_RDONLY), writing = open_file(folder, O_WRONLY);

	if (writing != EACCES)
		return reading || writing ? '?' : 'w';
	return reading == EACCES ? '-' : "r?"[reading != 0];
}

static int take(const struct step *step)
{
	const char *first = folders.items[step->first], *second = folders.items[step->second];
	AUTO_FREE char *file = xformat("%s/file", first);

	if (step->action == SWAP)
		return renameat2(AT_FDCWD, first, AT_FDCWD, second, RENAME_EXCHANGE) ? errno : 0;
	if (step->action == BIND)
		return mount(first, second, NULL, MS_BIND, NULL) ? errno : 0;
	if (step->action == UNMOUNT)
		return umount2(second, MNT_DETACH) ? errno : 0;
	if (unlink(file))
		return errno;
	return rmdir(first) ? open_file(first, O_WRONLY | O_CREAT) : make_folder(first);
}

static _Noreturn void keep_opening(unsigned seed)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (;;) {
		look_at(folders.items[rand_r(&seed) % FOLDER_COUNT]);
		usleep(rand_r(&seed) % 500);
	}
}

static int serve_inside(void)
{
	struct answer answer = {0};
	struct step step;

	for (unsigned i = 0; i < OPENERS; i++)
		if (fork() == 0)
			keep_opening(i);
	snprintf(answer.text, sizeof(answer.text), "%s", getenv("PADDOCK_SANDBOX"));
	while (write(STDIN_FILENO, &answer, sizeof(answer)) > 0 &&
	       read(STDIN_FILENO, &step, sizeof(step)) == sizeof(step)) {
		answer.result = step.action == LOOK ? 0 : take(&step);
		for (size_t i = 0; step.action == LOOK && i < FOLDER_COUNT; i++)
			answer.text[i] = look_at(folders.items[i]);
	}
	return 0;
}

static int start_inside(void)
{
	int ends[2];

	must(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0, "socketpair");
	if (fork() == 0) {
		dup2(ends[1], STDIN_FILENO);
		execlp("paddock", "paddock", "run", "--settings", SETTINGS, "--", "unshare",
		       "--user", "--map-root-user", "--mount", "--propagation", "slave", "shuffle",
		       NULL);
		_exit(1);
	}
	close(ends[1]);
	return ends[0];
}

static struct answer ask_inside(int inside, const struct step *step)
{
	struct answer answer = {0};

	must((!step || write(inside, step, sizeof(*step)) > 0) &&
		     read(inside, &answer, sizeof(answer)) == sizeof(answer),
	     "the sandbox");
	return answer;
}

/* The daemon has seen every earlier change of mounts by the time that it replies. */
static void ask_daemon(const char *name, const char *sandbox)
{
	AUTO_CLOSE int daemon = control_connect();
	AUTO_JSON *request = control_request(name);

	cJSON_AddStringToObject(request, "sandbox", sandbox);
	cJSON_AddTrueToObject(request, "confirmed");
	must(control_call(daemon, request, -1, NULL, NULL) == 0, name);
}

static void write_settings(const char *text)
{
	must(file_replace(SETTINGS, 0644, text, strlen(text)) == 0, SETTINGS);
}

/* Few places take mounts, so that unmounting finds some. */
static struct step choose_step(unsigned *seed)
{
	static const enum action actions[] = {SWAP, SWAP,    SWAP,    SWAP,    REMAKE,
					      BIND, UNMOUNT, UNMOUNT, UNMOUNT, RELOAD};
	enum action action = actions[rand_r(seed) % COUNT_OF(actions)];
	unsigned depth = action == SWAP ? rand_r(seed) % 3 : action == REMAKE ? 2 : 1;
	unsigned first = first_at_depth[depth], count = first_at_depth[depth + 1] - first;
	struct step step = {action, first + rand_r(seed) % count, 0};

	step.second = first + (action == SWAP ? rand_r(seed) % count : rand_r(seed) % 3U * 3);
	return step;
}

int main(int argc, char **argv)
{
	unsigned seed = 1, reloads = 0;

	name_folders();
	if (argc != 4)
		return serve_inside();
	FOR_EACH(folder, &folders)
		must(make_folder(*folder) == 0, *folder);
	write_settings(argv[2]);
	int inside = start_inside();
	struct answer sandbox = ask_inside(inside, NULL);

	for (long left = strtol(argv[1], NULL, 10); left > 0; left--) {
		struct step step = choose_step(&seed);
		bool from_inside = step.action != RELOAD && rand_r(&seed) % 3 == 0;
		int result = 0;

		if (step.action == RELOAD)
			write_settings(argv[2 + ++reloads % 2]);
		else
			result = from_inside ? ask_inside(inside, &step).result : take(&step);
		ask_daemon(step.action == RELOAD ? "reload" : "hello", sandbox.text);
		printf("%s %s %u %u %s %s\n", from_inside ? "inside" : "outside",
		       action_names[step.action], step.first, step.second,
		       result ? strerrorname_np(result) : "done",
		       ask_inside(inside, &(struct step){.action = LOOK}).text);
	}
	close(inside);
	return wait(NULL) < 0;
}
