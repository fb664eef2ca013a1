#include "lake/rows.h"

#include <stdlib.h>

#include "base/omissions.h"
#include "iceberg/follow.h"
#include "parquet/entries.h"

struct view_name {
	const struct column *declared; /* NULL for records that go by the table's own columns */
	const struct column *passed;   /* or NULL */
};

/* The table as the records of one shape see it. */
struct lake_view {
	struct view_name name;
	char *refusal; /* why they cannot be stored; with a packer, only those that it refuses */
	struct column table, packed;
	struct parquet_packer *packer;
	int number;
	struct lake_placing placing;
};

static void note_names(struct lake_rows *rows, const struct iceberg_spec *specs, size_t count)
{
	for (const struct iceberg_spec *spec = specs; count--; spec++)
		for (size_t i = 0; i < spec->fields.count; i++)
			map_entry(&rows->partition_names, slice_of(spec->fields.items[i].name))
				->value = rows;
}

void lake_rows_begin(struct lake_rows *rows, const struct iceberg_metadata *metadata,
		     struct lake_row_options *options)
{
	*rows = (struct lake_rows){.is_new = !metadata->json,
				   .options = options,
				   .objects.format.blend = &rows->blend};
	rows->live =
		rows->is_new ? column_of(COLUMN_STRUCT) : column_copy(&metadata->schema->table);
	rows->planned = column_copy(&rows->live);
	if (!rows->is_new)
		rows->spec = iceberg_spec_copy(metadata->spec);
	note_names(rows, metadata->specs.items, metadata->specs.count);
}

static bool has_a_type(const struct column *table)
{
	for (size_t i = 0; i < table->fields.count; i++)
		if (!iceberg_is_void(&table->fields.items[i]))
			return true;
	return false;
}

/* The first record that is stored says what a new table is partitioned by. */
static bool plan_table(struct lake_rows *rows, struct error *err)
{
	if (!has_a_type(&rows->planned))
		error_set(err, "no table can be made of nulls alone");
	else if (!iceberg_spec_parse(&rows->spec, rows->options->partition_by, &rows->planned, err))
		error_prefix(err, "no table can be made of this record: --partition-by");
	else
		return true;
	iceberg_spec_free(&rows->spec);
	column_replace(&rows->planned, column_of(COLUMN_STRUCT));
	return false;
}

static bool may_grow(const struct lake_rows *rows, const struct column *wider, struct error *err)
{
	if (column_count(&rows->planned) > SHAPE_MAX_COLUMNS)
		return fail(err, "the table has more than %d columns, and gets no more",
			    SHAPE_MAX_COLUMNS);
	return iceberg_check_names(wider, &rows->partition_names, err);
}

static bool plan(struct lake_rows *rows, const struct column *declared, struct error *err)
{
	bool is_first = rows->is_new && !rows->planned.fields.count;
	struct column wider = column_copy(&rows->planned);
	enum widening widening = iceberg_follow(&wider, declared, err);

	if (widening == WIDEN_CONFLICT ||
	    (widening == WIDEN_POSSIBLE && !may_grow(rows, &wider, err))) {
		column_free(&wider);
		return false;
	}
	column_replace(&rows->planned, wider);
	if (is_first && !plan_table(rows, err))
		return false;
	note_names(rows, &rows->spec, 1);
	iceberg_spec_bind(&rows->spec, &rows->planned);
	return true;
}

static void take_passed(struct column *table, const struct column *passed)
{
	for (size_t i = 0; passed && i < passed->fields.count; i++)
		shape_drop_named(table, passed->fields.items[i].name);
}

/* A mirror's source may widen further than Iceberg can. Its values mostly fit all the same. */
static bool plan_narrower(struct lake_rows *rows, struct lake_view *view,
			  const struct error *conflict)
{
	iceberg_narrow(&view->table, &rows->planned);
	if (!plan(rows, &view->table, &(struct error){0}))
		return false;
	view->refusal = xstrdup(conflict->message);
	return true;
}

