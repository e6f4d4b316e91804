/* OTLP/HTTP, in its JSON encoding. */
#include <arpa/inet.h>
#include <ctype.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/file.h"
#include "base/text.h"
#include "export/formats.h"
#include "export/remote.h"

#define MAX_TOKEN_SIZE 8192
#define MAX_REPLY_SIZE (64 << 10)
#define GZIP_WINDOW_BITS (MAX_WBITS + 16)
#define LONGEST_RETRY_AFTER_SECONDS 3600
/* A receiver that finds more requests than this bad in a row cannot read any. */
#define MAX_BAD_REQUESTS 2

enum status {
	STATUS_FIRST_REFUSAL = 300,
	STATUS_BAD_REQUEST = 400,
	STATUS_TOO_LARGE = 413,
	STATUS_TOO_MANY_REQUESTS = 429,
	STATUS_BAD_GATEWAY = 502,
	STATUS_UNAVAILABLE = 503,
	STATUS_GATEWAY_TIMEOUT = 504,
};

struct otlp {
	struct sink sink;
	struct remote remote;
	struct buffer reply;
	size_t most; /* records in a request, which falls if the receiver finds one too large */
	unsigned bad_requests;
};

static size_t keep_reply(char *bytes, size_t one, size_t size, void *context)
{
	struct buffer *reply = context;

	(void)one;
	if (reply->size < MAX_REPLY_SIZE)
		buffer_append(reply, bytes, size);
	return size;
}

static int compress_body(const struct buffer *plain, struct buffer *packed)
{
	z_stream stream = {.next_in = (Bytef *)plain->data, .avail_in = (uInt)plain->size};

	if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, MAX_MEM_LEVEL - 1,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		return fail(-ENOMEM, "cannot start zlib");
	packed->capacity = stream.avail_out = (uInt)deflateBound(&stream, plain->size);
	packed->data = xrealloc(NULL, packed->capacity, 1);
	stream.next_out = (Bytef *)packed->data;
	int result = deflate(&stream, Z_FINISH);
	packed->size = stream.total_out;
	deflateEnd(&stream);
	return result == Z_STREAM_END ? 0 : fail(-EIO, "cannot compress a request");
}

static int post(struct otlp *otlp, const struct record *records, size_t count, long *status)
{
	CURL *curl = otlp->remote.curl;
	AUTO_BUFFER plain = {0};
	AUTO_BUFFER packed = {0};

	format_otlp(&plain, records, count);
	int err = compress_body(&plain, &packed);
	if (err)
		return err;
	buffer_clear(&otlp->reply);
	curl_easy_setopt(curl, CURLOPT_POSTFIELDS, packed.data);
	curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE, (long)packed.size);
	CURLcode code = curl_easy_perform(curl);
	curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, status);
	/* A refusal stands even if the receiver hung up on the rest of the request. */
	return code && *status < STATUS_FIRST_REFUSAL ? remote_fail(&otlp->remote, code) : 0;
}

static void read_partial_success(const cJSON *reply, struct delivery *delivery)
{
	const cJSON *partial = cJSON_GetObjectItemCaseSensitive(reply, "partialSuccess");
	const char *digits = json_text(partial, "rejectedLogRecords");
	const char *message = json_text(partial, "errorMessage") ?: "";
	uint64_t rejected =
		digits ? strtoull(digits, NULL, 10) : json_number(partial, "rejectedLogRecords");

	delivery->rejected = rejected < delivery->done ? rejected : delivery->done;
	set_error("%.300s", *message ? message : "the receiver gave no reason");
	if (!rejected && *message)
		say("otlp: the receiver warns: %s", last_error());
}

static int read_answer(struct otlp *otlp, long status, size_t count, struct delivery *delivery)
{
	AUTO_JSON *reply = cJSON_Parse(otlp->reply.data);
	const char *message = json_text(reply, "message");
	curl_off_t seconds = 0;

	if (status / 100 == 2) {
		otlp->bad_requests = 0;
		delivery->done = count;
		read_partial_success(reply, delivery);
		return 0;
	}
	set_error("the receiver answered %ld%s%.300s", status, message ? ": " : "", message ?: "");
	switch (status) {
	case STATUS_BAD_REQUEST:
	case STATUS_TOO_LARGE:
		if (++otlp->bad_requests > MAX_BAD_REQUESTS)
			break;
		delivery->rejected = delivery->done = count;
		return 0;
	case STATUS_TOO_MANY_REQUESTS:
	case STATUS_BAD_GATEWAY:
	case STATUS_UNAVAILABLE:
	case STATUS_GATEWAY_TIMEOUT:
		curl_easy_getinfo(otlp->remote.curl, CURLINFO_RETRY_AFTER, &seconds);
		seconds = seconds < LONGEST_RETRY_AFTER_SECONDS ? seconds
								: LONGEST_RETRY_AFTER_SECONDS;
		delivery->pause = seconds > 0 ? (uint64_t)seconds * 1000 : 0;
		return -EAGAIN;
	default:
		break;
	}
	/* OTLP forbids a retry. But the records are not at fault, so none is given up. */
	delivery->halts = true;
	return -EPERM;
}

