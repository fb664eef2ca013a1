/*
 * One line of the pipe: the user's fields, and what the pipeline knows in the member `_pipe`.
 * Edits are noted beside the line and applied when it is written, so reads always see the record
 * as it came, and a dead letter holds the failing stage's input.
 */
#pragma once

#include "base/alloc.h"
#include "table/shape.h"
#include "json/field.h"
#include "json/members.h"

struct record {
	const struct value *root;
	const struct value *pipe; /* NULL if the line has none */

	/* Private. */
	struct scanner scanner;
	struct members root_members, pipe_members;
	struct buf own_line, spare_line;
	struct buf pipe_added, fields_added; /* members, each after a comma */
	struct buf new_fields;
	bool fields_replaced;
	bool defines_shape;		    /* `columns` is to be written */
	struct shape *new_shape;	    /* what is written in place of the line's, or NULL */
	LIST(const struct value *) removed; /* names of members, at any depth */
};

enum verdict { RECORD_KEEP, RECORD_DROP, RECORD_DEAD };

/* Reading. A zeroed record is ready for record_parse, and may be parsed into again and again. */

/*
 * False unless `line` is a JSON object with at most one `_pipe`, an object. It is not copied. A
 * shape that it defines is known from then on, whatever becomes of the record.
 */
bool record_parse(struct record *rec, struct slice line, struct error *err);

/* Makes a record whose `_pipe.value` is these bytes, which are copied. Fails if it is too long. */
bool record_wrap(struct record *rec, struct slice bytes, struct error *err);

void record_free(struct record *rec);

/* A member of the top level. */
HOT const struct value *record_member(const struct record *rec, struct slice name)
{
	return members_get(&rec->root_members, name);
}

const struct value *record_field(const struct record *rec, const struct field *field);

HOT const struct value *record_pipe(const struct record *rec, const char *name)
{
	return members_get(&rec->pipe_members, slice_of(name));
}

/* For json_each_member over `rec->root`: whether this name is `_pipe`, and so not the user's. */
static inline bool record_is_pipe(const struct record *rec, const struct value *name)
{
	return name + 1 == rec->pipe;
}

HOT bool record_is_dead(const struct record *rec)
{
	return !value_missing(record_pipe(rec, "error"));
}

/* For a stage that needs fields: fails, with the way out, for a tombstone or an undecoded value. */
bool record_need_fields(const struct record *rec, struct error *err);

/* Editing. */

/* Sets `_pipe.NAME`, at most once per record: append one JSON value to the buffer returned. */
struct buf *record_set_pipe(struct record *rec, const char *name);
void record_unset_pipe(struct record *rec, const char *name);

/*
 * Replaces all the user's fields: write one JSON object, on one line and without a `_pipe`, into
 * the empty buffer returned. `_pipe.value`, `_pipe.value_b64` and the shape go.
 */
struct buf *record_set_fields(struct record *rec);

static inline bool record_has_new_fields(const struct record *rec)
{
	return rec->fields_replaced;
}

/* With these two, the shape is the caller's to edit. */

/* Adds a top-level member after the others: append one JSON value to the buffer returned. */
struct buf *record_add_field(struct record *rec, struct slice name);

/* Removes an object's member, if it is there. */
void record_drop_field(struct record *rec, const struct field *field);

void record_forget_edits(struct record *rec);

/* Forgets all edits and sets `_pipe.error` for this tool. Returns RECORD_DEAD. */
enum verdict record_reject(struct record *rec, const struct error *err);

/*
 * Makes the edited record the one that reads see. It no longer needs the line it came from.
 * Fails if it has grown too long.
 */
bool record_apply_edits(struct record *rec, struct error *err);

/* Shapes. Unlike the other reads, these see the edits. */

/* Whether it names one, defined or not. */
HOT bool record_has_shape(const struct record *rec)
{
	return rec->new_shape || (record_pipe(rec, "shape") && !rec->fields_replaced);
}

/* NULL if the record has none, or one that no record has defined. */
struct shape *record_shape(const struct record *rec);

/* The same for a stage that cannot do without. The error says why there is none, and the cure. */
struct shape *record_need_shape(const struct record *rec, struct error *err);

/* Private. Takes out what the line says of its shape. */
void record_unset_shape(struct record *rec);

HOT void record_set_shape(struct record *rec, struct shape *shape)
{
	if (unlikely(record_pipe(rec, "shape") || record_pipe(rec, "columns")))
		record_unset_shape(rec);
	rec->new_shape = shape;
}

/* By shape_edited. Does nothing if record_shape gives none. */
void record_edit_shape(struct record *rec, shape_edit *edit, const struct field *fields,
		       size_t count);

/* For edits that depend on the values: mends the shape by typer_shape, or gives the record one. */
bool record_retype(struct record *rec, struct error *err);

/*
 * Has `_pipe.columns` written if the shape is new to `defined`, the shapes that the reader will
 * have seen, or if that is NULL. Whatever came with columns is written with them in any case.
 */
void record_define_shape(struct record *rec, struct shape_set *defined);

/* Writing, with the edits. Neither adds a newline. */

/* The whole record, `_pipe` first. */
void record_write(const struct record *rec, struct buf *out);

/* The user's fields alone, as a sink stores them. */
void record_write_fields(const struct record *rec, struct buf *out);
