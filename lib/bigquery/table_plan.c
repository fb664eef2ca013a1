#include "bigquery/table_plan.h"

#include <stdlib.h>

#include "bigquery/tables.h"
#include "sql/columns.h"

#define ARRIVAL "_arrived_at"
#define INGESTION "_PARTITIONTIME"

/* What a staging table has beside the fields of its changes. */
static const struct {
	const char *name;
	enum column_type type;
} staging_columns[] = {
	{ARRIVAL, COLUMN_TIMESTAMP},
	{"_source_ts", COLUMN_TIMESTAMP},
	{"_snapshot", COLUMN_STRING},
};

struct table_plan table_plan_begin(const json_t *live, const struct column *live_columns,
				   const struct bq_row_options *rows)
{
	struct table_plan plan = {
		.rows = rows,
		.live = live,
		.columns = column_plan_begin(live_columns),
		.note = live ? table_note(live) : json_object(),
		.has_kind = live,
		.is_staging = !rows->cdc && column_named(live_columns, SLICE("_op")),
	};
	const json_t *primary =
		json_object_get(json_object_get(live, "tableConstraints"), "primaryKey");

	if (rows->cdc && live)
		plan.key = json_deep_copy(json_object_get(primary, "columns"));
	else
		plan.key = json_deep_copy(json_object_get(plan.note, "key"));
	if (rows->cdc && live && !plan.key)
		plan.key = json_array();
	return plan;
}

void table_plan_free(struct table_plan *plan)
{
	column_free(&plan->columns.columns);
	json_decref(plan->note);
	json_decref(plan->key);
}

static bool check_origin(const json_t *note, const char *member, const char *text,
			 struct error *err)
{
	const char *known = document_text(note, member);

	return !known || !text || strcmp(known, text) == 0 ||
	       fail(err,
		    "it is the table of %.300s, and %.300s would share it; give one of them another "
		    "name with field-edit, or another template",
		    known, text);
}

static bool check_kind(const struct table_plan *plan, const struct table_demand *demand,
		       struct error *err)
{
	bool is_change = shape_is_change(demand->shape);
	bool has_source_ts = plan->note || column_named(plan->columns.live, SLICE("_source_ts"));

	if (demand->is_truncate && !bq_truncate_check(plan->rows->cdc, has_source_ts, err))
		return false;
	if (plan->rows->cdc)
		return is_change || fail(err, "the record has no _op; cdc-unwrap sets it");
	if (!plan->has_kind || plan->is_staging == is_change)
		return true;
	if (is_change)
		return fail(err, "this is a change, and the table has no column _op; use --cdc, "
				 "or another table");
	return fail(err, "this is a staging table, and the record has no _op; cdc-unwrap sets it");
}

static json_t *key_of(const struct column *table)
{
	struct strings names = column_key(table);
	json_t *key = json_array();

	for (size_t i = 0; i < names.count; i++)
		json_array_append_new(key, json_string(names.items[i]));
	free((void *)names.items);
	return key;
}

static void put_key(struct buf *out, const json_t *key)
{
	for (size_t i = 0; i < json_array_size(key); i++)
		buf_printf(out, "%s%s", i ? "," : "", json_string_value(json_array_get(key, i)));
	if (!json_array_size(key))
		buf_add_str(out, "none");
}

/* cdc-unwrap is of no help to dead letters, or to changes from objects that keep no key. */
static void advise_key(struct buf *out, const json_t *key)
{
	struct strings names = {0};

	for (size_t i = 0; i < json_array_size(key); i++)
		if (json_is_string(json_array_get(key, i)))
			LIST_PUSH(&names, json_string_value(json_array_get(key, i)));
	if (!names.count)
		LIST_PUSH(&names, "COLUMN");
	buf_add_str(out, "give cdc-unwrap --key, or for stored changes put ");
	widen_put_key(out, &names);
	buf_add_str(out, " before the sink");
	free((void *)names.items);
}

