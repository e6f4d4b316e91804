#include "hub/otlp.h"

#include <iconv.h>
#include <sodium.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/text.h"
#include "hub/bounds.h"
#include "hub/document.h"

#define GZIP_WINDOW (16 + MAX_WBITS)
#define LATEST_TIME INT64_C(253402300799999) /* the end of the year 9999 */
#define SEVERITY_HIGH 4
#define ACTION_ALLOWED 1

void batch_free(struct batch *batch)
{
	if (!batch)
		return;
	FOR_EACH(record, &batch->records)
		cJSON_Delete(record->notice);
	free(batch->records.items);
	strings_clear(&batch->text);
	free(batch->first_rejection);
	free(batch);
}

static int gunzip(const char *body, size_t size, struct buffer *out)
{
	z_stream stream = {.next_in = (const Bytef *)body, .avail_in = (uInt)size};
	int code = inflateInit2(&stream, GZIP_WINDOW);
	Bytef block[65536];

	while (code == Z_OK && out->size <= MAX_INFLATED_BYTES) {
		stream.next_out = block;
		stream.avail_out = sizeof(block);
		code = inflate(&stream, Z_NO_FLUSH);
		buffer_append(out, block, sizeof(block) - stream.avail_out);
		if (code == Z_STREAM_END && stream.avail_in) /* gzip allows several members */
			code = inflateReset(&stream);
	}
	inflateEnd(&stream);
	if (out->size > MAX_INFLATED_BYTES)
		return fail(-EFBIG, "inflates to more than the limit of %d bytes",
			    MAX_INFLATED_BYTES);
	return code == Z_STREAM_END ? 0 : fail(-EBADMSG, "not valid gzip");
}

/* PostgreSQL would refuse anything but UTF-8, and a line break would forge a line of an export. */
static bool is_one_line_of_utf8(const char *line, size_t size)
{
	unsigned char bits = 0;

	for (size_t i = 0; i < size; i++) {
		if ((unsigned char)line[i] < ' ')
			return false;
		bits |= (unsigned char)line[i];
	}
	if (bits < 0x80)
		return true;

	iconv_t decoder = iconv_open("UTF-16LE", "UTF-8");
	size_t room = 2 * size;
	AUTO_FREE char *decoded = xcalloc(room, 1);
	char *in = (char *)line, *out = decoded;
	if ((intptr_t)decoder == -1)
		abort(); /* Only a lack of memory does this; rejecting would lose the record. */
	(void)iconv(decoder, &in, &size, &out, &room);
	iconv_close(decoder);
	return size == 0;
}

size_t text_fitting(const char *text, size_t limit)
{
	size_t size = strnlen(text, limit);

	while ((text[size] & 0xc0) == 0x80)
		size--;
	return size;
}

const char *batch_text(struct batch *batch, const cJSON *object, const char *key, size_t limit)
{
	const char *bytes = json_text(object, key);

	if (!bytes)
		return "";
	char *text = text_escape(bytes);
	size_t size = text_fitting(text, limit);
	if (text[size])
		free(EXCHANGE(text, xformat("%.*s…", (int)size, text)));
	return *PUSH(&batch->text) = text;
}

static void describe(struct batch *batch, const cJSON *event, struct record *record)
{
	const cJSON *own = member(event, "unmapped"), *rule = member(own, "rule");
	const cJSON *actor = member(event, "actor"), *user = member(actor, "user");

	record->count = bounded_number(event, "count") ?: 1;
	record->operation = batch_text(batch, own, "operation", MAX_NAME_BYTES);
	record->sandbox = batch_text(batch, own, "sandbox", MAX_NAME_BYTES);
	record->mode = batch_text(batch, own, "mode", MAX_NAME_BYTES);
	record->policy = batch_text(batch, own, "policy_hash", MAX_NAME_BYTES);
	record->user =
		batch_text(batch, user, json_text(user, "name") ? "name" : "uid", MAX_NAME_BYTES);
	record->program = batch_text(batch, member(actor, "process"), "name", MAX_NAME_BYTES);
	record->rule = batch_text(batch, rule, "text", MAX_KEY_BYTES);
	if (rule) {
		bool allowed = json_number(event, "action_id") == ACTION_ALLOWED;

		record->kind = allowed ? "recorded" : "refused";
		record->credential = json_flag(own, "credential");
		record->target = batch_text(batch, own, "target", MAX_TEXT_BYTES);
	} else {
		bool alarming = json_number(event, "severity_id") >= SEVERITY_HIGH ||
				equals(record->operation, "events-lost") ||
				equals(record->operation, "mcp-servers-changed") ||
				equals(record->operation, "policy-error");

		record->kind = alarming ? "alert" : "notice";
		record->target = batch_text(batch, event, "message", MAX_TEXT_BYTES);
	}
}

