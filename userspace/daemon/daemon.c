#include "daemon/daemon.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>

#include "base/file.h"
#include "control/client.h"
#include "daemon/exporters.h"
#include "daemon/requests.h"
#include "host.h"
#include "sandbox/binding/binder.h"

#define LOCK_FILE RUN_FOLDER "/lock"
/* Four or so for each sandbox, and one for each client. */
#define DESCRIPTOR_LIMIT 131072
#define FIRST_CLIENT_SECONDS 10

/* Asks a daemon that was started on demand to stop. Its sandboxes stay confined meanwhile. */
static int displace_other(void)
{
	AUTO_CLOSE int socket = control_connect();
	AUTO_JSON *request = control_request("give-way");
	int err = socket < 0 ? socket : control_call(socket, request, -1, NULL, NULL);

	return err == -EREMOTEIO ? err : 0;
}

/* Returns the locked file, or -EBUSY if another daemon has it. */
static int take_lock(bool on_demand)
{
	int err = folder_create(RUN_FOLDER, 0755);

	if (err)
		return err;
	AUTO_CLOSE int fd = open(LOCK_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (fd < 0)
		return fail_errno("cannot open " LOCK_FILE);
	while (flock(fd, LOCK_EX | LOCK_NB)) {
		if (on_demand || displace_other())
			return fail(-EBUSY, "a daemon is running already");
		usleep(20000);
	}
	return MOVE_FD(fd);
}

static void prepare_process(void)
{
	struct rlimit limit = {DESCRIPTOR_LIMIT, DESCRIPTOR_LIMIT};
	sigset_t handled;

	if (setrlimit(RLIMIT_NOFILE, &limit) && getrlimit(RLIMIT_NOFILE, &limit) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
	umask(077);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&handled);
	sigaddset(&handled, SIGCHLD);
	sigaddset(&handled, SIGTERM);
	sigaddset(&handled, SIGINT);
	sigprocmask(SIG_BLOCK, &handled, NULL);
}

static bool is_needed(const struct daemon *daemon)
{
	return !daemon->on_demand || server_has_clients(daemon->server) ||
	       keeper_is_busy(daemon->keeper);
}

static int run_loop(sd_event *loop, const struct daemon *daemon)
{
	int err = sd_event_add_signal(loop, NULL, SIGTERM, NULL, NULL);
	time_t deadline = time(NULL) + FIRST_CLIENT_SECONDS;
	bool was_needed = false;

	if (err >= 0)
		err = sd_event_add_signal(loop, NULL, SIGINT, NULL, NULL);
	while (err >= 0 && sd_event_get_state(loop) != SD_EVENT_FINISHED) {
		/* Whoever started it on demand gets some time to connect. Timers end each wait. */
		bool needed = is_needed(daemon) || (!was_needed && time(NULL) < deadline);

		err = sd_event_run(loop, needed ? UINT64_MAX : 0);
		if (!needed && err == 0)
			break;
		was_needed = was_needed || server_has_clients(daemon->server);
	}
	return err < 0 ? fail_system(err, "the event loop failed") : 0;
}

static void announce(const struct daemon *daemon)
{
	AUTO_CLOSE int nowhere = daemon->on_demand ? open("/dev/null", O_WRONLY | O_CLOEXEC) : -1;

	if (daemon->on_demand)
		dup2(nowhere, STDERR_FILENO);
	else
		say("enforcing; listening on " CONTROL_SOCKET "; sandboxes adopted: %zu",
		    daemon->keeper->count);
}

/* A binding that failed refuses everything, so its workload may be started either way. */
static void tell_systemd(void *context, int err)
{
	(void)context;
	sd_notifyf(false, "READY=1\nSTATUS=Enforcing%s",
		   err ? "; run `paddock apply` to see what is wrong" : "");
}

int daemon_serve(bool on_demand)
{
	__attribute__((cleanup(sd_event_unrefp))) sd_event *loop = NULL;
	struct daemon daemon = {.on_demand = on_demand};
	struct binder_wait first_bindings = {.done = tell_systemd};
	int err = host_check_privilege();
	AUTO_CLOSE int lock = err ?: take_lock(on_demand);

	if (lock < 0)
		return lock == -EBUSY && on_demand ? 0 : lock;
	prepare_process();
	AUTO_CLOSE int socket = server_listen();
	if (socket < 0)
		return socket;

	const struct server_setup setup = {request_types, &daemon, admit_client};
	err = sd_event_new(&loop) < 0 ? fail(-ENOMEM, "cannot create the event loop") : 0;
	err = err ?: keeper_start(loop, &daemon.keeper);
	err = err ?: server_start(loop, MOVE_FD(socket), &setup, &daemon.server);
	err = err ?: exporters_start(loop, &daemon.exporters);
	if (!err) {
		announce(&daemon);
		binder_await(daemon.keeper->binder, &first_bindings);
		(void)sd_event_set_watchdog(loop, true);
		err = run_loop(loop, &daemon);
	}
	AUTO_FREE char *message = xstrdup(last_error());
	(void)unlink(CONTROL_SOCKET);
	server_free(daemon.server);
	keeper_free(daemon.keeper);
	exporters_free(daemon.exporters);
	return fail(err, "%s", message);
}