static void describe_other_key(struct buf *out, const json_t *old, const json_t *new)
{
	buf_add_str(out, "the key is ");
	put_key(out, old);
	buf_add_str(out, " in the table and ");
	put_key(out, new);
	buf_add_str(out, " in the record; ");
	if (json_array_size(new)) {
		buf_add_str(out, "if a column was renamed, name it back with field-edit --rename");
	} else {
		buf_add_str(out, "if the source still has that key, ");
		advise_key(out, old);
	}
	buf_add_str(out, "; else drop the table and its mirror, and take a new snapshot");
}

/* Rows that go by two keys cannot be merged: a delete would hit the wrong ones, or none. */
static bool check_key(const struct table_plan *plan, const json_t *key, struct error *err)
{
	bool same = json_array_size(key) == json_array_size(plan->key);
	bool lacks_primary_key = plan->rows->cdc && !json_array_size(key);
	struct buf text = {0};

	for (size_t i = 0; i < json_array_size(key); i++)
		same &= document_lists(plan->key, json_array_get(key, i));
	if (!lacks_primary_key && (same || !plan->key))
		return true;
	if (lacks_primary_key) {
		buf_add_str(&text, "the change has no key, which native CDC needs; ");
		advise_key(&text, plan->key);
		buf_add_str(&text, "; else leave out --cdc to keep a log of changes");
	} else {
		describe_other_key(&text, plan->key, key);
	}
	error_set(err, "%s", buf_str(&text));
	buf_free(&text);
	return false;
}

bool table_plan_adds(const char *name)
{
	for (size_t i = 0; i < COUNT(staging_columns); i++)
		if (strcmp(name, staging_columns[i].name) == 0)
			return true;
	return strcmp(name, "_pipe") == 0;
}

static bool check_own_names(const struct column *table, struct error *err)
{
	for (size_t i = 0; i < COUNT(staging_columns); i++) {
		const struct column *own = column_find(table, slice_of(staging_columns[i].name));

		if (own)
			return fail(err,
				    "a staging table needs the name %s for itself; put field-edit "
				    "--rename %s=source%s before the sink",
				    own->name, own->name, own->name);
	}
	return true;
}

static enum widening add_columns(struct table_plan *plan, const struct table_demand *demand,
				 bool is_staging, struct error *err)
{
	struct column wanted = column_copy(&demand->shape->table);

	if (plan->rows->cdc) {
		shape_drop_named(&wanted, "_op");
		shape_drop_named(&wanted, "_seq");
		shape_drop_named(&wanted, "_unchanged");
	}
	for (size_t i = 0; is_staging && plan->note && i < COUNT(staging_columns); i++)
		column_add(&wanted, staging_columns[i].name, column_of(staging_columns[i].type));
	if (plan->rows->keep_pipe && !column_named(plan->columns.live, SLICE("_pipe")))
		column_add(&wanted, "_pipe", column_of(COLUMN_JSON));
	enum widening widening = column_plan_add(&plan->columns, &wanted, err);

	column_free(&wanted);
	if (widening == WIDEN_CONFLICT || plan->columns.columns.fields.count)
		return widening;
	error_set(err, "the record has no value whose type a new table could take");
	return WIDEN_CONFLICT;
}

/* Returns whether the note has changed. */
static bool note_demand(struct table_plan *plan, const struct table_demand *demand)
{
	json_t *news = json_pack("{ss*}", "source", demand->source);
	size_t before = json_object_size(plan->note);

	if (demand->spelling && strcmp(demand->spelling, demand->source) != 0)
		json_object_set_new(news, "name", json_string(demand->spelling));
	if (plan->is_staging && plan->key) {
		json_object_set(news, "key", plan->key);
		json_object_set(news, "required", plan->key);
	}
	json_object_update_missing(plan->note, news);
	json_decref(news);
	if (!demand->has_null_key || !json_array_size(json_object_get(plan->note, "required")))
		return json_object_size(plan->note) > before;
	json_object_set_new(plan->note, "required", json_array());
	return true;
}

enum widening table_plan_add(struct table_plan *plan, const struct table_demand *demand,
			     struct error *err)
{
	const struct column *table = &demand->shape->table;
	bool is_change = shape_is_change(demand->shape), is_staging = is_change && !plan->rows->cdc;
	json_t *key = is_change && !demand->is_truncate ? key_of(table) : NULL;
	enum widening widening = WIDEN_CONFLICT;

