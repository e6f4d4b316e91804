/* POST /v1/logs. The connection sleeps until its batch is on disk. */
#include "base/text.h"
#include "hub/request.h"

static void wake(struct job *job)
{
	MHD_resume_connection(((struct request *)job)->connection);
}

static int acknowledge(struct request *request)
{
	const struct batch *batch = request->job.delivery.batch;
	AUTO_JSON *answer = cJSON_CreateObject();

	if (request->job.outcome)
		return fail(-ENOBUFS, "the hub cannot store events now");
	if (batch->rejected) {
		cJSON *partial = cJSON_AddObjectToObject(answer, "partialSuccess");
		AUTO_FREE char *count = xformat("%zu", batch->rejected);

		cJSON_AddStringToObject(partial, "rejectedLogRecords", count);
		json_add_text(partial, "errorMessage", batch->first_rejection);
	}
	reply_json(request, MHD_HTTP_OK, answer);
	return 0;
}

int serve_logs(struct request *request)
{
	const char *encoding = request_header(request, MHD_HTTP_HEADER_CONTENT_ENCODING);
	struct delivery *delivery = &request->job.delivery;
	bool gzip = strcasecmp(encoding, "gzip") == 0;

	if (delivery->batch)
		return acknowledge(request);
	if (!gzip && *encoding && !equals(encoding, "identity"))
		return fail(-EMEDIUMTYPE, "the content encoding must be gzip or none");
	int err = otlp_parse(request->body.data, request->body.size, gzip, &delivery->batch)
			  ?: request_reserve(request, delivery->batch->bytes);
	buffer_clear(&request->body);
	if (err)
		return err == -EPROTO ? fail(err, "%s; upgrade paddock-hub", last_error()) : err;

	delivery->host = request->name;
	request->job.done = wake;
	MHD_suspend_connection(request->connection);
	writer_submit(request->hub->writer, &request->job);
	return 0;
}
