#include "sandbox/compiler.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/text.h"

#define CHILDREN_PER_USER 2
#define TIME_LIMIT_SECONDS 30
#define MEMORY_LIMIT (1UL << 30)
#define EXIT_BAD_SETTINGS 1
#define EXIT_AS_LIKELY 2

struct job {
	struct keeper *keeper;
	struct order order; /* owns all that it points to */
	struct identity identity;
	uint64_t settings_version;
	struct loaded *likely; /* what the same request came to before, or NULL */
	int output;            /* a memory file for the packed policy, or else the message */
	sd_event_source *child, *deadline;
	LIST_HEAD(, compile_wait) waits;
	TAILQ_ENTRY(job) link;
};

static int limit_memory(void)
{
	AUTO_BUFFER pages = {0};
	int err = file_read("/proc/self/statm", BUFSIZ, &pages);

	if (err)
		return err;
	rlim_t bytes = strtoul(pages.data, NULL, 10) * (rlim_t)getpagesize() + MEMORY_LIMIT;
	return setrlimit(RLIMIT_AS, &(struct rlimit){bytes, bytes})
		       ? fail_errno("cannot limit memory")
		       : 0;
}

static int enter(const void *context, bool is_far)
{
	const struct order *order = context;

	if (!order->far_space)
		return is_far ? fail(-EINVAL, "the request has no second mount namespace") : 0;
	return space_enter(is_far ? order->far_space : order->space);
}

static int build(const struct job *job, struct buffer *packed)
{
	const struct order *order = &job->order;
	AUTO_REQUEST request = {0};
	struct policy *policy = NULL; /* The process ends sooner than this could be freed. */
	int err = limit_memory() ?: space_enter(order->space) ?: become(order->identity);

	if (err)
		return err;
	AUTO_JSON *json = cJSON_Parse(order->request);
	const struct policy_inputs inputs = {
		.request = &request,
		.managed = job->keeper->settings.managed,
		.host = &job->keeper->settings.host,
		.previous = order->previous ? order->previous->policy : NULL,
		.update = order->update,
		.likely = job->likely ? job->likely->policy : NULL,
		.enter = enter,
		.context = order,
	};
	err = policy_request_from_json(json, &request) ?: policy_build(&inputs, &policy);
	if (!err)
		policy_pack(policy, packed);
	return err;
}

static _Noreturn void run_child(const struct job *job)
{
	struct buffer output = {0};
	int err = build(job, &output);

	if (err == -EALREADY && job->likely)
		_exit(EXIT_AS_LIKELY);
	if (err)
		buffer_format(&output, "%s", last_error());
	if (fd_write_all(job->output, output.data, output.size))
		_exit(EXIT_OWN_FAILURE);
	_exit(err ? EXIT_BAD_SETTINGS : 0);
}

static void job_free(struct job *job)
{
	TAILQ_REMOVE(&job->keeper->jobs, job, link);
	sd_event_source_disable_unref(job->child);
	sd_event_source_disable_unref(job->deadline);
	fd_close(&job->output);
	free((char *)job->order.request);
	free(job->identity.groups);
	space_free(job->order.space);
	space_free(job->order.far_space);
	loaded_free(job->order.previous);
	loaded_free(job->likely);
	free(job);
}

static void tell_waits(struct job *job, int err, struct loaded *loaded)
{
	const struct outcome outcome = {err, loaded, job->settings_version};
	AUTO_FREE char *message = xstrdup(last_error());

	while (!LIST_EMPTY(&job->waits)) {
		struct compile_wait *wait = LIST_FIRST(&job->waits);

		LIST_REMOVE(wait, link);
		wait->job = NULL;
		set_error("%s", message);
		wait->done(wait, &outcome);
	}
}

static int collect(struct job *job, const siginfo_t *ending, struct loaded **loaded)
{
	AUTO_BUFFER output = {0};

	if (ending->si_code != CLD_EXITED)
		return fail(-EINTR, "reading the settings was ended by signal %d",
			    ending->si_status);
	if (ending->si_status == EXIT_AS_LIKELY && job->likely) {
		*loaded = loaded_hold(job->likely);
		return 0;
	}
	if (ending->si_status > EXIT_BAD_SETTINGS)
		return fail(-ENOMEM, "the settings need more than %lu MB to compile",
			    MEMORY_LIMIT >> 20);
	(void)lseek(job->output, 0, SEEK_SET);
	int err = fd_read_all(job->output, MAX_PACKED_POLICY, &output);
	if (err)
		return fail(err, "the compiled policy is %s", last_error());
	if (ending->si_status == EXIT_BAD_SETTINGS)
		return fail(-EINVAL, "%.4000s", output.data);
	return loaded_get(job->keeper, &output, job->identity.uid, job->order.request, loaded);
}

