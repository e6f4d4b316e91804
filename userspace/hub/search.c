#include "hub/search.h"

#include "base/text.h"
#include "hub/bounds.h"

/* `checked` is spelled so that no index serves it, which leaves the choice of index to us. */
static const struct {
	const char *name, *indexed, *checked;
} filters[FILTERS] = {
	[FILTER_SANDBOX] = {"sandbox", "sandbox = ?", NULL},
	[FILTER_CREDENTIAL] = {"credential", "credential = 1", "credential + 0 = 1"},
	[FILTER_HOST] = {"host", "host = ?", "host || '' = ?"},
	[FILTER_USER] = {"user", "username = ?", "username || '' = ?"},
	[FILTER_KIND] = {"kind", "kind <> 'refused' AND kind = ?", "kind || '' = ?"},
	[FILTER_OPERATION] = {"operation", NULL, "operation = ?"},
	[FILTER_RULE] = {"rule", NULL, "rule = ?"},
	[FILTER_TARGET] = {"target", NULL, "target = ?"},
	[FILTER_TEXT] = {"q", NULL,
			 "target || ' ' || rule || ' ' || program || ' ' || operation || ' ' ||"
			 " username || ' ' || host {like} ? ESCAPE '!'"},
};

struct clause {
	struct buffer sql;
	struct values values;
	struct strings owned;
};

static void clause_clear(struct clause *clause)
{
	buffer_clear(&clause->sql);
	values_clear(&clause->values);
	strings_clear(&clause->owned);
}

const char *filter_name(enum filter filter)
{
	return filters[filter].name;
}

static char *like_pattern(const char *text)
{
	struct buffer pattern = {0};

	buffer_append(&pattern, "%", 1);
	for (; *text; text++) {
		buffer_append(&pattern, "!", strchr("%_!", *text) != NULL);
		buffer_append(&pattern, text, 1);
	}
	buffer_append(&pattern, "%", 1);
	return pattern.data;
}

static void add_filter(struct clause *where, const char *test, enum filter filter, const char *text)
{
	buffer_format(&where->sql, " AND %s", test);
	if (filter == FILTER_TEXT)
		text = *PUSH(&where->owned) = like_pattern(text);
	if (strchr(test, '?'))
		values_add(&where->values, VALUES(TEXT(text)));
}

/* Most events are refusals, so the index of kinds leaves them out. */
static int indexed_filter(const struct search *search)
{
	for (int filter = 0; filters[filter].indexed; filter++)
		if (search->filters[filter] &&
		    !(filter == FILTER_KIND && equals(search->filters[filter], "refused")))
			return filter;
	return FILTERS;
}

static bool needs_reading(const struct search *search)
{
	for (int filter = 0; filter < FILTERS; filter++)
		if (search->filters[filter] && filter != indexed_filter(search))
			return true;
	return false;
}

/* Events between `from` and `to`. Without `checked`, only the index is read. */
static int find(struct db *db, const struct search *search, struct position to, bool checked,
		cJSON *rows)
{
	__attribute__((cleanup(clause_clear))) struct clause query = {0};
	size_t room = search->page_rows - (size_t)cJSON_GetArraySize(rows);
	bool up = search->oldest_first;
	int indexed = indexed_filter(search);

	buffer_format(&query.sql,
		      "SELECT time, id%s%s FROM events"
		      " WHERE (time, id) %c (?, ?) AND (time, id) %c (?, ?)",
		      checked ? ", host, sandbox, username, kind, credential, count, operation,"
				" program, rule, target, policy"
			      : "",
		      checked && search->with_lines ? ", line" : "", up ? '>' : '<',
		      up ? '<' : '>');
	values_add(&query.values, VALUES(NUMBER(search->from.time), NUMBER(search->from.id),
					 NUMBER(to.time), NUMBER(to.id)));
	for (int i = 0; i < FILTERS; i++)
		if (search->filters[i] && (checked || i == indexed))
			add_filter(&query, i == indexed ? filters[i].indexed : filters[i].checked,
				   i, search->filters[i]);
	buffer_format(&query.sql, " ORDER BY %s LIMIT ? OFFSET ?",
		      up ? "time, id" : "time DESC, id DESC");
	values_add(&query.values,
		   VALUES(NUMBER(checked ? room : 1), NUMBER(checked ? 0 : SEARCH_ROWS)));
	return db_rows(db, rows, query.sql.data, query.values.items, query.values.count);
}

static struct position position_of(const cJSON *row)
{
	return (struct position){(int64_t)json_number(row, "time"),
				 (int64_t)json_number(row, "id")};
}

int search_step(struct db *db, struct search *search, cJSON *rows)
{
	AUTO_JSON *bound = cJSON_CreateArray();
	int err = needs_reading(search) ? find(db, search, search->to, false, bound) : 0;
	struct position to = bound->child ? position_of(bound->child) : search->to;

	err = err ?: find(db, search, to, true, rows);
	if (err)
		return err;

	int count = cJSON_GetArraySize(rows);
	bool full = (size_t)count == search->page_rows;
	search->partial = !full && bound->child;
	search->finished = !full && !bound->child;
	if (full)
		search->from = position_of(cJSON_GetArrayItem(rows, count - 1));
	else /* The event at the bound has not been read yet. */
		search->from = (struct position){to.time, to.id + (search->oldest_first ? -1 : 1)};
	return 0;
}