	if (check_origin(plan->note, "source", demand->source, err) &&
	    check_origin(plan->note, "name", demand->spelling, err) &&
	    check_kind(plan, demand, err) && (!key || check_key(plan, key, err)) &&
	    (!is_staging || !plan->note || check_own_names(table, err)))
		widening = add_columns(plan, demand, is_staging, err);
	if (widening != WIDEN_CONFLICT) {
		plan->has_kind = true;
		plan->is_staging = is_staging;
		if (!plan->key)
			plan->key = json_incref(key);
		if (plan->note && note_demand(plan, demand))
			widening = WIDEN_POSSIBLE;
	}
	json_decref(key);
	return widening;
}

static void choose_partition(struct table_layout *layout, const struct column *table,
			     const struct create_options *options, struct buf *news)
{
	static const char *const units[] = {"HOUR", "DAY", "MONTH", "YEAR"};

	for (size_t i = 0; i < options->partition_by.count && !layout->unit; i++) {
		const char *name = options->partition_by.items[i];
		const struct column *column = column_find(table, slice_of(name));
		enum column_type type = column ? column->type : COLUMN_NULL;

		if (type == COLUMN_TIMESTAMP || type == COLUMN_DATETIME || type == COLUMN_DATE)
			layout->partition = column->name;
		else if (strcmp(name, INGESTION) != 0)
			continue;
		layout->unit = type == COLUMN_DATE && options->granularity == GRANULARITY_HOUR
				       ? "DAY"
				       : units[options->granularity];
	}
	if (options->partition_by.count && !layout->unit)
		buf_add_str(news, ", without partitions, since --partition-by names no TIMESTAMP, "
				  "DATETIME or DATE of its own");
}

static void use_key(struct table_layout *layout, const struct table_plan *plan)
{
	for (size_t i = 0; i < json_array_size(plan->key); i++) {
		const char *name = json_string_value(json_array_get(plan->key, i));
		const struct column *column = column_named(&plan->columns.columns, slice_of(name));

		LIST_PUSH(&layout->primary_key, name);
		if (layout->cluster.count == i && i < CLUSTER_MAX_COLUMNS && column &&
		    column_clusters(column))
			LIST_PUSH(&layout->cluster, name);
	}
}

static void lay_out(json_t *table, const struct table_plan *plan,
		    const struct create_options *options, struct buf *news)
{
	long long seconds = options->max_staleness_ms / 1000;
	struct table_layout layout = {0};

	buf_add_str(news, "made the table");
	if (plan->is_staging) {
		layout = (struct table_layout){.partition = ARRIVAL, .unit = "DAY"};
		LIST_PUSH(&layout.cluster, ARRIVAL);
	} else {
		choose_partition(&layout, &plan->columns.columns, options, news);
	}
	if (plan->is_staging && plan->key && !json_array_size(plan->key))
		buf_add_str(news, "; its source has no key, so it can only be a log of changes");
	if (plan->rows->cdc) {
		use_key(&layout, plan);
		json_object_set_new(table, "maxStaleness",
				    json_sprintf("0-0 0 %lld:%lld:%lld", seconds / 3600,
						 seconds / 60 % 60, seconds % 60));
	}
	table_layout_write(table, &layout);
	table_layout_free(&layout);
}

json_t *table_plan_finish(struct table_plan *plan, const struct create_options *options,
			  struct buf *news)
{
	struct buf added = {0};
	json_t *fields = column_plan_finish(&plan->columns, table_fields(plan->live), &added);
	json_t *table = json_pack("{s{so}}", "schema", "fields", fields), *field;
	size_t i;

	json_array_foreach(fields, i, field)
		if (plan->is_staging && plan->note && document_text_is(field, "name", ARRIVAL))
			json_object_set_new(field, "defaultValueExpression",
					    json_string("CURRENT_TIMESTAMP()"));
	if (plan->note)
		table_set_note(table, plan->note);
	if (!plan->live)
		lay_out(table, plan, options, news);
	else if (added.len)
		buf_printf(news, "added the column%s %s", strchr(buf_str(&added), ',') ? "s" : "",
			   buf_str(&added));
	buf_free(&added);
	return table;
}
