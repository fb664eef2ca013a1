/* `_pipe.shape` and `_pipe.columns`. */
#include "record/record.h"
#include "table/typer.h"

/* No escape belongs in a shape's name, so one that has any names none. */
static struct slice name_in(const struct record *rec)
{
	const struct value *name = record_pipe(rec, "shape");

	return value_is(name, VALUE_STRING) ? (struct slice){name->text + 1, name->len - 2}
					    : SLICE("");
}

struct shape *record_shape(const struct record *rec)
{
	if (rec->new_shape || !record_has_shape(rec))
		return rec->new_shape;
	return shape_named(name_in(rec));
}

struct shape *record_need_shape(const struct record *rec, struct error *err)
{
	const struct value *columns = record_pipe(rec, "columns");
	struct shape *shape = record_shape(rec);

	if (shape)
		return shape;
	if (!record_has_shape(rec))
		error_set(err, "the record has no shape; give its decoder --typed, or for plain "
			       "JSON put json-decode --typed first");
	else if (!columns)
		error_set(err,
			  "no record has defined the shape %.*s: a filter such as jq or grep has "
			  "dropped the one with _pipe.columns; give the decoder --repeat-columns",
			  VALUE_ARG(record_pipe(rec, "shape")));
	else if (!(shape = shape_define(name_in(rec), columns, err)))
		error_prefix(err, "_pipe.columns");
	return shape;
}

void record_unset_shape(struct record *rec)
{
	if (record_has_shape(rec) && !rec->new_shape)
		record_unset_pipe(rec, "shape");
	if (record_pipe(rec, "columns") && !rec->defines_shape) {
		record_unset_pipe(rec, "columns");
		rec->defines_shape = true;
	}
}

void record_edit_shape(struct record *rec, shape_edit *edit, const struct field *fields,
		       size_t count)
{
	struct shape *shape = record_shape(rec);
	struct shape *edited = shape ? shape_edited(shape, edit, fields, count) : NULL;

	if (edited != shape)
		record_set_shape(rec, edited);
}

bool record_retype(struct record *rec, struct error *err)
{
	static struct typer typer;
	static struct scanner scanner;
	static struct buf text;
	const struct value *fields = rec->root, *pipe = rec->pipe;

	if (rec->fields_replaced || rec->fields_added.len || rec->removed.count) {
		text.len = 0;
		record_write_fields(rec, &text);
		fields = json_scan(&scanner, buf_slice(&text), err);
		pipe = NULL;
	}
	struct shape *shape =
		fields ? typer_shape(&typer, record_shape(rec), fields, pipe, err) : NULL;

	if (shape)
		record_set_shape(rec, shape);
	return shape;
}

void record_define_shape(struct record *rec, struct shape_set *defined)
{
	struct shape *shape = record_shape(rec);

	if (shape && (!defined || shape_set_add(defined, shape))) {
		record_set_shape(rec, shape);
		rec->defines_shape = true;
	}
}