/* Half of a request that was too large is a new request, and no retry. */
static int send_records(struct sink *sink, const struct record *records, size_t count,
			struct delivery *delivery)
{
	struct otlp *otlp = (struct otlp *)sink;

	for (;;) {
		long status = 0;

		count = count < otlp->most ? count : otlp->most;
		int err = post(otlp, records, count, &status);
		if (err || status != STATUS_TOO_LARGE || count == 1) {
			otlp->most += count == otlp->most ? 1 + count / 16 : 0;
			return err ?: read_answer(otlp, status, count, delivery);
		}
		otlp->most = count / 2;
	}
}

static bool is_loopback(const char *host)
{
	struct in_addr address;

	return equals(host, "localhost") || equals(host, "[::1]") ||
	       (inet_pton(AF_INET, host, &address) == 1 &&
		ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET);
}

int otlp_url(const char *endpoint, char **out)
{
	static const char path_of_logs[] = "/v1/logs";
	AUTO_URL *url = curl_url();
	bool is_url = !curl_url_set(url, CURLUPART_URL, endpoint, 0);
	AUTO_FREE char *scheme = url_part(url, CURLUPART_SCHEME);
	AUTO_FREE char *host = url_part(url, CURLUPART_HOST);
	AUTO_FREE char *path = url_part(url, CURLUPART_PATH);

	if (!is_url || !(equals(scheme, "https") || (equals(scheme, "http") && is_loopback(host))))
		return fail(-EINVAL, "otlpEndpoint must be an https:// URL; "
				     "http:// will do for loopback only");
	if (equals(path, "/"))
		curl_url_set(url, CURLUPART_PATH, path_of_logs, 0);
	*out = url_part(url, CURLUPART_URL);
	return 0;
}

static int add_token(const char *path, struct curl_slist **headers)
{
	AUTO_BUFFER token = {0};
	struct stat status;
	int err = file_read(path, MAX_TOKEN_SIZE, &token);

	if (err)
		return err;
	if (stat(path, &status) || status.st_mode & S_IROTH)
		return fail(-EPERM, "every user can read the token\nFix: chmod 600 %s", path);
	size_t size = 0;
	while (isgraph((unsigned char)token.data[size]))
		size++;
	if (!size || size + strspn(token.data + size, " \r\n") != token.size)
		return fail(-EINVAL, "%s must hold the token alone, on one line", path);
	AUTO_FREE char *header = xformat("Authorization: Bearer %.*s", (int)size, token.data);
	*headers = curl_slist_append(*headers, header);
	return 0;
}

int otlp_open(const struct host_config *config, struct sink **out)
{
	static const char *const fixed[] = {"Content-Type: application/json",
					    "Content-Encoding: gzip", "Expect:"};
	AUTO_FREE struct otlp *otlp = xcalloc(1, sizeof(*otlp));
	AUTO_FREE char *url = NULL;
	struct curl_slist *headers = NULL;
	int err = otlp_url(config->otlp_endpoint, &url);

	if (!err && *config->otlp_token_file)
		err = add_token(config->otlp_token_file, &headers);
	err = err ?: remote_open(&otlp->remote, url, config);
	if (err)
		return err;
	for (size_t i = 0; i < COUNT_OF(fixed); i++)
		headers = curl_slist_append(headers, fixed[i]);
	curl_easy_setopt(otlp->remote.curl, CURLOPT_HTTPHEADER, headers);
	curl_easy_setopt(otlp->remote.curl, CURLOPT_USERAGENT, "paddock/" PADDOCK_VERSION);
	curl_easy_setopt(otlp->remote.curl, CURLOPT_WRITEFUNCTION, keep_reply);
	curl_easy_setopt(otlp->remote.curl, CURLOPT_WRITEDATA, &otlp->reply);
	otlp->sink.send = send_records;
	otlp->most = MAX_BATCH_RECORDS;
	*out = &MOVE(otlp)->sink;
	return 0;
}