static bool plan_view(struct lake_rows *rows, struct lake_view *view, struct error *err)
{
	const struct column *passed = view->name.passed;
	struct lake_row_options *options = rows->options;
	bool is_shape = view->name.declared && view->name.declared != options->schema;
	enum binding_rule rule = options->drop_unknown ? BIND_DROP_UNKNOWN : BIND_TABLE;

	view->table = column_copy(view->name.declared ? view->name.declared : &rows->live);
	take_passed(&view->table, passed);
	if (view->name.declared) {
		for (size_t i = 0; passed && i < view->table.fields.count; i++)
			view->table.fields.items[i].required = false;
		if (!plan(rows, &view->table, err) &&
		    !(passed && is_shape && plan_narrower(rows, view, err)))
			return false;
		column_replace(&view->table, iceberg_view(&rows->planned, &view->table, is_shape));
	}
	if (passed)
		view->packed = column_copy(&view->table);
	for (size_t i = 0; passed && i < passed->fields.count; i++)
		LIST_PUSH(&view->packed.fields, column_copy(&passed->fields.items[i]));
	view->packer = parquet_packer_numbered(passed ? &view->packed : &view->table,
					       is_shape ? BIND_SHAPE : rule, &options->converter);
	view->number = (int)rows->blend.packers.count;
	LIST_PUSH(&rows->blend.packers, view->packer);
	view->placing = lake_placing_of(&rows->spec, parquet_packer_schema(view->packer));
	return true;
}

static struct lake_view *view_for(struct lake_rows *rows, struct view_name name)
{
	if (rows->last_view && rows->last_view->name.declared == name.declared &&
	    rows->last_view->name.passed == name.passed)
		return rows->last_view;
	struct map_entry *slot =
		map_entry(&rows->views, (struct slice){(const char *)&name, sizeof(name)});
	struct error why;

	if (!slot->value) {
		struct lake_view *view = slot->value = NEW(struct lake_view);

		view->name = name;
		if (!plan_view(rows, view, &why))
			view->refusal = xstrdup(why.message);
		rows->weight += 1 + column_count(&view->table);
	}
	return rows->last_view = slot->value;
}

static bool find_declared(const struct lake_rows *rows, const struct record *rec,
			  const struct column **declared, struct error *err)
{
	const struct lake_row_options *options = rows->options;

	if (!(*declared = options->schema) && !options->drop_unknown && record_has_shape(rec)) {
		const struct shape *shape = record_need_shape(rec, err);

		if (!shape)
			return false;
		*declared = &shape->table;
	}
	return *declared || !rows->is_new ||
	       fail(err, "there is no such table; to make it, %sgive --schema",
		    options->drop_unknown ? "" : "put json-decode --typed before the sink, or ");
}

enum row_fate lake_rows_pack(struct lake_rows *rows, const struct record *rec,
			     const struct column *passed, struct buf *row, struct error *err)
{
	struct view_name name = {.passed = passed};

	if (!record_need_fields(rec, err))
		return ROW_REFUSED;
	if (!find_declared(rows, rec, &name.declared, err))
		return ROW_FAILED;
	const struct lake_view *view = view_for(rows, name);

	if (!view->packer) {
		error_set(err, "%s", view->refusal);
		return ROW_REFUSED;
	}
	omissions_begin();
	if (parquet_pack(view->packer, rec->root, rec->pipe, view->number, row, err))
		return ROW_APPENDED;
	omissions_undo();
	if (view->refusal)
		error_set(err, "%s, and %s", err->message, view->refusal);
	return ROW_REFUSED;
}

enum row_fate lake_rows_append(struct lake_rows *rows, struct batch *batch,
			       const struct record *rec, struct error *err)
{
	static struct buf row;

	row.len = 0;
	enum row_fate fate = lake_rows_pack(rows, rec, NULL, &row, err);

	if (fate == ROW_APPENDED &&
	    !lake_objects_add(&rows->objects, batch, &rows->last_view->placing, buf_slice(&row),
			      entries_of(buf_slice(&row)), err))
		return ROW_FAILED;
	return fate;
}

