#include "bigquery/rows.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/number.h"
#include "bigquery/spared.h"
#include "proto/wire.h"
#include "record/fit.h"

#define MAX_SECTIONS 4
#define MAX_SECTION_DIGITS 16

/* They grow to the largest value, so all tables share them. */
static struct cell_converter converter = {.counts_cut_times = true};
static struct buf scratch;

static void add_column(struct column *parent, const char *name, enum column_type type)
{
	if (!column_find(parent, slice_of(name)))
		column_add(parent, name, column_of(type));
}

/* To the API a range is a struct of its two bounds. */
static void unfold_ranges(struct column *column)
{
	if (column->type == COLUMN_RANGE)
		column->type = COLUMN_STRUCT;
	for (size_t i = 0; i < column->fields.count; i++)
		unfold_ranges(&column->fields.items[i]);
}

/*
 * BigQuery fills a column that has a default, and is the judge of what a delete must hold. A change
 * holds the whole row, so there a missing value is a NULL.
 */
static void note_defaults(struct bq_row_encoder *encoder, const json_t *schema)
{
	const json_t *holder = json_object_get(schema, "schema"),
		     *fields = holder ? holder : schema;

	if (json_is_object(fields))
		fields = json_object_get(fields, "fields");
	for (size_t i = 0; i < encoder->stored; i++) {
		struct column *column = &encoder->table.fields.items[i];
		bool has_default =
			document_text(json_array_get(fields, i), "defaultValueExpression");

		if (has_default && !encoder->options.cdc)
			LIST_PUSH(&encoder->defaulted, i);
		if (has_default || encoder->options.cdc)
			column->required = false;
	}
}

static size_t position_of(const struct column *table, const char *name, enum column_type type)
{
	const struct column *column = column_named(table, slice_of(name));

	return column && column->type == type ? (size_t)(column - table->fields.items)
					      : table->fields.count;
}

bool bq_row_encoder_init(struct bq_row_encoder *encoder, const json_t *schema,
			 struct bq_row_options options, struct error *err)
{
	enum binding_rule rule = options.by_shape ? BIND_DROP_EMPTY : BIND_TABLE;

	*encoder = (struct bq_row_encoder){.options = options};
	if (!bq_table_from_json(&encoder->table, schema, err))
		return false;
	encoder->stored = encoder->table.fields.count;
	encoder->source_ts = position_of(&encoder->table, "_source_ts", COLUMN_TIMESTAMP);
	encoder->snapshot = position_of(&encoder->table, "_snapshot", COLUMN_STRING);
	encoder->unchanged = position_of(&encoder->table, "_unchanged", COLUMN_LIST);
	unfold_ranges(&encoder->table);
	note_defaults(encoder, schema);
	encoder->fits_rows = record_fit_respells(&encoder->table);
	if (options.cdc) {
		add_column(&encoder->table, "_op", COLUMN_STRING);
		add_column(&encoder->table, "_seq", COLUMN_STRING);
		add_column(&encoder->table, "_unchanged", COLUMN_JSON);
	}
	binding_init(&encoder->binding, &encoder->table,
		     options.drop_unknown ? BIND_DROP_UNKNOWN : rule);
	return true;
}

void bq_row_encoder_free(struct bq_row_encoder *encoder)
{
	binding_free(&encoder->binding);
	column_free(&encoder->table);
	free(encoder->defaulted.items);
	buf_free(&encoder->descriptor);
}

static struct slice spell(struct buf *text, const struct column *column, const struct cell *cell)
{
	text->len = 0;
	if (column->type == COLUMN_TIME)
		time_of_day_format(text, cell->integer * 1000);
	else if (column->type == COLUMN_DATETIME)
		instant_format_local(text, instant_from_count(cell->integer, TIME_MICROS));
	else
		decimal_format(text, cell->bytes, column_decimal_size(column).scale);
	return buf_slice(text);
}

static inline void put_double(struct buf *out, uint32_t number, double real)
{
	wire_put_tag(out, number, WIRE_FIXED64);
	buf_add(out, &real, sizeof(real));
}

static bool put_scalar(const struct binding *field, uint32_t number, const struct value *value,
		       struct buf *out, struct error *err)
{
	struct cell cell;

	if (!cell_convert(&converter, field->column, value, &cell, err))
		return fail_in(err, "field %s", field->path);
	switch (field->column->type) {
	case COLUMN_INT64:
	case COLUMN_BOOL:
	case COLUMN_TIMESTAMP:
	case COLUMN_DATE:
		wire_put_integer(out, number, cell.integer);
		break;
	case COLUMN_FLOAT64:
		put_double(out, number, cell.real);
		break;
	case COLUMN_DECIMAL:
	case COLUMN_BIG_DECIMAL:
	case COLUMN_TIME:
	case COLUMN_DATETIME:
		wire_put_bytes(out, number, spell(&scratch, field->column, &cell));
		break;
	default:
		wire_put_bytes(out, number, cell.bytes);
	}
	return true;
}

