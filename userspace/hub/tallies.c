#include "hub/tallies.h"

#include "base/text.h"
#include "hub/bounds.h"
#include "hub/otlp.h"

#define TOP_ROWS 8
#define RECENT_TALLIES 32

/* From fine to coarse, each a multiple of the one before. */
static const struct span {
	int64_t length, kept;
} spans[] = {{2 * MINUTE, HOUR}, {HOUR, DAY}, {DAY, 30 * DAY}};

static const struct range {
	const char *name;
	int64_t span, buckets;
} ranges[] = {{"1h", 2 * MINUTE, 30}, {"24h", HOUR, 24}, {"7d", DAY, 7}, {"30d", DAY, 30}};

/*
 * A sandbox can invent targets without end, so only the commonest values of a bucket are written
 * in one commit, and kept in the long run. Kinds and hosts are few, and stay exact.
 */
static const struct {
	const char *name;
	size_t written, kept;
} dimensions[DIMENSIONS] = {
	[BY_KIND] = {"series", SIZE_MAX, INT32_MAX},
	[BY_CREDENTIAL] = {"credentials", 100, 500},
	[BY_RULE] = {"rules", 200, 500},
	[BY_TARGET] = {"targets", 100, 500},
	[BY_USER] = {"users", 2000, 5000},
	[BY_HOST] = {"hosts", SIZE_MAX, INT32_MAX},
};

void tallies_add(struct tallies *tallies, enum dimension dimension, int64_t time, const char *value,
		 int64_t count)
{
	const struct tally fresh = {dimension, time - time % spans[0].length, count, value};

	/* A batch is of one host, and mostly of one user and kind. That leaves less to sort. */
	for (size_t back = 1; back <= RECENT_TALLIES && back <= tallies->count; back++) {
		struct tally *recent = &tallies->items[tallies->count - back];

		if (recent->dimension == dimension && recent->bucket == fresh.bucket &&
		    equals(recent->value, value)) {
			recent->count += count;
			return;
		}
	}
	*PUSH(tallies) = fresh;
}

static int compare_numbers(int64_t a, int64_t b)
{
	return (a > b) - (a < b);
}

static int by_bucket(const struct tally *a, const struct tally *b)
{
	return compare_numbers(a->dimension, b->dimension) ?: compare_numbers(a->bucket, b->bucket);
}

static int by_value(const void *left, const void *right)
{
	const struct tally *a = left, *b = right;

	return by_bucket(a, b) ?: strcmp(a->value, b->value);
}

static int by_count(const void *left, const void *right)
{
	const struct tally *a = left, *b = right;

	return by_bucket(a, b) ?: compare_numbers(b->count, a->count);
}

/* Rounds times down to `span`, and adds up what is then alike. */
static void merge(struct tallies *tallies, int64_t span)
{
	size_t kept = 0;

	FOR_EACH(tally, tallies)
		tally->bucket -= tally->bucket % span;
	qsort(tallies->items, tallies->count, sizeof(struct tally), by_value);
	FOR_EACH(tally, tallies)
		if (kept && by_value(tally, &tallies->items[kept - 1]) == 0)
			tallies->items[kept - 1].count += tally->count;
		else
			tallies->items[kept++] = *tally;
	tallies->count = kept;
}

static void drop_rarest(struct tallies *tallies)
{
	size_t kept = 0, rank = 0;

	qsort(tallies->items, tallies->count, sizeof(struct tally), by_count);
	FOR_EACH(tally, tallies) {
		rank = kept && by_bucket(tally, &tallies->items[kept - 1]) == 0 ? rank + 1 : 0;
		if (rank < dimensions[tally->dimension].written)
			tallies->items[kept++] = *tally;
	}
	tallies->count = kept;
}

/* Long values that begin alike become one. */
static void shorten(struct tallies *tallies, struct strings *owner)
{
	FOR_EACH(tally, tallies)
		if (strlen(tally->value) > MAX_KEY_BYTES + strlen("…"))
			tally->value = *PUSH(owner) =
				xformat("%.*s…", (int)text_fitting(tally->value, MAX_KEY_BYTES),
					tally->value);
}

