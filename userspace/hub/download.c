/* Every match of a search, as CSV or JSON Lines, streamed a page at a time. */
#include "base/text.h"
#include "hub/bounds.h"
#include "hub/pages.h"

#define DOWNLOAD_ROWS 500

static const char *const columns[] = {"host",    "username", "sandbox", "kind",  "operation",
				      "program", "target",   "rule",    "count", "credential"};

struct download {
	struct hub *hub;
	struct search search;
	struct strings filters;
	struct buffer ready;
	size_t sent;
};

/* A spreadsheet runs a cell that starts like a formula, even in quotes. */
static void add_cell(struct buffer *out, const char *text)
{
	char first = text[strspn(text, " ")];

	buffer_append(out, ",\"'", first && strchr("=+-@", first) ? 3 : 2);
	for (const char *quote; (quote = strchr(text, '"')); text = quote + 1)
		buffer_format(out, "%.*s\"\"", (int)(quote - text), text);
	buffer_format(out, "%s\"", text);
}

static void add_csv_row(struct buffer *out, const cJSON *row)
{
	int64_t time = (int64_t)json_number(row, "time");
	char date[32] = "";
	struct tm parts;

	strftime(date, sizeof(date), "%FT%T", gmtime_r(&(time_t){time / SECOND}, &parts));
	buffer_format(out, "%s.%03dZ", date, (int)(time % SECOND));
	for (size_t i = 0; i < COUNT_OF(columns); i++)
		if (json_text(row, columns[i]))
			add_cell(out, json_text(row, columns[i]));
		else
			buffer_format(out, ",%llu",
				      (unsigned long long)json_number(row, columns[i]));
	buffer_append(out, "\r\n", 2);
}

/* A host's name needs no escaping, and its line is kept byte for byte. */
static void add_json_row(struct buffer *out, const cJSON *row)
{
	buffer_format(out, "{\"host\":\"%s\",\"event\":%s}\n", json_text(row, "host"),
		      json_text(row, "line"));
}

static int refill(struct download *download)
{
	AUTO_JSON *rows = cJSON_CreateArray();
	const cJSON *row;
	int err = search_step(hub_db(download->hub), &download->search, rows);

	download->ready.size = download->sent = 0;
	cJSON_ArrayForEach(row, rows)
		(download->search.with_lines ? add_json_row : add_csv_row)(&download->ready, row);
	return err;
}

static ssize_t read_download(void *context, uint64_t position, char *out, size_t room)
{
	struct download *download = context;

	(void)position;
	if (download->sent == download->ready.size) {
		if (download->search.finished)
			return MHD_CONTENT_READER_END_OF_STREAM;
		if (refill(download))
			return MHD_CONTENT_READER_END_WITH_ERROR;
	}
	size_t left = download->ready.size - download->sent, size = left < room ? left : room;
	if (size)
		memcpy(out, download->ready.data + download->sent, size);
	download->sent += size;
	return (ssize_t)size; /* With none, other connections get a turn before the next step. */
}

static void download_free(void *context)
{
	struct download *download = context;

	strings_clear(&download->filters);
	buffer_clear(&download->ready);
	free(download);
}

int serve_export(struct request *request)
{
	const char *format = request_argument(request, "format");
	bool json = equals(format, "json");
	struct search search = {.page_rows = DOWNLOAD_ROWS, .with_lines = json};
	int err = search_from_url(request, &search);

	if (err || (!json && !equals(format, "csv")))
		return err ?: fail(-ERANGE, "format must be csv or json");

	struct download *download = xcalloc(1, sizeof(*download));
	*download = (struct download){.hub = request->hub, .search = search};
	download->filters = EXCHANGE(request->arguments, (struct strings){0});
	for (size_t i = 0; !json && i < COUNT_OF(columns); i++)
		buffer_format(&download->ready, "%s,%s%s", i ? "" : "time", columns[i],
			      i + 1 < COUNT_OF(columns) ? "" : "\r\n");
	reply(request, MHD_HTTP_OK, json ? "application/jsonl" : "text/csv; charset=utf-8",
	      MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, 65536, read_download, download,
						download_free));
	MHD_add_response_header(request->response, MHD_HTTP_HEADER_CONTENT_DISPOSITION,
				"attachment");
	return 0;
}
