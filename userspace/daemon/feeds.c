#include "daemon/feeds.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "audit/query.h"
#include "base/process.h"
#include "daemon/daemon.h"
#include "daemon/session.h"
#include "sandbox/reporting.h"

#define FEEDS_PER_USER 8

struct feed {
	uid_t uid;
	sd_event_source *child;
	LIST_ENTRY(feed) link;
};

void feed_free(struct feed *feed)
{
	if (!feed)
		return;
	LIST_REMOVE(feed, link);
	sd_event_source_disable_unref(feed->child);
	free(feed);
}

static _Noreturn void serve(int folder, int pipe, const struct query *query)
{
	FILE *stream = fdopen(pipe, "w");

	if (!stream)
		_exit(EXIT_OWN_FAILURE);
	int err = become_nobody();
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	err = err ?: query_run(folder, query, &(struct query_output){.stream = stream});
	fprintf(stream, "%s\n", err ? last_error() : "");
	_exit(fclose(stream) != 0);
}

static int on_child_ended(sd_event_source *source, const siginfo_t *info, void *data)
{
	(void)source, (void)info, (void)data;
	return 0;
}

/* Returns the pipe's other end. */
static int start_child(sd_event *loop, const struct query *query, struct feed *feed)
{
	AUTO_CLOSE int folder = segments_open_folder(LOG_FOLDER);
	int ends[2];

	if (folder < 0 || pipe2(ends, O_CLOEXEC))
		return folder < 0 ? folder : fail_errno("cannot make a pipe");
	AUTO_CLOSE int output = ends[0];
	pid_t child = fork_helper((int[]){folder, ends[1]}, 2);
	if (child == 0)
		serve(folder, ends[1], query);
	close(ends[1]);
	if (child < 0)
		return child;
	int err = sd_event_add_child(loop, &feed->child, child, WEXITED, on_child_ended, NULL);
	if (err < 0) {
		kill(child, SIGKILL);
		waitpid(child, NULL, 0);
		return fail_system(err, "cannot watch a process");
	}
	sd_event_source_set_child_process_own(feed->child, true);
	return MOVE_FD(output);
}

int handle_events(void *context, struct client *client, const cJSON *request, int fd)
{
	struct daemon *daemon = context;
	struct session *session = session_of(client);
	const struct query query = {.only_user = client->uid != 0,
				    .uid = client->uid,
				    .since = json_number(request, "since"),
				    .sandbox = json_text(request, "sandbox"),
				    .with_routine = json_flag(request, "all"),
				    .follow = json_flag(request, "follow")};
	size_t count = 0;

	(void)fd;
	feed_free(MOVE(session->feed));
	LIST_EACH(other, &daemon->feeds, link)
		count += other->uid == client->uid;
	if (count >= FEEDS_PER_USER)
		return fail(-EDQUOT, "you are reading events in %d places, which is the limit",
			    FEEDS_PER_USER);
	keeper_read_reports(daemon->keeper);
	trail_flush(daemon->keeper->trail);

	AUTO_FREE struct feed *feed = xcalloc(1, sizeof(*feed));
	AUTO_CLOSE int output = start_child(daemon->keeper->loop, &query, feed);
	if (output < 0)
		return output;
	feed->uid = client->uid;
	LIST_INSERT_HEAD(&daemon->feeds, feed, link);
	session->feed = MOVE(feed);
	client_reply(client, NULL, output);
	return 0;
}