static bool put_message(struct binding *binding, uint32_t number, const struct value *object,
			struct buf *out, struct error *err);

/* The commonest cells are spared cell_convert, which would do just this. */
HOT bool put_value(struct binding *field, uint32_t number, const struct value *value,
		   struct buf *out, struct error *err)
{
	enum column_type type = field->column->type;
	struct slice text;
	int64_t integer;
	double real;

	if (cell_is_plain_text(field->column, value, &text))
		wire_put_bytes(out, number, text);
	else if (type == COLUMN_INT64 && value_to_int64(value, &integer))
		wire_put_integer(out, number, integer);
	else if (type == COLUMN_FLOAT64 && value_to_double(value, &real))
		put_double(out, number, real);
	else if (type == COLUMN_BOOL && (value->type == VALUE_TRUE || value->type == VALUE_FALSE))
		wire_put_integer(out, number, value->type == VALUE_TRUE);
	else if (type == COLUMN_STRUCT)
		return put_message(field, number, value, out, err);
	else
		return put_scalar(field, number, value, out, err);
	return true;
}

static bool put_list(struct binding *field, uint32_t number, const struct value *list,
		     struct buf *out, struct error *err);

HOT bool put_field(struct binding *field, const struct value *value, struct buf *out,
		   struct error *err)
{
	return field->column->type == COLUMN_LIST
		       ? put_list(field, field->position + 1, value, out, err)
		       : put_value(field, field->position + 1, value, out, err);
}

static bool put_entry(struct binding *entry, uint32_t number, const struct value *key,
		      struct buf *out, struct error *err)
{
	size_t start = wire_begin_bytes(out, number);

	if (!binding_match_entry(entry, key, err))
		return false;
	for (size_t i = 0; i < entry->field_count; i++)
		if (entry->values[i] && !put_field(&entry->fields[i], entry->values[i], out, err))
			return false;
	wire_end_bytes(out, start);
	return true;
}

static bool put_list(struct binding *field, uint32_t number, const struct value *list,
		     struct buf *out, struct error *err)
{
	if (!binding_check_list(field, list, err))
		return false;
	if (list->type == VALUE_OBJECT) {
		json_each_member(key, list)
			if (!put_entry(field->fields, number, key, out, err))
				return false;
		return true;
	}
	json_each_item(item, list)
		if (!put_value(field->fields, number, item, out, err))
			return false;
	return true;
}

/* In the order of the members, which is all the same to a reader. Only the first `count` columns.
 */
HOT bool put_members(struct binding *binding, size_t count, const struct value *object,
		     const struct value *skip, struct buf *out, struct error *err)
{
	struct binding_walk walk;
	struct binding *field;

	if (!binding_begin(&walk, binding, object, err))
		return false;
	json_each_member(name, object) {
		if (skip && name + 1 == skip)
			continue;
		if (!binding_take(&walk, name, &field, err) ||
		    (field && field->position < count && !put_field(field, name + 1, out, err)))
			return false;
	}
	return binding_end(&walk, err);
}

static bool put_message(struct binding *binding, uint32_t number, const struct value *object,
			struct buf *out, struct error *err)
{
	size_t start = wire_begin_bytes(out, number);

	if (!put_members(binding, SIZE_MAX, object, NULL, out, err))
		return false;
	wire_end_bytes(out, start);
	return true;
}

static bool is_sequence(struct slice text)
{
	struct slice section;

	for (int count = 1; slice_split(&text, '/', &section); count++) {
		if (count > MAX_SECTIONS || !section.len || section.len > MAX_SECTION_DIGITS)
			return false;
		for (size_t i = 0; i < section.len; i++)
			if (!isxdigit((unsigned char)section.data[i]))
				return false;
	}
	return true;
}

static bool put_sequence(struct bq_row_encoder *encoder, const struct value *seq, struct buf *out,
			 struct error *err)
{
	enum bq_sequencing sequencing = value_missing(seq) ? SEQUENCING_NONE : SEQUENCING_ALL;

	if (encoder->sequencing != SEQUENCING_OPEN && encoder->sequencing != sequencing)
		return fail(err, "_seq must be on all changes or none, and the first had %s",
			    sequencing == SEQUENCING_ALL ? "none" : "one");
	if (sequencing == SEQUENCING_ALL) {
		struct slice text = value_text(seq, &scratch);

		if (seq->type != VALUE_STRING || !is_sequence(text))
			return fail(
				err,
				"_seq is %.*s, not a string of 1 to 4 sections of up to 16 hex digits, joined by /",
				VALUE_ARG(seq));
		wire_put_bytes(out, bq_change_sequence_number(encoder), text);
	}
	encoder->sequencing = sequencing;
	return true;
}

