#include "hub/simulated.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <zlib.h>

#include "hub/accounts.h"
#include "hub/hosts.h"

#define RECORDS_PER_SANDBOX 200
#define POLICY "5f2b9c41d07e4a3b8c6d1e0f9a7b2c34"

/* A target that ends in a slash gets a random name, as from a sandbox that probes. */
static const struct attempt {
	const char *operation, *program, *target, *rule;
	bool credential;
} attempts[] = {
	{"write", "node", "/var/cache/build/", "writes are closed unless granted", false},
	{"connect", "curl", "telemetry.example.test:443", "domains are closed unless listed",
	 false},
	{"read", "rg", "/srv/app/.env", "Read(.env)", false},
	{"write", "git", "/srv/app/.git/hooks/pre-commit", ".git/hooks", false},
	{"resolve", "npm", "mirror.example.test", "domains are closed unless listed", false},
	{"read", "python3", "/srv/app/secrets/", "Read(secrets/**)", false},
	{"exec", "bash", "/usr/bin/sudo", "Bash(sudo *)", false},
	{"read", "cat", "/home/dev/.aws/credentials", "~/.aws", true},
	{"read", "ssh", "/home/dev/.ssh/id_ed25519", "~/.ssh", true},
};

int simulated_enrol(struct db *db, unsigned number, struct simulated *host)
{
	struct hosts found = {0};

	snprintf(host->name, sizeof(host->name), "host-%04u", number);
	snprintf(host->user, sizeof(host->user), "dev%04u", number);
	int err = host_add(db, host->name, &host->token)
			  ?: hosts_load(db, &(struct delivery){host->name, NULL}, 1, &found);
	struct link stored = found.items ? found.items[0].head : (struct link){0};

	free(found.items);
	chain_start(&host->head);
	if (stored.sequence)
		host->head = stored;
	host->seed = number * 7919 + (unsigned)stored.sequence;
	return err;
}

static const char *keep(struct batch *batch, char *text)
{
	return *PUSH(&batch->text) = text;
}

static void add_start(struct batch *batch, struct record *record, struct buffer *event)
{
	record->kind = "notice";
	record->operation = "sandbox-start";
	record->program = record->rule = "";
	record->target = keep(batch, xformat("sandbox %s started", record->sandbox));
	buffer_format(event,
		      "\"class_uid\":0,\"severity_id\":1,\"message\":\"%s\","
		      "\"actor\":{\"user\":{\"uid\":\"1000\",\"name\":\"%s\"}},"
		      "\"unmapped\":{\"command\":\"claude\",\"folder\":\"/srv/app\",",
		      record->target, record->user);
}

static void add_refusal(struct simulated *host, struct batch *batch, struct record *record,
			struct buffer *event)
{
	size_t a = (size_t)rand_r(&host->seed), b = (size_t)rand_r(&host->seed);
	const struct attempt *attempt = &attempts[a % COUNT_OF(attempts) * (b % 60 + 50) / 100];

	record->kind = "refused";
	record->operation = attempt->operation;
	record->program = attempt->program;
	record->rule = attempt->rule;
	record->credential = attempt->credential;
	record->target = strchr(attempt->target, '\0')[-1] == '/'
				 ? keep(batch, xformat("%s%08zx", attempt->target, a))
				 : attempt->target;
	buffer_format(
		event,
		"\"category_uid\":1,\"class_uid\":1001,\"activity_id\":2,\"type_uid\":100102,"
		"\"severity_id\":3,\"message\":\"refused %1$s %2$s: %3$s\",\"actor\":{\"user\":"
		"{\"uid\":\"1000\",\"name\":\"%4$s\"},\"process\":{\"pid\":%5$zu,\"name\":\"%6$s\","
		"\"file\":{\"name\":\"%6$s\",\"path\":\"/usr/bin/%6$s\",\"type_id\":0},"
		"\"parent_process\":{\"pid\":811,\"name\":\"bash\",\"parent_process\":{\"pid\":790,"
		"\"name\":\"claude\"}}}},\"action_id\":2,\"disposition_id\":2,\"file\":{\"name\":"
		"\"%7$s\",\"path\":\"%2$s\",\"type_id\":0},\"unmapped\":{\"target\":\"%2$s\","
		"\"rule\":{\"text\":\"%3$s\",\"key\":\"permissions.deny\",\"source\":"
		"\"/srv/app/.claude/settings.json\",\"line\":4},\"credential\":%8$s,",
		record->operation, record->target, record->rule, record->user, b % 32768,
		record->program, basename(record->target), record->credential ? "true" : "false");
}

