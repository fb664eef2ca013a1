#include "sink/shaped.h"

#include <stdlib.h>

#include "base/set.h"
#include "record/path.h"
#include "sink/kept_pipe.h"
#include "table/widen.h"

#define MAX_NOTICES 20

/* The columns of a row. Either may be NULL. It is compared as bytes. */
struct row_shapes {
	const struct shape *fields, *pipe;
};

/* All that decides which of a folder's objects a row goes to. */
struct row_kind {
	struct row_shapes shapes;
	struct slice source; /* `_pipe.table`, unless the row holds that itself */
	bool is_truncate;    /* which goes with any key */
};

struct shaped_object {
	struct batch_object *object;
	struct object_format format;
	struct parquet_blend blend;
	struct buf source;
};

/* Where the rows of one kind and folder go. */
struct seat {
	struct batch_object *object;
	struct parquet_packer *packer;
	int number;
};

static bool check_names(const struct column *table, struct error *err)
{
	const struct column *twin = column_find_twin(table);

	return !twin || fail(err,
			     "fields %s and %s differ only in case, and most readers would take "
			     "them for one column; leave one out, as with partition-path --drop",
			     column_find(table, slice_of(twin->name))->name, twin->name);
}

static const struct column *table_for(struct row_shapes shapes)
{
	if (shapes.fields && !shapes.pipe)
		return &shapes.fields->table;
	struct column *table = NEW(struct column);

	*table = shapes.fields ? column_copy(&shapes.fields->table) : column_of(COLUMN_STRUCT);
	if (shapes.pipe)
		column_add(table, "_pipe", column_copy(&shapes.pipe->table));
	return table;
}

static struct parquet_packer *packer_for(struct shaped_rows *rows, struct row_shapes shapes,
					 struct error *err)
{
	struct map_entry *entry =
		map_entry(&rows->packers, (struct slice){(const char *)&shapes, sizeof(shapes)});

	if (!entry->value && (!shapes.fields || check_names(&shapes.fields->table, err)))
		entry->value =
			parquet_packer_new(table_for(shapes), BIND_SHAPE, rows->converter, err);
	return entry->value;
}

static struct shaped_object *object_at(struct shaped_rows *rows, struct batch *batch,
				       struct slice folder, int64_t index)
{
	struct buf name = {0};

	buf_add_slice(&name, folder);
	buf_add_char(&name, '\0');
	buf_add_int(&name, index);
	struct map_entry *entry = map_entry(&rows->objects, buf_slice(&name));

	if (!entry->value) {
		struct shaped_object *added = entry->value = NEW(struct shaped_object);

		added->format = rows->format;
		added->format.blend = &added->blend;
		added->object = batch_add_object(batch, buf_slice(&name), &added->format);
	}
	buf_free(&name);
	return entry->value;
}

static bool is_to_be_told(struct shaped_rows *rows, const char *notice)
{
	if (rows->notices.count > MAX_NOTICES || !set_add(&rows->notices, slice_of(notice)))
		return false;
	if (rows->notices.count > MAX_NOTICES)
		report("there are further conflicts of columns, which are not named");
	return rows->notices.count <= MAX_NOTICES;
}

static void tell_conflict(struct shaped_rows *rows, struct slice folder, const struct column *known,
			  const struct column *table, const struct error *why)
{
	struct buf mend = {0};

	if (!is_to_be_told(rows, why->message))
		return;
	widen_put_mend(&mend, known, table);
	report("%.*s%s%s; they go to separate objects, which a reader may refuse or convert%s%s%s",
	       SLICE_ARG(folder), folder.len ? "/: " : "", why->message,
	       mend.len ? "; to keep one table, put " : "", buf_str(&mend),
	       mend.len ? " before the sink" : "");
	buf_free(&mend);
}

static bool have_same_key(const struct column *a, const struct column *b)
{
	for (size_t i = 0; i < a->fields.count; i++) {
		const struct column *field = &a->fields.items[i];
		const struct column *other =
			field->key_rank ? column_named(b, slice_of(field->name)) : field;

		if (!other || other->key_rank != field->key_rank)
			return false;
	}
	return column_count_key(a) == column_count_key(b);
}

/* An object tells one table and one key for all its rows. NULL if the kind has those. */
static const char *why_apart(const struct parquet_blend *blend, const struct row_kind *kind,
			     const struct column *table)
{
	if (blend->packers.count && !slice_equal(blend->source, kind->source))
		return "the changes of each table go to an object of their own; to give each a "
		       "folder, put partition-path 'table={_pipe.table}' before the sink, or if they "
		       "are one table, field-edit --drop _pipe.table";
	if (blend->keyed && !kind->is_truncate && !have_same_key(blend->keyed, table))
		return "the records have different keys, and so go to separate objects";
	return NULL;
}

