#include "hub/request.h"

#include <stdatomic.h>
#include <zlib.h>

#include "base/text.h"
#include "hub/bounds.h"

static const char *const standing_headers[][2] = {
	{"Content-Security-Policy",
	 "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
	 " connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
	 " require-trusted-types-for 'script'"},
	{"X-Content-Type-Options", "nosniff"},
	{"Cross-Origin-Resource-Policy", "same-origin"},
	{"Referrer-Policy", "no-referrer"},
	{"Cache-Control", "no-store"},
};

static const struct {
	int err;
	unsigned status;
} faults_of_sender[] = {
	{-EBADMSG, MHD_HTTP_BAD_REQUEST},
	{-ERANGE, MHD_HTTP_BAD_REQUEST},
	{-EACCES, MHD_HTTP_UNAUTHORIZED},
	{-ENOENT, MHD_HTTP_NOT_FOUND},
	{-EOPNOTSUPP, MHD_HTTP_METHOD_NOT_ALLOWED},
	{-ENODATA, MHD_HTTP_LENGTH_REQUIRED},
	{-EFBIG, MHD_HTTP_CONTENT_TOO_LARGE},
	{-EMEDIUMTYPE, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE},
	{-EADDRNOTAVAIL, MHD_HTTP_MISDIRECTED_REQUEST},
	{-EUSERS, MHD_HTTP_TOO_MANY_REQUESTS},
	{-ENOBUFS, MHD_HTTP_SERVICE_UNAVAILABLE},
	{-EPROTO, MHD_HTTP_SERVICE_UNAVAILABLE},
};

struct db *hub_db(struct hub *hub)
{
	struct db *db = pthread_getspecific(hub->db_key);

	if (!db)
		pthread_setspecific(hub->db_key, db = db_new(hub->database));
	return db;
}

const char *request_header(const struct request *request, const char *name)
{
	return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name) ?: "";
}

const char *request_argument(struct request *request, const char *name)
{
	const char *bytes =
		MHD_lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name);

	return *PUSH(&request->arguments) = text_escape(bytes ?: "");
}

int request_number(struct request *request, const char *name, int64_t *out)
{
	const char *text = request_argument(request, name);

	if (text[strspn(text, "0123456789")] || strlen(text) > 16)
		return fail(-ERANGE, "%s must be a whole number", name);
	if (*text)
		*out = strtoll(text, NULL, 10);
	return 0;
}

static _Atomic size_t *pending_of_host(const struct request *request)
{
	uLong hash = crc32_z(0, (const Bytef *)request->name, strlen(request->name));

	return &request->hub->pending_by_host[hash % COUNT_OF(request->hub->pending_by_host)];
}

int request_reserve(struct request *request, size_t bytes)
{
	size_t of_host = atomic_fetch_add(pending_of_host(request), bytes) + bytes;
	size_t of_all = atomic_fetch_add(&request->hub->pending_bytes, bytes) + bytes;

	request->reserved_bytes += bytes;
	if (of_host > MAX_PENDING_BYTES_PER_HOST || of_all > MAX_PENDING_BYTES)
		return fail(-ENOBUFS, "too many events are waiting to be stored");
	return 0;
}

void request_release(struct request *request)
{
	if (!request->reserved_bytes)
		return;
	*pending_of_host(request) -= request->reserved_bytes;
	request->hub->pending_bytes -= EXCHANGE(request->reserved_bytes, 0);
}

void reply(struct request *request, unsigned status, const char *type,
	   struct MHD_Response *response)
{
	if (!response)
		abort();
	request->status = status;
	request->response = response;
	MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
	for (size_t i = 0; i < COUNT_OF(standing_headers); i++)
		MHD_add_response_header(response, standing_headers[i][0], standing_headers[i][1]);
}

void reply_json(struct request *request, unsigned status, const cJSON *json)
{
	char *text = json_print(json);

	reply(request, status, "application/json",
	      MHD_create_response_from_buffer(strlen(text), text, MHD_RESPMEM_MUST_FREE));
}

/* An outage fails every request, and would fill the journal. */
static void report_outage(void)
{
	static _Atomic int64_t reported;

	if (now() - reported < 10 * SECOND)
		return;
	reported = now();
	say("%s", last_error());
}

void reply_error(struct request *request, int err)
{
	AUTO_JSON *body = cJSON_CreateObject();
	unsigned status = 0;

	for (size_t i = 0; i < COUNT_OF(faults_of_sender); i++)
		if (faults_of_sender[i].err == err)
			status = faults_of_sender[i].status;
	if (!status)
		report_outage();
	json_add_text(body, "message", status ? last_error() : "the hub cannot use its database");
	reply_json(request, status ?: MHD_HTTP_SERVICE_UNAVAILABLE, body);
	if (request->status == MHD_HTTP_SERVICE_UNAVAILABLE || err == -EUSERS)
		MHD_add_response_header(request->response, MHD_HTTP_HEADER_RETRY_AFTER,
					err == -EUSERS ? "60" : "2");
	if (err == -EACCES)
		MHD_add_response_header(request->response, MHD_HTTP_HEADER_WWW_AUTHENTICATE,
					"Bearer");
}
