/* Stands in for hosts, in the hub's tests and benchmark. */
#include <curl/curl.h>
#include <pthread.h>
#include <sodium.h>
#include <stdio.h>

#include "base/text.h"
#include "hub/bounds.h"
#include "hub/schema.h"
#include "hub/simulated.h"

#define BATCH_RECORDS 20
#define GIVE_UP_AFTER (2 * MINUTE)

static const char usage[] =
	"Usage: fleet chain [LAST_LINE]\n"
	"         Turns the events on stdin into lines of a new log, or of the one that ends so.\n"
	"       fleet fill DATABASE HOSTS BATCHES DAYS\n"
	"         Stores batches of 20 records from each host, spread over the last days.\n"
	"       fleet send DATABASE HOSTS BATCHES PERIOD_MS URL...\n"
	"         Each host posts a batch every period, on its own connection, until it is taken.\n";

struct plan {
	unsigned hosts, batches, period;
	char **urls;
	unsigned url_count;
	int64_t start;
	int64_t *waits; /* for each batch, from when it was due until it was acknowledged */
	_Atomic unsigned retries;
};

struct sender {
	struct plan *plan;
	unsigned number;
	struct simulated host;
	struct buffer *requests;
	pthread_t thread;
};

static void check(int err)
{
	if (err) {
		say("%s", last_error());
		exit(EXIT_FAILURE);
	}
}

static void chain(const char *last_line)
{
	AUTO_FREE char *event = NULL;
	struct link head;
	size_t room = 0;

	chain_start(&head);
	check(last_line ? chain_parse(last_line, strlen(last_line), &head) : 0);
	while (getline(&event, &room, stdin) > 0) {
		AUTO_BUFFER line = {0};

		chain_append(&head, event, strcspn(event, "\n"), &line);
		fputs(line.data, stdout);
	}
}

static void fill(struct db *db, const struct plan *plan, struct sender *senders)
{
	AUTO_FREE struct delivery *group = xcalloc(plan->hosts, sizeof(*group));
	int64_t step = plan->period * DAY / plan->batches, time = now() - plan->period * DAY;

	for (unsigned round = 0; round < plan->batches; round++, time += step) {
		for (unsigned i = 0; i < plan->hosts; i++)
			group[i] = (struct delivery){senders[i].host.name,
						     simulated_batch(&senders[i].host,
								     time + step * i / plan->hosts,
								     BATCH_RECORDS)};
		check(ingest(db, group, plan->hosts));
		for (unsigned i = 0; i < plan->hosts; i++)
			batch_free(group[i].batch);
	}
}

static size_t discard(char *data, size_t size, size_t count, void *context)
{
	(void)data, (void)context;
	return size * count;
}

static bool post(CURL *curl, const char *url, const struct buffer *request)
{
	AUTO_FREE char *endpoint = xformat("%s/v1/logs", url);
	long status = 0;

	curl_easy_setopt(curl, CURLOPT_URL, endpoint);
	curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->data);
	curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE, (long)request->size);
	if (curl_easy_perform(curl) != CURLE_OK)
		return false;
	curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
	check(status == 200 || status == 503 ? 0 : fail(-EPROTO, "the hub answered %ld", status));
	return status == 200;
}

