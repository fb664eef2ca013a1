/*
 * One line of the pipe: the user's fields, and what the pipeline knows in the member `_pipe`.
 * Edits are noted beside the line and applied when it is written, so reads always see the record
 * as it came, and a dead letter holds the failing stage's input.
 */
#pragma once

#include "base/alloc.h"
#include "base/hints.h"
#include "json/field.h"
#include "json/value.h"

/* Finds a member of `_pipe` without a walk: each stage asks for several, and most are absent. */
struct pipe_index {
	uint64_t used, shared;	       /* the slots with a name, and those with more than one */
	const struct value *names[64]; /* the last name that fell into each */
};

/* No two of the names that the tools use share a slot. */
static inline unsigned pipe_slot(struct slice name)
{
	const unsigned char *bytes = (const unsigned char *)name.data;

	return name.len ? (bytes[0] + 4 * bytes[name.len - 1] + 9 * name.len) % 64 : 0;
}

struct record {
	const struct value *root;
	const struct value *pipe; /* NULL if the line has none */

	/* Private. */
	struct scanner scanner;
	struct pipe_index index;
	struct buf own_line, spare_line;
	struct buf pipe_added, fields_added; /* members, each after a comma */
	struct buf new_fields;
	bool fields_replaced;
	LIST(const struct value *) removed; /* names of members, at any depth */
};

enum verdict { RECORD_KEEP, RECORD_DROP, RECORD_DEAD };

/* Reading. A zeroed record is ready for record_parse, and may be parsed into again and again. */

/* False unless `line` is a JSON object with at most one `_pipe`, an object. `line` is not copied.
 */
bool record_parse(struct record *rec, struct slice line, struct error *err);

/* Makes a record whose `_pipe.value` is these bytes, which are copied. */
void record_wrap(struct record *rec, struct slice bytes);

void record_free(struct record *rec);

static inline const struct value *record_field(const struct record *rec, const struct field *field)
{
	return field_find(field, rec->root);
}

/* Private. */
const struct value *record_search_pipe(const struct record *rec, struct slice name);

HOT const struct value *record_pipe(const struct record *rec, const char *name)
{
	struct slice text = slice_of(name);
	unsigned slot = pipe_slot(text);

	if (!(rec->index.used >> slot & 1))
		return NULL;
	if (unlikely(rec->index.shared >> slot & 1))
		return record_search_pipe(rec, text);
	return value_name_is(rec->index.names[slot], text) ? rec->index.names[slot] + 1 : NULL;
}

/* For json_each_member over `rec->root`: whether this name is `_pipe`, and so not the user's. */
static inline bool record_is_pipe(const struct record *rec, const struct value *name)
{
	return name + 1 == rec->pipe;
}

static inline bool record_is_dead(const struct record *rec)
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
 * the empty buffer returned. `_pipe.value` and `_pipe.value_b64` go.
 */
struct buf *record_set_fields(struct record *rec);

/* Adds a top-level member after the others: append one JSON value to the buffer returned. */
struct buf *record_add_field(struct record *rec, struct slice name);

/* Removes an object's member, if it is there. */
void record_drop_field(struct record *rec, const struct field *field);

/* Forgets all edits and sets `_pipe.error` for this tool. Returns RECORD_DEAD. */
enum verdict record_reject(struct record *rec, const struct error *err);

/* Makes the edited record the one that reads see. It no longer needs the line it came from. */
void record_apply_edits(struct record *rec);

/* Writing, with the edits. Neither adds a newline. */

/* The whole record, `_pipe` first. */
void record_write(const struct record *rec, struct buf *out);

/* The user's fields alone, as a sink stores them. */
void record_write_fields(const struct record *rec, struct buf *out);
