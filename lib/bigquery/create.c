#include "bigquery/create.h"

#include <stdlib.h>

#include "base/clock.h"
#include "sql/columns.h"

#define ALTER_WAIT_MS 30000

static void set_text(char **text, char *to)
{
	free(*text);
	*text = to;
}

static void conclude(struct table_need *need, const struct known_table *table, const char *refusal)
{
	need->is_judged = true;
	need->version = table->version;
	set_text(&need->refusal, refusal ? xformat("%s: %s", table->name.path, refusal) : NULL);
}

/* The statement that widens the first column that needs it, to be freed, or NULL. */
static char *find_narrow(const struct known_table *table, const struct table_need *need,
			 size_t *position, struct buf *caveat)
{
	const struct column *wanted = &need->demand.shape->table;
	char *statement = NULL;

	while (!statement && *position < wanted->fields.count) {
		const struct column *field = &wanted->fields.items[(*position)++];
		const struct column *live = column_named(&table->columns, slice_of(field->name));
		struct column wider = live ? column_copy(live) : column_of(COLUMN_NULL);
		struct error what;

		if (follow_widen(&wider, field, &what)) {
			char *name = xformat("%s_wide", field->name);

			statement = xformat("ALTER TABLE %s ALTER COLUMN %s SET DATA TYPE %s",
					    table->name.quoted, column_quoted(&wider),
					    column_full_type(&wider));
			caveat->len = 0;
			buf_printf(caveat,
				   "%s: column %s, and BigQuery would not widen it; pause the "
				   "table's writers for five hours, or put ",
				   table->name.path, what.message);
			widen_put_move(caveat, field, name);
			buf_add_str(caveat, " before the sink");
			free(name);
		}
		column_free(&wider);
	}
	return statement;
}

/* The next such statement that has not failed before. One that has leaves its caveat. */
static char *next_widening(const struct known_table *table, struct table_need *need)
{
	struct buf caveat = {0};
	size_t position = 0;
	char *statement;

	set_text(&need->caveat, NULL);
	while ((statement = find_narrow(table, need, &position, &caveat)) &&
	       known_table_has_told(table, statement)) {
		set_text(&need->caveat, xstrdup(buf_str(&caveat)));
		free(statement);
	}
	buf_free(&caveat);
	return statement;
}

bool need_judge(struct table_need *need, const struct known_table *table)
{
	if (need_is_settled(need, table) || !table->fetched_at)
		return need_is_settled(need, table);
	struct table_plan plan =
		table_plan_begin(table->resource, &table->columns, &table->access->rows);
	struct error why;
	enum widening widening = table_plan_add(&plan, &need->demand, &why);
	char *statement = widening == WIDEN_NEEDLESS ? next_widening(table, need) : NULL;

	if (widening == WIDEN_CONFLICT && !table->is_remembered)
		conclude(need, table, why.message);
	else if (widening == WIDEN_NEEDLESS && !statement)
		conclude(need, table, NULL);
	table_plan_free(&plan);
	free(statement);
	return need_is_settled(need, table);
}

static enum tables_status fetch(struct known_table *table, struct error *err)
{
	enum tables_status status = known_table_fetch(table, err);

	return status == TABLES_ABSENT ? TABLES_DONE : status;
}

/* Whatever the reply says, the table itself tells whether it has worked. */
static enum tables_status widen(struct known_table *table, const char *statement, struct error *err)
{
	struct bigquery *bq = table->access->bq;
	struct buf url = bigquery_url(bq, bq->project ? bq->project : table->name.project);
	json_t *query = json_pack("{ss sb si}", "query", statement, "useLegacySql", false,
				  "timeoutMs", ALTER_WAIT_MS);
	unsigned version = table->version;
	struct error why = {"it had no effect"};

	buf_add_str(&url, "/queries");
	bool is_outage = !bigquery_call(bq, &url, query, &why) && bq->reply.transient;

	json_decref(query);
	buf_free(&url);
	if (is_outage) {
		error_set(err, "%s: %s", statement, why.message);
		return TABLES_UNAVAILABLE;
	}
	enum tables_status status = fetch(table, err);

	if (status == TABLES_DONE && table->version == version) {
		report("%s failed, so only the values that fit are stored: %s", statement,
		       why.message);
		known_table_tell(table, statement);
	} else if (status == TABLES_DONE) {
		report("ran %s", statement);
	}
	return status;
}

/* The reply holds the table, and a tables.get may not show the change yet. */
static enum tables_status apply(struct table_plan *plan, struct known_table *table,
				const struct create_options *options, struct error *err)
{
	struct bigquery *bq = table->access->bq;
	struct buf news = {0};
	json_t *body = table_plan_finish(plan, options, &news);
	enum tables_status status =
		table->resource ? tables_patch(bq, &table->name, table->resource, body, err)
				: tables_insert(bq, &table->name, body, err);

	if (status == TABLES_ABSENT && table->resource)
		status = TABLES_RACED;
	if (status == TABLES_DONE && news.len)
		report("%s: %s", table->name.path, buf_str(&news));
	if (status == TABLES_DONE && !known_table_take(table, bigquery_reply(bq), err))
		status = TABLES_REFUSED;
	json_decref(body);
	buf_free(&news);
	return status;
}

/* One change, for `first` and for as many of the `others` as go with it. */
static enum tables_status step(struct known_table *table, struct table_need *first,
			       struct table_needs others, const struct create_options *options,
			       struct error *err)
{
	struct table_plan plan =
		table_plan_begin(table->resource, &table->columns, &table->access->rows);
	enum tables_status status;

	if (table_plan_add(&plan, &first->demand, err) == WIDEN_POSSIBLE) {
		for (size_t i = 0; i < others.count; i++)
			if (!need_is_settled(others.items[i], table))
				table_plan_add(&plan, &others.items[i]->demand, err);
		status = apply(&plan, table, options, err);
	} else {
		char *statement = next_widening(table, first);

		status = widen(table, statement, err);
		free(statement);
	}
	table_plan_free(&plan);
	return status;
}

static enum tables_status settle(struct table_need *need, struct table_needs *others,
				 struct known_table *table, const struct create_options *options,
				 struct error *err)
{
	enum tables_status status = TABLES_DONE;
	struct backoff races = backoff_start(http_retry_ms());

	while (status == TABLES_DONE && !need_judge(need, table)) {
		unsigned version = table->version;
		size_t told = json_object_size(table->told);

		status = step(table, need, *others, options, err);
		if (status == TABLES_RACED && backoff_wait(&races)) {
			status = fetch(table, err);
		} else if (status == TABLES_REFUSED && table->access->bq->reply.status == 400) {
			/* Only alone can it be blamed. */
			if (!others->count)
				conclude(need, table, err->message);
			others->count = 0;
			status = TABLES_DONE;
		} else if (status == TABLES_DONE && table->version == version &&
			   json_object_size(table->told) == told) {
			error_set(err, "table %s: BigQuery has ignored a change", table->name.path);
			status = TABLES_REFUSED;
		}
	}
	return status;
}

enum tables_status needs_settle(struct table_needs needs, struct known_table *table,
				const struct create_options *options, struct error *err)
{
	struct table_needs others = needs;
	enum tables_status status = TABLES_DONE;
	unsigned version;

	do {
		version = table->version;
		for (size_t i = 0; status == TABLES_DONE && i < needs.count; i++)
			status = settle(needs.items[i], &others, table, options, err);
	} while (status == TABLES_DONE && version != table->version);
	return status;
}
