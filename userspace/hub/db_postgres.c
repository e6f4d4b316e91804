#include <endian.h>
#include <libpq-fe.h>

#include "base/text.h"
#include "hub/db_driver.h"

#define COPY_PIECE_BYTES (64 << 10)

/* From the server's pg_type, which libpq does not export. */
enum {
	TYPE_BIGINT = 20,
	TYPE_TEXT = 25,
};

/*
 * An acknowledged batch must be on disk, and a frozen hub must not hold up the others. Every
 * query is written for an index, which statistics lagging behind a flood must not overrule.
 */
static const char settings[] =
	"SELECT set_config('synchronous_commit', 'on', false)"
	" WHERE current_setting('synchronous_commit') = 'off';"
	"SET idle_in_transaction_session_timeout = '30s'; SET client_min_messages = error;"
	"SET default_transaction_isolation = 'read committed';"
	"SET enable_seqscan = off; SET enable_bitmapscan = off; SET jit = off;"
	"SET max_parallel_workers_per_gather = 0; SET work_mem = '32MB'";

static int link_failure(PGconn *link, int err)
{
	const char *message = PQerrorMessage(link);

	return fail(err, "PostgreSQL: %.*s", (int)strcspn(message, "\n"), message);
}

static void add_rows(const PGresult *result, cJSON *rows)
{
	for (int at = 0; at < PQntuples(result); at++) {
		cJSON *row = cJSON_CreateObject();

		for (int i = 0; i < PQnfields(result); i++) {
			const char *name = PQfname(result, i), *text = PQgetvalue(result, at, i);

			if (PQgetisnull(result, at, i))
				continue;
			if (PQftype(result, i) == TYPE_TEXT)
				cJSON_AddStringToObject(row, name, text);
			else
				cJSON_AddNumberToObject(row, name, strtod(text, NULL));
		}
		cJSON_AddItemToArray(rows, row);
	}
}

static int finish(PGconn *link, PGresult *result, cJSON *rows)
{
	const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE) ?: "";
	ExecStatusType status = PQresultStatus(result);
	int err = 0;

	if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK) {
		if (rows)
			add_rows(result, rows);
	} else if (PQstatus(link) != CONNECTION_OK || !*state || starts_with(state, "57P") ||
		   equals(state, "25006")) { /* shut down, or a standby since a failover */
		err = link_failure(link, -ECONNRESET);
	} else { /* Class 53 is a lack of resources, 55 and 57 a timeout. */
		err = link_failure(link, *state == '5' && state[1] != '4' ? -EAGAIN : -EINVAL);
	}
	PQclear(result);
	return err;
}

static int script(void *link, const char *sql)
{
	return finish(link, PQexec(link, sql), NULL);
}

static void disconnect(void *link)
{
	PQfinish(link);
}

static int connect_to(const char *uri, void **out)
{
	/* The URI overrides what comes before it. */
	const char *keys[] = {"connect_timeout",
			      "tcp_user_timeout",
			      "keepalives_idle",
			      "application_name",
			      "dbname",
			      "client_encoding",
			      NULL};
	const char *values[] = {"5", "30000", "10", "paddock-hub", uri, "UTF8", NULL};
	PGconn *link = PQconnectdbParams(keys, values, true);
	int err = PQstatus(link) == CONNECTION_OK ? script(link, settings)
						  : link_failure(link, -EAGAIN);

	if (err)
		disconnect(link);
	else
		*out = link;
	return err;
}

static int prepare(void *link, const char *sql, const struct value *values, size_t count,
		   void **statement)
{
	static _Atomic unsigned long serial;
	AUTO_FREE char *name = xformat("s%lu", ++serial);
	AUTO_FREE Oid *types = xcalloc(count, sizeof(*types));

	for (size_t i = 0; i < count; i++)
		types[i] = values[i].text ? TYPE_TEXT : TYPE_BIGINT;
	int err = finish(link, PQprepare(link, name, sql, (int)count, types), NULL);
	if (!err)
		*statement = MOVE(name);
	return err;
}

static int execute(void *link, void *name, const struct value *values, size_t count, cJSON *rows)
{
	AUTO_FREE const char **data = xcalloc(count, sizeof(*data));
	AUTO_FREE uint64_t *numbers = xcalloc(count, sizeof(*numbers));
	AUTO_FREE int *sizes = xcalloc(count, sizeof(*sizes));
	AUTO_FREE int *binary = xcalloc(count, sizeof(*binary));

	for (size_t i = 0; i < count; i++) {
		numbers[i] = htobe64((uint64_t)values[i].number);
		data[i] = values[i].text ?: (const char *)&numbers[i];
		sizes[i] = sizeof(*numbers);
		binary[i] = !values[i].text;
	}
	return finish(link, PQexecPrepared(link, name, (int)count, data, sizes, binary, 0), rows);
}

static void add_field(struct buffer *data, const struct value *value)
{
	uint64_t number = htobe64((uint64_t)value->number);
	size_t size = value->text ? strlen(value->text) : sizeof(number);

	buffer_append(data, &(uint32_t){htobe32((uint32_t)size)}, sizeof(uint32_t));
	buffer_append(data, value->text ?: (const char *)&number, size);
}

/* The binary format of COPY. It is sent in pieces, so that the server works meanwhile. */
static bool send_rows(PGconn *link, size_t width, const struct values *values)
{
	static const char header[19] = "PGCOPY\n\377\r\n"; /* then no flags, and no extension */
	AUTO_BUFFER data = {0};

	buffer_append(&data, header, sizeof(header));
	for (size_t i = 0; i < values->count; i++) {
		if (i % width == 0)
			buffer_append(&data, &(uint16_t){htobe16(width)}, sizeof(uint16_t));
		add_field(&data, &values->items[i]);
		if (data.size >= COPY_PIECE_BYTES &&
		    PQputCopyData(link, data.data, (int)EXCHANGE(data.size, 0)) != 1)
			return false;
	}
	buffer_append(&data, &(int16_t){-1}, sizeof(int16_t));
	return PQputCopyData(link, data.data, (int)data.size) == 1;
}

static int append(void *link, const char *table, size_t width, const struct values *values)
{
	AUTO_FREE char *sql = xformat("COPY %s FROM STDIN (FORMAT binary)", table);
	PGresult *result = PQexec(link, sql);

	if (PQresultStatus(result) != PGRES_COPY_IN)
		return finish(link, result, NULL);
	PQclear(result);
	(void)PQputCopyEnd(link, send_rows(link, width, values) ? NULL : "the hub could not send");
	/* The next statement passes over whatever follows this result. */
	return finish(link, PQgetResult(link), NULL);
}

const struct db_driver postgres_driver = {
	.id = "BIGINT PRIMARY KEY",
	.text = "TEXT COLLATE \"C\" NOT NULL DEFAULT ''",
	.like = "ILIKE",
	.updatable = "WITH (fillfactor = 50)",
	.insert = "INSERT",
	.mark = "$",
	.begin = "BEGIN; SELECT pg_advisory_xact_lock(hashtext('paddock-hub'))",
	.connect = connect_to,
	.disconnect = disconnect,
	.script = script,
	.prepare = prepare,
	.execute = execute,
	.forget = free,
	.append = append,
};