static void identify(struct record *record, size_t size)
{
	unsigned char hash[HASH_DIGITS / 2];

	memcpy(record->identity, record->link.hash, sizeof(record->identity));
	if (!record->edited)
		return;
	crypto_generichash(hash, sizeof(hash), (const unsigned char *)record->line, size, NULL, 0);
	sodium_bin2hex(record->identity, sizeof(record->identity), hash, sizeof(hash));
}

/* `values` counts what the batch's notices hold on to. */
static int add_record(struct batch *batch, const cJSON *body, size_t *values)
{
	struct record record = {.line = cJSON_GetStringValue(body)};
	AUTO_DOCUMENT document = {0};

	if (!record.line)
		return fail(-EBADMSG, "the body is not a string");
	size_t size = strlen(record.line), with_this = *values;
	int err = chain_check(record.line, size, &record.link);
	record.edited = err == -EILSEQ;
	if (err && !record.edited)
		return err;
	if (!is_one_line_of_utf8(record.line, size))
		return fail(-EBADMSG, "the body is not one line of UTF-8");
	err = document_parse(&document, record.line, size, &with_this);
	if (err)
		return err;
	const cJSON *event = document.root;
	record.time = (int64_t)json_number(event, "time");
	if (!record.time || record.time > LATEST_TIME)
		return fail(-EBADMSG, "the event has no valid time");

	identify(&record, size);
	describe(batch, event, &record);
	if (!member(member(event, "unmapped"), "rule")) {
		record.notice = cJSON_Duplicate(event, true);
		if (!record.notice)
			abort();
		*values = with_this;
	}
	record.line = *PUSH(&batch->text) = xstrdup(record.line);
	*PUSH(&batch->records) = record;
	batch->bytes += size;
	return 0;
}

static int add_scope(struct batch *batch, const cJSON *scope, size_t *values)
{
	const cJSON *item;

	cJSON_ArrayForEach(item, member(scope, "logRecords")) {
		if (batch->records.count + batch->rejected == MAX_BATCH_RECORDS)
			return fail(-EFBIG, "more records than the limit of %d", MAX_BATCH_RECORDS);
		int err = add_record(batch, member(member(item, "body"), "stringValue"), values);

		if (err && err != -EBADMSG)
			return err;
		if (err && !batch->rejected++)
			batch->first_rejection = xstrdup(last_error());
	}
	return 0;
}

int otlp_parse(const char *body, size_t size, bool gzip, struct batch **out)
{
	AUTO(batch) *batch = xcalloc(1, sizeof(*batch));
	AUTO_BUFFER inflated = {0};
	AUTO_DOCUMENT request = {0};
	const cJSON *resource, *scope;
	size_t outer = 0, inner = 0;
	int err = gzip ? gunzip(body, size, &inflated) : 0;

	err = err
		      ?: document_parse(&request, gzip ? inflated.data : body,
					gzip ? inflated.size : size, &outer);
	cJSON_ArrayForEach(resource, member(request.root, "resourceLogs"))
		cJSON_ArrayForEach(scope, member(resource, "scopeLogs"))
			err = err ?: add_scope(batch, scope, &inner);
	batch->bytes += inner * sizeof(cJSON) + batch->records.count * sizeof(struct record);
	if (!err)
		*out = MOVE(batch);
	return err;
}