void lake_rows_add_own(const struct lake_rows *rows, struct column *table)
{
	for (size_t i = 0; i < rows->own.fields.count; i++)
		if (!column_named(table, slice_of(rows->own.fields.items[i].name)))
			LIST_PUSH(&table->fields, column_copy(&rows->own.fields.items[i]));
}

bool lake_rows_widen(struct lake_rows *rows, const struct iceberg_metadata *metadata,
		     struct column *table, struct error *err)
{
	bool fits = true;

	for (size_t i = 0; fits && i < rows->views.count; i++) {
		const struct lake_view *view = rows->views.entries[i].value;

		fits = !view->packer ||
		       (iceberg_view_holds(&view->table, table) &&
			iceberg_follow(table, &view->table, err) != WIDEN_CONFLICT);
	}
	lake_rows_add_own(rows, table);
	note_names(rows, metadata->specs.items, metadata->specs.count);
	return (fits && iceberg_check_names(table, &rows->partition_names, err)) ||
	       fail(err, "another writer has changed its schema meanwhile; run again");
}

bool lake_rows_fit(struct lake_rows *rows, const struct iceberg_metadata *metadata,
		   struct error *err)
{
	struct iceberg_schema wider = {metadata->schema->id, column_copy(&metadata->schema->table)};
	int last_id = metadata->last_column_id;
	bool fits = lake_rows_widen(rows, metadata, &wider.table, err);

	iceberg_settle(&wider.table, &last_id);
	fits = fits && iceberg_schema_equal(&wider, metadata->schema);
	column_free(&wider.table);
	return fits;
}

/* The catalog has given the spec and the columns ids of its own. */
static bool adopt_spec(struct lake_rows *rows, const struct iceberg_metadata *metadata)
{
	struct buf ours = {0}, theirs = {0};

	iceberg_spec_describe(&ours, &rows->spec, &rows->planned);
	iceberg_spec_describe(&theirs, metadata->spec, &metadata->schema->table);
	bool is_same = slice_equal(buf_slice(&ours), buf_slice(&theirs)) &&
		       rows->spec.fields.count == metadata->spec->fields.count;

	for (size_t i = 0; is_same && i < rows->spec.fields.count; i++)
		is_same = iceberg_promotes(&rows->spec.fields.items[i].source,
					   &metadata->spec->fields.items[i].source);
	iceberg_spec_free(&rows->spec);
	rows->spec = iceberg_spec_copy(metadata->spec);
	buf_free(&ours);
	buf_free(&theirs);
	return is_same;
}

bool lake_rows_settle(struct lake_rows *rows, const struct iceberg_metadata *metadata,
		      struct error *err)
{
	if (rows->is_new && !adopt_spec(rows, metadata))
		return fail(
			err,
			"another writer has made it meanwhile, with other partitions; run again");
	rows->objects.format = lake_file_format(metadata, &metadata->schema->table);
	rows->objects.format.blend = &rows->blend;
	rows->blend.schema = rows->objects.format.parquet;
	return true;
}

static void free_view(void *memory)
{
	struct lake_view *view = memory;

	parquet_packer_free(view->packer);
	column_free(&view->table);
	column_free(&view->packed);
	free(view->placing.leaves);
	free(view->refusal);
	free(view);
}

void lake_rows_free(struct lake_rows *rows)
{
	map_free(&rows->views, free_view);
	lake_objects_free(&rows->objects);
	map_free(&rows->partition_names, NULL);
	parquet_blend_free(&rows->blend);
	lake_file_format_free(&rows->objects.format);
	iceberg_spec_free(&rows->spec);
	column_free(&rows->planned);
	column_free(&rows->live);
	column_free(&rows->own);
	*rows = (struct lake_rows){0};
}
