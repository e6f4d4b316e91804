/* Who may ask for what. Everything is checked before a byte of the body is read. */
#include "hub/routes.h"

#include <arpa/inet.h>

#include "base/text.h"
#include "hub/bounds.h"

struct route {
	const char *path;
	int (*admit)(struct request *request); /* NULL for anyone */
	size_t body_limit;                     /* makes it a POST */
	int (*serve)(struct request *request);
	int (*page)(struct request *request, cJSON *page);
};

static const struct route routes[] = {
	{"/v1/logs", admit_host, MAX_BODY_BYTES, .serve = serve_logs},
	{"/api/login", NULL, MAX_LOGIN_BYTES, .serve = serve_login},
	{"/api/logout", admit_user, MAX_LOGIN_BYTES, .serve = serve_logout},
	{"/api/session", admit_user, .page = page_session},
	{"/api/overview", admit_user, .page = page_overview},
	{"/api/events", admit_user, .page = page_events},
	{"/api/event", admit_user, .page = page_event},
	{"/api/export", admit_user, .serve = serve_export},
	{"/api/sandboxes", admit_user, .page = page_sandboxes},
	{"/api/sandbox", admit_user, .page = page_sandbox},
	{"/api/policy", admit_user, .page = page_policy},
	{"/api/hosts", admit_user, .page = page_hosts},
	{"/health", NULL, .serve = serve_health},
	{NULL, NULL, .serve = serve_asset},
};

/* Without TLS, a site could point its own name at loopback and then talk to the hub. */
static int check_host_header(const struct request *request)
{
	const char *header = request_header(request, MHD_HTTP_HEADER_HOST);
	AUTO_FREE char *name = xstrndup(header, strcspn(header, ":"));
	struct in_addr address;

	if (request->hub->tls || equals(name, "localhost") || starts_with(header, "[::1]") ||
	    (inet_pton(AF_INET, name, &address) && ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET))
		return 0;
	return fail(-EADDRNOTAVAIL, "without TLS the hub answers only as localhost");
}

/* A form on another site cannot send JSON. */
static int check_body(struct request *request)
{
	const char *type = request_header(request, MHD_HTTP_HEADER_CONTENT_TYPE);
	size_t size = strtoull(request_header(request, MHD_HTTP_HEADER_CONTENT_LENGTH), NULL, 10);
	size_t limit = request->route->body_limit;

	if (*request_header(request, MHD_HTTP_HEADER_TRANSFER_ENCODING))
		return fail(-ENODATA, "a body needs a Content-Length");
	if (size > limit)
		return fail(-EFBIG, "larger than the limit of %zu bytes", limit);
	if (limit && !equals(type, "application/json") && !starts_with(type, "application/json;"))
		return fail(-EMEDIUMTYPE, "the content type must be application/json");
	return request->route->admit == admit_host ? request_reserve(request, size) : 0;
}

static int admit(struct request *request, const char *method)
{
	const struct route *route = routes;

	while (route->path && !equals(route->path, request->path))
		route++;
	request->route = route;
	const char *wanted = route->body_limit ? MHD_HTTP_METHOD_POST : MHD_HTTP_METHOD_GET;
	if (!equals(method, wanted))
		return fail(-EOPNOTSUPP, "the method must be %s", wanted);
	return check_host_header(request) ?: (route->admit ? route->admit(request) : 0)
		       ?: check_body(request);
}

static int serve(struct request *request)
{
	if (request->route->serve)
		return request->route->serve(request);

	AUTO_JSON *page = cJSON_CreateObject();
	int err = request->route->page(request, page);
	if (!err)
		reply_json(request, MHD_HTTP_OK, page);
	return err;
}

enum MHD_Result route_request(void *hub, struct MHD_Connection *connection, const char *path,
			      const char *method, const char *version, const char *upload,
			      size_t *upload_size, void **state)
{
	struct request *request = *state;
	int err = 0;

	(void)version;
	if (!request) {
		*state = request = xcalloc(1, sizeof(*request));
		*request = (struct request){.hub = hub, .connection = connection, .path = path};
		err = admit(request, method);
	} else if (*upload_size) {
		buffer_append(&request->body, upload, EXCHANGE(*upload_size, 0));
		return request->body.size <= request->route->body_limit ? MHD_YES : MHD_NO;
	} else {
		err = serve(request);
	}
	if (err)
		reply_error(request, err);
	if (!request->response)
		return MHD_YES;

	enum MHD_Result queued = MHD_queue_response(connection, request->status, request->response);
	MHD_destroy_response(MOVE(request->response));
	return queued;
}

void end_request(void *hub, struct MHD_Connection *connection, void **state,
		 enum MHD_RequestTerminationCode reason)
{
	struct request *request = MOVE(*state);

	(void)hub, (void)connection, (void)reason;
	if (!request)
		return;
	request_release(request);
	batch_free(request->job.delivery.batch);
	buffer_clear(&request->body);
	strings_clear(&request->arguments);
	free(request->name);
	free(request);
}