static int on_child_end(sd_event_source *source, const siginfo_t *ending, void *data)
{
	struct job *job = data;
	AUTO(loaded) *loaded = NULL;

	(void)source;
	if (!LIST_EMPTY(&job->waits)) {
		int err = collect(job, ending, &loaded);

		tell_waits(job, err, loaded);
	}
	job_free(job);
	return 0;
}

/* The job stays, and counts against its user, until the child has really gone. */
static int on_deadline(sd_event_source *source, uint64_t now, void *data)
{
	struct job *job = data;

	(void)source;
	(void)now;
	sd_event_source_send_child_signal(job->child, SIGKILL, NULL, 0);
	tell_waits(job,
		   fail(-EINTR,
			"the settings took more than %d s to read: is a filesystem hanging?",
			TIME_LIMIT_SECONDS),
		   NULL);
	return 0;
}

static int start(struct job *job)
{
	struct keeper *keeper = job->keeper;

	if (!keeper->settings.managed)
		return fail(-EINVAL, "%s", keeper->settings.error);
	job->settings_version = keeper->settings.version;
	job->likely =
		loaded_hold(loaded_for_request(keeper, job->identity.uid, job->order.request));
	job->output = memfd_create("policy", MFD_CLOEXEC);
	if (job->output < 0)
		return fail_errno("cannot make room for the policy");

	const struct space *near = job->order.space, *far = job->order.far_space ?: near;
	const int keep[] = {job->output, near->namespace_fd, near->root_fd, far->namespace_fd,
			    far->root_fd};
	pid_t child = fork_helper(keep, COUNT_OF(keep));
	if (child == 0)
		run_child(job);
	if (child < 0)
		return child;
	int err = sd_event_add_child(keeper->loop, &job->child, child, WEXITED, on_child_end, job);
	if (err >= 0)
		err = sd_event_add_time_relative(keeper->loop, &job->deadline, CLOCK_MONOTONIC,
						 TIME_LIMIT_SECONDS * 1000000ULL, 0, on_deadline,
						 job);
	if (err >= 0)
		return 0;
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	return fail_system(err, "cannot wait for the policy");
}

/* Jobs start in order, so a user's running ones come before that user's waiting ones. */
static bool has_turn(const struct job *job)
{
	int running = 0;

	for (struct job *other = TAILQ_FIRST(&job->keeper->jobs);
	     other != job && running < CHILDREN_PER_USER; other = TAILQ_NEXT(other, link))
		running += other->identity.uid == job->identity.uid;
	return running < CHILDREN_PER_USER;
}

void compiler_start_jobs(struct keeper *keeper)
{
	for (struct job *job = TAILQ_FIRST(&keeper->jobs), *next; job; job = next) {
		int err = job->child || !has_turn(job) ? 0 : start(job);

		if (err)
			tell_waits(job, err, NULL);
		next = TAILQ_NEXT(job, link);
		if (err)
			job_free(job);
	}
}

static bool orders_equal(const struct order *a, const struct order *b)
{
	return a->space == b->space && a->far_space == b->far_space && a->previous == b->previous &&
	       a->update == b->update && identity_equals(a->identity, b->identity) &&
	       equals(a->request, b->request);
}

static struct job *job_for(struct keeper *keeper, const struct order *order)
{
	struct job *job;

	TAILQ_FOREACH(job, &keeper->jobs, link)
		if (job->output < 0 && !LIST_EMPTY(&job->waits) && orders_equal(&job->order, order))
			return job;

	job = xcalloc(1, sizeof(*job));
	*job = (struct job){.keeper = keeper, .order = *order, .output = -1};
	identity_copy(&job->identity, order->identity);
	job->order.identity = &job->identity;
	job->order.request = xstrdup(order->request);
	space_hold(order->space);
	space_hold(order->far_space);
	loaded_hold(order->previous);
	TAILQ_INSERT_TAIL(&keeper->jobs, job, link);
	return job;
}

void compile_submit(struct keeper *keeper, const struct order *order, struct compile_wait *wait)
{
	wait->job = job_for(keeper, order);
	LIST_INSERT_HEAD(&wait->job->waits, wait, link);
}

void compile_cancel(struct compile_wait *wait)
{
	struct job *job = MOVE(wait->job);

	if (!job)
		return;
	LIST_REMOVE(wait, link);
	if (!LIST_EMPTY(&job->waits))
		return;
	if (job->child)
		sd_event_source_send_child_signal(job->child, SIGKILL, NULL, 0);
	else
		job_free(job);
}

void compiler_stop(struct keeper *keeper)
{
	for (struct job *job = TAILQ_FIRST(&keeper->jobs), *next; job; job = next) {
		next = TAILQ_NEXT(job, link);
		job_free(job);
	}
}