static int store_span(struct db *db, const struct tallies *tallies, const struct span *span)
{
	AUTO_VALUES rows = {0};
	int64_t oldest = now() - span->kept;

	FOR_EACH(tally, tallies)
		if (tally->bucket >= oldest)
			values_add(&rows, VALUES(NUMBER(span->length), NUMBER(tally->dimension),
						 NUMBER(tally->bucket), TEXT(tally->value),
						 NUMBER(tally->count)));
	return db_insert(db, "tallies (span, dimension, bucket, value, count)", 5, &rows,
			 "ON CONFLICT (span, dimension, bucket, value)"
			 " DO UPDATE SET count = tallies.count + excluded.count");
}

int tallies_store(struct db *db, struct tallies *tallies)
{
	AUTO_STRINGS shortened = {0};
	int err = 0;

	shorten(tallies, &shortened);
	for (size_t i = 0; !err && tallies->count && i < COUNT_OF(spans); i++) {
		merge(tallies, spans[i].length);
		drop_rarest(tallies);
		err = store_span(db, tallies, &spans[i]);
	}
	tallies->count = 0;
	return err;
}

static int change(struct db *db, const char *sql, const struct value *values, size_t count)
{
	return db_end(db, db_begin(db) ?: db_run(db, sql, values, count));
}

static int prune(struct db *db, int64_t span, enum dimension dimension, int64_t cutoff)
{
	AUTO_JSON *buckets = cJSON_CreateArray();
	const cJSON *row;
	size_t kept = dimensions[dimension].kept;
	int err =
		db_rows(db, buckets,
			"SELECT bucket FROM tallies WHERE span = ? AND dimension = ?"
			" GROUP BY bucket HAVING bucket < ? OR count(*) > ?",
			VALUES(NUMBER(span), NUMBER(dimension), NUMBER(cutoff), NUMBER(2 * kept)));

	cJSON_ArrayForEach(row, buckets) {
		int64_t bucket = (int64_t)json_number(row, "bucket");

		err = err
			      ?: change(db,
					"DELETE FROM tallies WHERE span = ? AND dimension = ? AND bucket = ?"
					" AND value NOT IN (SELECT value FROM tallies"
					" WHERE span = ? AND dimension = ? AND bucket = ?"
					" ORDER BY count DESC LIMIT ?)",
					VALUES(NUMBER(span), NUMBER(dimension), NUMBER(bucket),
					       NUMBER(span), NUMBER(dimension), NUMBER(bucket),
					       NUMBER(bucket < cutoff ? 0 : kept)));
	}
	return err;
}

int tallies_prune(struct db *db, int64_t cutoff)
{
	int err = 0;

	for (const struct span *span = spans; span < spans + COUNT_OF(spans); span++) {
		int64_t unseen = now() - span->kept, expired = cutoff - span->length;

		for (int dimension = 0; !err && dimension < DIMENSIONS; dimension++)
			err = prune(db, span->length, dimension,
				    unseen > expired ? unseen : expired);
	}
	return err;
}

static int read_range(struct db *db, const struct range *range, cJSON *page)
{
	int64_t until = (now() / range->span + 1) * range->span;
	int64_t since = until - range->buckets * range->span;

	cJSON_AddNumberToObject(page, "since", (double)since);
	cJSON_AddNumberToObject(page, "until", (double)until);
	cJSON_AddNumberToObject(page, "span", (double)range->span);
	int err =
		db_rows(db, cJSON_AddArrayToObject(page, dimensions[BY_KIND].name),
			"SELECT bucket, value, count FROM tallies"
			" WHERE span = ? AND dimension = ? AND bucket >= ? AND bucket < ?",
			VALUES(NUMBER(range->span), NUMBER(BY_KIND), NUMBER(since), NUMBER(until)));

	for (int dimension = BY_KIND + 1; !err && dimension < DIMENSIONS; dimension++)
		err = db_rows(
			db, cJSON_AddArrayToObject(page, dimensions[dimension].name),
			"SELECT value, sum(count) AS count, sum(sum(count)) OVER () AS itemised"
			" FROM tallies"
			" WHERE span = ? AND dimension = ? AND bucket >= ? AND bucket < ?"
			" GROUP BY value ORDER BY 2 DESC, 1 LIMIT ?",
			VALUES(NUMBER(range->span), NUMBER(dimension), NUMBER(since), NUMBER(until),
			       NUMBER(TOP_ROWS)));
	return err;
}

int tallies_overview(struct db *db, const char *range, cJSON *page)
{
	for (size_t i = 0; i < COUNT_OF(ranges); i++)
		if (equals(ranges[i].name, range))
			return read_range(db, &ranges[i], page);
	return fail(-ERANGE, "range must be 1h, 24h, 7d or 30d");
}