static void *send_all(void *context)
{
	struct sender *sender = context;
	struct plan *plan = sender->plan;
	AUTO_FREE char *bearer = xformat("Authorization: Bearer %s", sender->host.token);
	struct curl_slist type = {"Content-Type: application/json", NULL};
	struct curl_slist encoding = {"Content-Encoding: gzip", &type},
			  headers = {bearer, &encoding};
	CURL *curl = curl_easy_init();
	unsigned turn = sender->number;

	curl_easy_setopt(curl, CURLOPT_HTTPHEADER, &headers);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, discard);
	curl_easy_setopt(curl, CURLOPT_PROXY, "");
	curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(curl, CURLOPT_TIMEOUT, 60L);
	for (unsigned i = 0; i < plan->batches; i++) {
		int64_t due = plan->start + plan->period * i +
			      plan->period * sender->number / plan->hosts;
		int64_t early = due - now();

		usleep(early > 0 ? (useconds_t)early * 1000 : 0);
		for (; !post(curl, plan->urls[turn % plan->url_count], &sender->requests[i]);
		     turn++) {
			check(now() < due + GIVE_UP_AFTER ? 0 : fail(-ETIMEDOUT, "no hub answers"));
			plan->retries++;
			usleep(250000);
		}
		plan->waits[sender->number * plan->batches + i] = now() - due;
		buffer_clear(&sender->requests[i]);
	}
	curl_easy_cleanup(curl);
	return NULL;
}

static int compare_waits(const void *a, const void *b)
{
	return (int)(*(const int64_t *)a - *(const int64_t *)b);
}

/* Requests are made beforehand, so that making them takes no time from the hub. */
static void send_fleet(struct plan *plan, struct sender *senders)
{
	size_t total = (size_t)plan->hosts * plan->batches;
	AUTO_FREE struct buffer *requests = xcalloc(total, sizeof(*requests));
	AUTO_FREE int64_t *waits = xcalloc(total, sizeof(*waits));
	int64_t time = now();

	for (size_t i = 0; i < total; i++) {
		AUTO(batch) *batch = simulated_batch(
			&senders[i / plan->batches].host,
			time + (int64_t)(i % plan->batches) * plan->period, BATCH_RECORDS);

		simulated_request(batch, &requests[i]);
	}
	curl_global_init(CURL_GLOBAL_DEFAULT);
	plan->waits = waits;
	plan->start = now();
	for (unsigned i = 0; i < plan->hosts; i++) {
		senders[i].requests = requests + (size_t)i * plan->batches;
		if (pthread_create(&senders[i].thread, NULL, send_all, &senders[i]))
			abort();
	}
	for (unsigned i = 0; i < plan->hosts; i++)
		pthread_join(senders[i].thread, NULL);

	double seconds = (double)(now() - plan->start) / SECOND;
	qsort(waits, total, sizeof(*waits), compare_waits);
	printf("%zu events acknowledged in %.1f s: %.0f a second; wait %d ms median, %d ms p99;"
	       " %u retries\n",
	       total * BATCH_RECORDS, seconds, (double)(total * BATCH_RECORDS) / seconds,
	       (int)waits[total / 2], (int)waits[total * 99 / 100], plan->retries);
}

int main(int argc, char **argv)
{
	if (sodium_init() < 0)
		return EXIT_FAILURE;
	if (argc >= 2 && equals(argv[1], "chain")) {
		chain(argv[2]);
		return EXIT_SUCCESS;
	}
	bool sends = argc > 6 && equals(argv[1], "send");
	if (!sends && !(argc == 6 && equals(argv[1], "fill"))) {
		fputs(usage, stderr);
		return EXIT_FAILURE;
	}

	struct plan plan = {.hosts = (unsigned)strtoul(argv[3], NULL, 10) ?: 1,
			    .batches = (unsigned)strtoul(argv[4], NULL, 10) ?: 1,
			    .period = (unsigned)strtoul(argv[5], NULL, 10),
			    .urls = argv + 6,
			    .url_count = (unsigned)argc - 6};
	AUTO_FREE struct sender *senders = xcalloc(plan.hosts, sizeof(*senders));
	AUTO(db) *db = db_new(argv[2]);

	check(schema_migrate(db, migrations, schema_version) ?: db_begin(db));
	for (unsigned i = 0; i < plan.hosts; i++) {
		senders[i] = (struct sender){.plan = &plan, .number = i};
		check(simulated_enrol(db, i, &senders[i].host));
	}
	check(db_end(db, 0));
	if (sends)
		send_fleet(&plan, senders);
	else
		fill(db, &plan, senders);
	return EXIT_SUCCESS;
}