/* The number for the packer's rows, or -1 after a notice. */
static int join_object(struct shaped_rows *rows, struct shaped_object *target, struct slice folder,
		       const struct row_kind *kind, const struct parquet_packer *packer)
{
	struct parquet_blend *blend = &target->blend;
	const struct column *table = parquet_packer_table(packer);
	const char *apart = why_apart(blend, kind, table);
	size_t columns = blend->wider_columns;
	struct error why;

	if (apart && is_to_be_told(rows, apart))
		report("%.*s%s%s", SLICE_ARG(folder), folder.len ? "/: " : "", apart);
	if (apart)
		return -1;
	int number = parquet_blend_add(blend, packer, &why);

	rows->weight += blend->wider_columns - columns;
	if (number < 0)
		tell_conflict(rows, folder, parquet_blend_table(blend), table, &why);
	else if (!kind->is_truncate)
		blend->keyed = table;
	if (number == 0) {
		buf_add_slice(&target->source, kind->source);
		blend->source = buf_slice(&target->source);
	}
	return number;
}

static struct seat *find_seat(struct shaped_rows *rows, struct batch *batch, struct slice folder,
			      const struct row_kind *kind, struct parquet_packer *packer)
{
	struct seat *seat = NEW(struct seat);

	for (int64_t index = 0; !seat->object; index++) {
		struct shaped_object *target = object_at(rows, batch, folder, index);
		int number = join_object(rows, target, folder, kind, packer);

		if (number >= 0)
			*seat = (struct seat){target->object, packer, number};
	}
	rows->weight++;
	return seat;
}

static const struct seat *seat_for(struct shaped_rows *rows, struct batch *batch,
				   struct slice folder, const struct row_kind *kind,
				   struct error *err)
{
	uintptr_t head[] = {(uintptr_t)kind->shapes.fields, (uintptr_t)kind->shapes.pipe,
			    2 * kind->source.len + kind->is_truncate};

	rows->key.len = 0;
	buf_add(&rows->key, head, sizeof(head));
	buf_add_slice(&rows->key, kind->source);
	buf_add_slice(&rows->key, folder);
	struct seat *seat = map_get(&rows->seats, buf_slice(&rows->key));

	if (seat || (folder.len && !path_check(folder, err)))
		return seat;
	struct parquet_packer *packer = packer_for(rows, kind->shapes, err);

	if (packer) {
		seat = find_seat(rows, batch, folder, kind, packer);
		map_entry(&rows->seats, buf_slice(&rows->key))->value = seat;
	}
	return seat;
}

/* The whole record as a row. Members of `_pipe` that are not ours get columns by their values. */
static const struct value *row_with_pipe(struct shaped_rows *rows, struct record *rec,
					 struct row_shapes *shapes, struct error *err)
{
	const struct value *row = kept_pipe_row(rec, err), *pipe = value_get(row, "_pipe");

	if (!pipe)
		return row;
	if (!rows->pipe_shape)
		rows->pipe_shape = shape_of(column_copy(pipe_columns()), err);
	shapes->pipe = typer_shape(&rows->typer, rows->pipe_shape, pipe, NULL, err);
	return shapes->pipe ? row : NULL;
}

enum row_fate shaped_rows_append(struct shaped_rows *rows, struct batch *batch, struct slice folder,
				 struct record *rec, struct batch_object **object,
				 struct error *err)
{
	const struct value *op = record_member(rec, SLICE("_op"));
	struct row_kind kind = {{record_need_shape(rec, err), NULL},
				SLICE(""),
				op && value_equals(op, SLICE("truncate"))};
	const struct value *row = rec->root, *skip = rec->pipe;

	if (!kind.shapes.fields && value_count(row) > (rec->pipe ? 1U : 0U))
		return ROW_FAILED;
	if (rows->keep_pipe) {
		row = row_with_pipe(rows, rec, &kind.shapes, err);
		skip = NULL;
	} else if (value_is(record_pipe(rec, "table"), VALUE_STRING)) {
		kind.source = value_text(record_pipe(rec, "table"), &rows->scratch);
	}
	const struct seat *seat = row ? seat_for(rows, batch, folder, &kind, err) : NULL;

	if (!seat)
		return ROW_REFUSED;
	*object = seat->object;
	if (parquet_pack(seat->packer, row, skip, seat->number, &seat->object->held, err))
		return ROW_APPENDED;
	error_set(err,
		  "the record does not fit its shape: %.800s; if a filter such as jq has changed "
		  "it, put json-decode --typed after that filter",
		  err->message);
	return ROW_REFUSED;
}

static void free_object(void *memory)
{
	struct shaped_object *object = memory;

	parquet_blend_free(&object->blend);
	buf_free(&object->source);
	free(object);
}

void shaped_rows_end_batch(struct shaped_rows *rows)
{
	map_free(&rows->objects, free_object);
	map_free(&rows->seats, free);
	rows->weight = 0;
}
