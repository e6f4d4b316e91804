#include "hub/writer.h"

#include <pthread.h>

#include "hub/bounds.h"

#define GROUP_RECORDS 20000
/* A commit has a fixed cost, so small batches wait for company. Large ones are a backlog. */
#define SMALL_BATCH 500
#define GATHER_MICROSECONDS 40000
/* SQLite has no queue for its lock. Logins and commands get it in this gap. */
#define GAP_MICROSECONDS 2000

struct writer {
	struct db *db;
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t wake;
	STAILQ_HEAD(, job) queue;
	bool stopping, failing;
};

struct group {
	ARRAY(struct job *) jobs;
	ARRAY(struct delivery) deliveries;
	size_t records;
};

/* Waits for jobs. Returns false once there will be none. */
static bool gather(struct writer *writer, struct group *group)
{
	group->jobs.count = group->deliveries.count = group->records = 0;
	pthread_mutex_lock(&writer->lock);
	while (STAILQ_EMPTY(&writer->queue) && !writer->stopping)
		pthread_cond_wait(&writer->wake, &writer->lock);
	while (!STAILQ_EMPTY(&writer->queue) && group->records < GROUP_RECORDS) {
		struct job *job = STAILQ_FIRST(&writer->queue);

		STAILQ_REMOVE_HEAD(&writer->queue, link);
		*PUSH(&group->jobs) = job;
		*PUSH(&group->deliveries) = job->delivery;
		group->records += job->delivery.batch->records.count;
	}
	pthread_mutex_unlock(&writer->lock);
	return group->jobs.count > 0;
}

static int store(struct writer *writer, const struct delivery *deliveries, size_t count)
{
	int err = ingest(writer->db, deliveries, count);

	if (err && !writer->failing)
		say("cannot store events, so hosts keep them for now: %s", last_error());
	else if (!err && writer->failing)
		say("storing events again");
	writer->failing = err;
	return err;
}

static void *write_groups(void *context)
{
	struct writer *writer = context;
	struct group group = {0};

	while (gather(writer, &group)) {
		int err = store(writer, group.deliveries.items, group.deliveries.count);
		/* One batch that the database refuses must not hold up the other hosts. */
		bool singly = err == -EINVAL && group.jobs.count > 1;
		bool full = group.records / group.jobs.count >= SMALL_BATCH ||
			    group.records >= GROUP_RECORDS;

		FOR_EACH(job, &group.jobs) {
			(*job)->outcome = singly ? store(writer, &(*job)->delivery, 1) : err;
			(*job)->done(*job);
		}
		usleep(full ? GAP_MICROSECONDS : GATHER_MICROSECONDS);
	}
	free(group.jobs.items);
	free(group.deliveries.items);
	return NULL;
}

int writer_start(const char *database, struct writer **out)
{
	struct writer *writer = xcalloc(1, sizeof(*writer));

	*writer = (struct writer){.db = db_new(database),
				  .lock = PTHREAD_MUTEX_INITIALIZER,
				  .wake = PTHREAD_COND_INITIALIZER,
				  .queue = STAILQ_HEAD_INITIALIZER(writer->queue)};
	int err = -pthread_create(&writer->thread, NULL, write_groups, writer);
	if (err)
		writer->stopping = true;
	*out = writer;
	return err ? fail_system(err, "cannot start a thread") : 0;
}

void writer_submit(struct writer *writer, struct job *job)
{
	pthread_mutex_lock(&writer->lock);
	bool refused = writer->stopping;
	if (!refused)
		STAILQ_INSERT_TAIL(&writer->queue, job, link);
	pthread_cond_signal(&writer->wake);
	pthread_mutex_unlock(&writer->lock);
	if (refused) {
		job->outcome = -ESHUTDOWN;
		job->done(job);
	}
}

void writer_stop(struct writer *writer)
{
	pthread_mutex_lock(&writer->lock);
	bool stopped = EXCHANGE(writer->stopping, true);
	pthread_cond_signal(&writer->wake);
	pthread_mutex_unlock(&writer->lock);
	if (!stopped)
		pthread_join(writer->thread, NULL);
}

void writer_free(struct writer *writer)
{
	if (!writer)
		return;
	writer_stop(writer);
	db_free(writer->db);
	free(writer);
}
