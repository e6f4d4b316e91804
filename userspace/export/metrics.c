#include "export/metrics.h"

#include <inttypes.h>
#include <microhttpd.h>
#include <netdb.h>

#include "base/text.h"
#include "export/cursor.h"
#include "export/pump.h"

#define MAX_CONNECTIONS 32
#define CONNECTION_SECONDS 20

static void add_family(struct buffer *page, const char *name, const char *help)
{
	const char *ending = strrchr(name, '_');

	buffer_format(page, "# HELP paddock_%s %s\n# TYPE paddock_%s %s\n", name, help, name,
		      ending && equals(ending, "_total") ? "counter" : "gauge");
}

static void add_violations(struct buffer *page, const struct counters *counters)
{
	static const char *const subjects[SUBJECT_COUNT] = {"file", "process", "network", "dns"};

	add_family(page, "violations_total", "Violations that the kernel described.");
	for (size_t i = 0; i < SUBJECT_COUNT; i++)
		for (size_t allowed = 0; allowed < 2; allowed++)
			buffer_format(
				page,
				"paddock_violations_total{class=\"%s\",action=\"%s\"} %" PRIu64
				"\n",
				subjects[i], allowed ? "recorded" : "refused",
				counters->violations[i][allowed]);
}

static void add_host(struct buffer *page, const struct counters *counters)
{
	const struct {
		const char *name, *help;
		uint64_t value;
	} all[] = {
		{"violations_undescribed_total", "Violations that the kernel could only count.",
		 counters->unreported},
		{"credential_attempts_total", "Violations that aimed at a credential.",
		 counters->credential_attempts},
		{"events_lost_total", "Violations that the log has only a count of.",
		 counters->lost},
		{"sandboxes_started_total", "Sandboxes that were started.",
		 counters->sandboxes_started},
		{"sandboxes", "Sandboxes that are running.", counters->sandboxes},
		{"sandboxes_auditing", "Running sandboxes that record and do not refuse.",
		 counters->auditing},
		{"policy_errors_total", "Policy changes that could not be applied.",
		 counters->policy_errors},
		{"settings_unusable",
		 "1 while managed settings or the host configuration are unusable.",
		 counters->settings_unusable},
		{"log_unwritable", "1 while the log cannot be written.", counters->log_unwritable},
		{"log_sequence", "The number of the log's last record.", counters->head.sequence},
		{"last_tick_timestamp_seconds", "When the daemon's loop last ran.",
		 counters->last_tick},
	};

	for (size_t i = 0; i < COUNT_OF(all); i++) {
		add_family(page, all[i].name, all[i].help);
		buffer_format(page, "paddock_%s %" PRIu64 "\n", all[i].name, all[i].value);
	}
}

static void add_outputs(struct buffer *page, const struct metrics *metrics)
{
	static const char *const families[][2] = {
		{"export_backlog_records", "Records that wait to be sent."},
		{"export_failures_total", "Attempts to send that failed."},
		{"export_rejected_records_total", "Records that the receiver would not take."},
		{"export_skipped_records_total",
		 "Records that left the log before they were sent."},
		{"export_halted", "1 while the output waits for an operator, after a refusal."},
	};

	for (size_t i = 0; i < COUNT_OF(families); i++) {
		add_family(page, families[i][0], families[i][1]);
		for (enum output output = 0; output < OUTPUT_COUNT; output++) {
			uint64_t head = metrics->counters->head.sequence;
			struct cursor cursor;

			if (metrics->cursors[output] < 0)
				continue;
			cursor_load(metrics->cursors[output], &cursor);
			const uint64_t values[] = {
				head > cursor.sequence ? head - cursor.sequence : 0,
				cursor.failures, cursor.rejected, cursor.skipped, cursor.halted};
			buffer_format(page, "paddock_%s{output=\"%s\"} %" PRIu64 "\n",
				      families[i][0], output_names[output], values[i]);
		}
	}
}

static void write_page(struct buffer *page, const struct metrics *metrics)
{
	add_family(page, "build_info", "The version of paddock.");
	buffer_format(page, "paddock_build_info{version=\"" PADDOCK_VERSION "\"} 1\n");
	add_violations(page, metrics->counters);
	add_host(page, metrics->counters);
	add_outputs(page, metrics);
}

static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *path,
			      const char *method, const char *version, const char *body,
			      size_t *body_size, void **state)
{
	bool found = equals(path, "/metrics") && (equals(method, "GET") || equals(method, "HEAD"));
	AUTO_BUFFER page = {0};

	(void)version, (void)body, (void)body_size, (void)state;
	if (found)
		write_page(&page, context);
	else
		buffer_format(&page, "Only GET /metrics is served here.\n");
	struct MHD_Response *response =
		MHD_create_response_from_buffer(page.size, page.data, MHD_RESPMEM_MUST_COPY);
	MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE,
				"text/plain; version=0.0.4; charset=utf-8");
	enum MHD_Result result =
		MHD_queue_response(connection, found ? MHD_HTTP_OK : MHD_HTTP_NOT_FOUND, response);
	MHD_destroy_response(response);
	return result;
}

static int listen_on(const char *address)
{
	const struct addrinfo hints = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
				       .ai_socktype = SOCK_STREAM};
	const char *colon = strrchr(address, ':') ?: address;
	size_t size = (size_t)(colon - address), bracket = *address == '[' && size > 2;
	AUTO_FREE char *host = xstrndup(address + bracket, size - 2 * bracket);
	unsigned long port = strtoul(colon + 1, NULL, 10);
	struct addrinfo *found = NULL;

	if (!port || port > UINT16_MAX || getaddrinfo(host, colon + 1, &hints, &found))
		return fail(-EINVAL, "metricsAddress must be like 127.0.0.1:9464 or [::1]:9464");
	AUTO_CLOSE int fd = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	bool failed = fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) ||
		      bind(fd, found->ai_addr, found->ai_addrlen) || listen(fd, SOMAXCONN);
	int result = failed ? fail_errno("cannot listen on %s", address) : MOVE_FD(fd);
	freeaddrinfo(found);
	return result;
}

int metrics_open(const struct host_config *config, const char *counters_file,
		 const char *state_folder, struct metrics *metrics)
{
	for (enum output output = 0; output < OUTPUT_COUNT; output++) {
		bool has_cursor = output != OUTPUT_METRICS && *output_address(config, output);

		metrics->cursors[output] = has_cursor ? cursor_open(state_folder, output) : -1;
		if (has_cursor && metrics->cursors[output] < 0)
			return metrics->cursors[output];
	}
	metrics->listener = listen_on(config->metrics_address);
	return metrics->listener < 0 ? metrics->listener
				     : counters_map(counters_file, false, &metrics->counters);
}

int metrics_serve(struct metrics *metrics)
{
	struct MHD_Daemon *server = MHD_start_daemon(
		MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, answer, metrics,
		MHD_OPTION_LISTEN_SOCKET, metrics->listener, MHD_OPTION_CONNECTION_LIMIT,
		MAX_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT, CONNECTION_SECONDS, MHD_OPTION_END);

	if (!server)
		return fail(-EIO, "cannot start the web server");
	while (!pause_or_stop(INT32_MAX))
		continue;
	MHD_stop_daemon(server);
	return 0;
}
