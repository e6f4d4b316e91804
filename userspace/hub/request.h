/* One HTTP request, as its handler sees it. */
#pragma once

#include <microhttpd.h>
#include <pthread.h>

#include "hub/writer.h"

struct hub {
	const char *database;
	struct writer *writer;
	bool tls;
	_Atomic size_t pending_bytes;
	_Atomic size_t pending_by_host[4096]; /* by a hash of the name */
	pthread_key_t db_key;
};

struct request {
	struct job job; /* first, so that a job leads back to its request */
	struct hub *hub;
	struct MHD_Connection *connection;
	const struct route *route;
	const char *path;
	char *name; /* the user or host that sent it */
	struct buffer body;
	size_t reserved_bytes;
	struct strings arguments;

	unsigned status;
	struct MHD_Response *response;
};

/* This thread's connection. */
struct db *hub_db(struct hub *hub);

/* These give "" for what is absent. An argument is escaped as stored text is. */
const char *request_header(const struct request *request, const char *name);
const char *request_argument(struct request *request, const char *name);
/* Leaves `out` alone if the argument is absent, and fails with -ERANGE if it is no number. */
int request_number(struct request *request, const char *name, int64_t *out);

/* Counts a host's memory until it is released. Fails with -ENOBUFS beyond a limit. */
int request_reserve(struct request *request, size_t bytes);
void request_release(struct request *request);

void reply(struct request *request, unsigned status, const char *type,
	   struct MHD_Response *response);
void reply_json(struct request *request, unsigned status, const cJSON *json);
/* Picks the status by `err`. The sender is told last_error() only if the fault is its own. */
void reply_error(struct request *request, int err);

/* Handlers reply, or fail. */
int serve_asset(struct request *request);
int serve_health(struct request *request);
int serve_login(struct request *request);
int serve_logout(struct request *request);
int serve_logs(struct request *request);
int serve_export(struct request *request);

/* These fill a JSON object instead. */
int page_session(struct request *request, cJSON *page);
int page_overview(struct request *request, cJSON *page);
int page_events(struct request *request, cJSON *page);
int page_event(struct request *request, cJSON *page);
int page_sandboxes(struct request *request, cJSON *page);
int page_sandbox(struct request *request, cJSON *page);
int page_policy(struct request *request, cJSON *page);
int page_hosts(struct request *request, cJSON *page);

/* Each sets `name`, or fails with -EACCES. */
int admit_user(struct request *request);
int admit_host(struct request *request);