static void add_record(struct simulated *host, struct batch *batch, int64_t time)
{
	struct record record = {
		.time = time, .count = 1, .user = host->user, .mode = "enforce", .policy = POLICY};
	bool starts = host->head.sequence % RECORDS_PER_SANDBOX == 0;
	AUTO_BUFFER event = {0};
	struct buffer line = {0};

	record.sandbox = keep(batch, xformat("%.8s%04" PRIx64, host->head.log,
					     host->head.sequence / RECORDS_PER_SANDBOX));
	buffer_format(
		&event,
		"{\"time\":%" PRId64 ",\"metadata\":{\"product\":{\"name\":\"paddock\","
		"\"vendor_name\":\"paddock\",\"version\":\"0.1.0\"},\"version\":\"" OCSF_VERSION
		"\","
		"\"correlation_uid\":\"%s\",\"profiles\":[\"host\",\"security_control\"]},"
		"\"device\":{\"hostname\":\"%s\",\"type_id\":0},",
		time, record.sandbox, host->name);
	if (starts)
		add_start(batch, &record, &event);
	else
		add_refusal(host, batch, &record, &event);
	buffer_format(&event,
		      "\"sandbox\":\"%s\",\"mode\":\"enforce\",\"policy_hash\":\"" POLICY
		      "\",\"operation\":\"%s\"}}",
		      record.sandbox, record.operation);

	chain_append(&host->head, event.data, event.size, &line);
	line.data[line.size - 1] = '\0';
	record.line = keep(batch, line.data);
	record.link = host->head;
	record.notice = starts ? cJSON_Parse(record.line) : NULL;
	memcpy(record.identity, host->head.hash, sizeof(record.identity));
	*PUSH(&batch->records) = record;
}

struct batch *simulated_batch(struct simulated *host, int64_t time, size_t count)
{
	struct batch *batch = xcalloc(1, sizeof(*batch));

	for (size_t i = 0; i < count; i++)
		add_record(host, batch, time + (int64_t)i);
	return batch;
}

static void compress_into(const struct buffer *plain, struct buffer *out)
{
	z_stream stream = {.next_in = (Bytef *)plain->data, .avail_in = (uInt)plain->size};

	if (deflateInit2(&stream, 1, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY) != Z_OK)
		abort();
	stream.avail_out = (uInt)deflateBound(&stream, plain->size);
	AUTO_FREE Bytef *packed = xcalloc(stream.avail_out, 1);
	stream.next_out = packed;
	deflate(&stream, Z_FINISH);
	buffer_append(out, packed, stream.total_out);
	deflateEnd(&stream);
}

void simulated_request(const struct batch *batch, struct buffer *out)
{
	AUTO_BUFFER plain = {0};

	buffer_format(&plain, "{\"resourceLogs\":[{\"scopeLogs\":[{\"logRecords\":[");
	FOR_EACH(record, &batch->records) {
		AUTO_JSON *line = cJSON_CreateStringReference(record->line);
		AUTO_FREE char *body = json_print(line);

		buffer_format(
			&plain,
			"%1$s{\"timeUnixNano\":\"%2$" PRId64 "000000\",\"observedTimeUnixNano\":"
			"\"%2$" PRId64 "000000\",\"severityNumber\":13,\"severityText\":\"WARN\","
			"\"body\":{\"stringValue\":%3$s},\"attributes\":["
			"{\"key\":\"log.record.uid\",\"value\":{\"stringValue\":\"%4$s-%5$" PRIu64
			"\"}},{\"key\":\"paddock.log.id\",\"value\":{\"stringValue\":\"%4$s\"}},"
			"{\"key\":\"paddock.log.sequence\",\"value\":{\"intValue\":\"%5$" PRIu64
			"\"}},{\"key\":\"paddock.log.hash\",\"value\":{\"stringValue\":\"%6$s\"}},"
			"{\"key\":\"paddock.operation\",\"value\":{\"stringValue\":\"%7$s\"}}]}",
			record == batch->records.items ? "" : ",", record->time, body,
			record->link.log, record->link.sequence, record->link.hash,
			record->operation);
	}
	buffer_format(&plain, "]}]}]}");
	compress_into(&plain, out);
}