static bool put_change(struct bq_row_encoder *encoder, const struct record *rec, struct buf *out,
		       struct error *err)
{
	const struct value *op = record_member(rec, SLICE("_op"));
	const struct value *unchanged = record_member(rec, SLICE("_unchanged"));
	bool is_delete = value_equals(op, SLICE("delete"));

	if (!is_delete && !value_equals(op, SLICE("upsert")))
		return fail(err, "_op is neither \"upsert\" nor \"delete\"; cdc-unwrap sets it");
	if (!is_delete && !value_missing(unchanged) &&
	    (unchanged->type != VALUE_ARRAY || unchanged->span > 1))
		return fail(
			err,
			"an upsert replaces the whole row, and would null the _unchanged columns %.*s; mirror this table with bq-merge-sql",
			VALUE_ARG(unchanged));
	wire_put_bytes(out, bq_change_type_number(encoder),
		       is_delete ? SLICE("DELETE") : SLICE("UPSERT"));
	return put_sequence(encoder, record_member(rec, SLICE("_seq")), out, err);
}

/* Under --drop-unknown, which the usual message suggests, a delete would be stored as a row. */
static bool explain_stray_change(const struct bq_row_encoder *encoder, const struct value *row,
				 struct error *err)
{
	if (!encoder->options.drop_unknown && value_get(row, "_op") &&
	    !column_find(&encoder->table, SLICE("_op")))
		error_set(err, "this is a change, and the table has no column _op; "
			       "use --cdc, or a table from bq-table-sql staging");
	return false;
}

bool bq_truncate_check(bool cdc, bool has_source_ts, struct error *err)
{
	if (cdc)
		return fail(err, "the source's table was truncated, which native CDC cannot apply; "
				 "make the table anew, or mirror it with bq-mirror");
	return has_source_ts ||
	       fail(err,
		    "the source's table was truncated, which only a staging table with the "
		    "column _source_ts can take; mirror it with bq-write --create and bq-mirror");
}

/* A field of the same name comes first. */
static void put_origin(const struct bq_row_encoder *encoder, const struct record *rec,
		       struct buf *out)
{
	const struct value **values = encoder->binding.values;
	int64_t ms;

	if (encoder->source_ts < encoder->stored && !values[encoder->source_ts] &&
	    value_to_int64(record_pipe(rec, "source_ts"), &ms) && ms >= 0 &&
	    ms / 1000 <= INSTANT_MAX_SECONDS)
		wire_put_integer(out, encoder->source_ts + 1, ms * 1000);
	if (encoder->snapshot < encoder->stored && !values[encoder->snapshot] &&
	    value_is(record_pipe(rec, "snapshot"), VALUE_STRING))
		wire_put_bytes(out, encoder->snapshot + 1,
			       value_text(record_pipe(rec, "snapshot"), &scratch));
}

bool bq_row_encode(struct bq_row_encoder *encoder, const struct record *rec, struct buf *out,
		   struct error *err)
{
	bool keep_pipe = encoder->options.keep_pipe;

	converter.epoch_unit = encoder->options.epoch_unit;
	if (!keep_pipe && !record_need_fields(rec, err))
		return false;
	if (record_has_shape(rec) && bq_is_truncate(rec) &&
	    !bq_truncate_check(encoder->options.cdc, encoder->source_ts < encoder->stored, err))
		return false;
	const struct record *fitted =
		encoder->fits_rows || record_member(rec, SLICE("_op"))
			? record_fit(rec, &encoder->table, FIT_INTERVALS_LITERAL)
			: NULL;

	if (fitted)
		rec = fitted;
	if (!put_members(&encoder->binding, encoder->stored, rec->root,
			 keep_pipe ? NULL : rec->pipe, out, err))
		return explain_stray_change(encoder, rec->root, err);
	put_origin(encoder, rec, out);
	if (encoder->options.by_shape && encoder->unchanged < encoder->stored &&
	    value_is(encoder->binding.values[encoder->unchanged], VALUE_ARRAY))
		bq_put_spared(encoder, record_shape(rec), out);
	return !encoder->options.cdc || put_change(encoder, rec, out, err);
}

/* An empty list leaves as little in a message as a null does. */
static enum bq_row_gap gap_at(const struct binding *table, size_t field)
{
	const struct value *value = table->values[field];

	if (!value)
		return binding_was_null(table, field) ? GAP_IS_NULL : GAP_IS_DEFAULT;
	if (table->fields[field].column->type == COLUMN_LIST && value->span == 1)
		return GAP_IS_NULL;
	return GAP_NONE;
}

void bq_row_gaps(const struct bq_row_encoder *encoder, struct buf *out)
{
	for (size_t i = 0; i < encoder->defaulted.count; i++)
		buf_add_char(out, (char)gap_at(&encoder->binding, encoder->defaulted.items[i]));
}
