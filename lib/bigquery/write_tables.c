#include "bigquery/write_tables.h"

#include <stdlib.h>

#define MAX_ROUTES 200000

/* The truncates, or the other records, of one shape, source and spelling of a table's name. */
struct route {
	struct write_table *table;
	struct table_need need;
	struct strings key;
};

static struct write_table *add_table(struct write_tables *tables, struct table_name name)
{
	struct write_table *table = NEW(struct write_table);

	map_entry(&tables->by_name, slice_of(name.table))->value = table;
	table->create = tables->create ? &tables->options : NULL;
	known_table_open(&table->known, &tables->access, name);
	return table;
}

void write_tables_open(struct write_tables *tables)
{
	struct error err;

	bigquery_project(tables->template.dataset.project, tables->access.bq->project);
	if (tables->template.pattern)
		return;
	struct known_table *table = &add_table(tables, tables->template.dataset)->known;

	if (tables->create || table->resource)
		return;
	enum tables_status status = known_table_fetch(table, &err);

	if (status != TABLES_DONE) {
		report("%s", err.message);
		exit(exit_status_for(status));
	}
}

static enum routing find_table(struct write_tables *tables, struct slice spelling,
			       struct write_table **table, struct error *err)
{
	struct buf name = {0};
	enum routing routing = ROUTED;

	if (!tables->template.pattern) {
		*table = tables->by_name.entries->value;
	} else if (!table_name_fit(&name, spelling, err)) {
		routing = ROUTE_REFUSED;
	} else if (name.len > TABLE_NAME_MAX_BYTES) {
		error_set(err, "a table's name may have at most %d bytes", TABLE_NAME_MAX_BYTES);
		routing = ROUTE_REFUSED;
	} else if (slice_is(buf_slice(&name), LETTER_TABLE)) {
		error_set(err,
			  "the name " LETTER_TABLE " is for dead letters; use another template");
		routing = ROUTE_REFUSED;
	} else if (!(*table = map_get(&tables->by_name, buf_slice(&name)))) {
		if ((int64_t)tables->by_name.count < tables->max_count) {
			*table = add_table(tables, table_name_beside(&tables->template.dataset,
								     buf_str(&name)));
		} else {
			error_set(err,
				  "%.300s would be one table more than the limit of %lld; use a "
				  "template with fewer values, or raise --max-tables",
				  buf_str(&name), (long long)tables->max_count);
			routing = ROUTE_FAILED;
		}
	}
	buf_free(&name);
	return routing;
}

static struct route *new_route(struct write_table *table, const struct record *rec,
			       const struct shape *shape, struct slice spelling,
			       struct slice source)
{
	struct route *route = NEW(struct route);
	struct table_demand *demand = &route->need.demand;

	route->table = table;
	demand->shape = shape;
	demand->spelling = spelling.len ? slice_dup(spelling) : NULL;
	demand->source = source.len ? slice_dup(source) : demand->spelling;
	demand->is_truncate = bq_is_truncate(rec);
	if (shape_is_change(shape) && !demand->is_truncate)
		route->key = column_key(&shape->table);
	return route;
}

/* The MERGE of a staging table is cheaper as long as its note can say that this never happened. */
static void watch_key(struct route *route, const struct record *rec)
{
	for (size_t i = 0; i < route->key.count; i++)
		if (value_missing(record_member(rec, slice_of(route->key.items[i])))) {
			route->need.demand.has_null_key = true;
			route->need.is_judged = false;
			route->key.count = 0;
		}
}

enum routing write_tables_route(struct write_tables *tables, const struct record *rec,
				struct write_table **table, struct table_need **need,
				struct error *err)
{
	struct slice spelling = SLICE(""), source = SLICE("");

	*need = NULL;
	if (!tables->create)
		return find_table(tables, spelling, table, err);
	if (!record_need_fields(rec, err))
		return ROUTE_REFUSED;
	const struct shape *shape = record_need_shape(rec, err);

	if (!shape)
		return value_count(rec->root) > (rec->pipe ? 1U : 0U) ? ROUTE_FAILED
								      : ROUTE_REFUSED;
	if (tables->template.pattern &&
	    !template_expand(tables->template.pattern, rec, &spelling, err))
		return ROUTE_REFUSED;
	if (value_is(record_pipe(rec, "table"), VALUE_STRING) && record_member(rec, SLICE("_op")))
		source = value_text(record_pipe(rec, "table"), &tables->scratch);
	size_t head[] = {shape->number, spelling.len, bq_is_truncate(rec)};

	tables->key.len = 0;
	buf_add(&tables->key, head, sizeof(head));
	buf_add_slice(&tables->key, spelling);
	buf_add_slice(&tables->key, source);
	struct route *route = map_get(&tables->routes, buf_slice(&tables->key));

	if (!route && tables->routes.count == MAX_ROUTES) {
		error_set(
			err,
			"the limit is %d pairs of a shape and a table; give the records fewer shapes, as with field-edit --cast FIELD=json",
			MAX_ROUTES);
		return ROUTE_FAILED;
	}
	if (!route) {
		enum routing routing = find_table(tables, spelling, table, err);

		if (routing != ROUTED)
			return routing;
		route = new_route(*table, rec, shape, spelling, source);
		map_entry(&tables->routes, buf_slice(&tables->key))->value = route;
	}
	watch_key(route, rec);
	*table = route->table;
	*need = &route->need;
	return ROUTED;
}

static void tell_gone(struct write_table *table, const struct shape *shape)
{
	struct known_table *known = &table->known;
	const struct shape *last = table->last_upsert;
	const struct column *before = last ? &last->table : &known->columns;

	for (size_t i = 0; i < before->fields.count && (last || i < known->first_columns); i++) {
		const char *name = before->fields.items[i].name;
		char *notice = xformat(
			"changes now lack the column %s, which stays, and is null in the rows that they write",
			name);

		if (!table_plan_adds(name) && !column_find(&shape->table, slice_of(name)) &&
		    !known_table_has_told(known, notice)) {
			report("%s: %s", known->name.path, notice);
			known_table_tell(known, notice);
		}
		free(notice);
	}
	table->last_upsert = shape;
}

static bool advise(const struct table_need *need, const struct record *rec, const char *advice,
		   struct error *err)
{
	error_set(err, "%s", advice);
	if (need->demand.spelling)
		widen_aim_advice(err, record_pipe(rec, "table"));
	return false;
}

bool write_table_encode(struct write_table *table, struct table_need *need,
			const struct record *rec, struct buf *out, struct error *err)
{
	if (need && need->refusal)
		return advise(need, rec, need->refusal, err);
	/* Only an upsert is sure to have the whole row. */
	if (need && !need->has_had_upsert &&
	    value_equals(record_member(rec, SLICE("_op")), SLICE("upsert"))) {
		need->has_had_upsert = true;
		tell_gone(table, need->demand.shape);
	}
	if (bq_row_encode(&table->known.encoder, rec, out, err))
		return true;
	if (need && need->caveat) {
		struct error caveat;

		advise(need, rec, need->caveat, &caveat);
		error_set(err, "%.400s; %s", err->message, caveat.message);
	}
	return false;
}
