/*
 * A shape is a table that records say they fit, and is named by a hash of its columns. A process
 * has each shape once, and keeps it until it ends, so shapes are compared by their address. All of
 * this is for one thread.
 */
#pragma once

#include "table/column.h"
#include "json/field.h"

#define SHAPE_NAME_LEN 16
/* At all levels. What lies deeper, or has to go to make room, is JSON. */
#define SHAPE_MAX_COLUMNS 10000
#define SHAPE_MAX_DEPTH 32
#define SHAPE_MAX_PATH_BYTES 2048 /* of the names down to a column */

struct shape {
	char name[SHAPE_NAME_LEN + 1];
	size_t number;	      /* 0 for the process's first, and so on */
	struct slice columns; /* the definition, as table/notation.h writes it */
	struct column table;  /* the user's fields. Only elements and keys of maps are required. */
	struct column pipe; /* what is known of `_pipe`: the type of a decoded `key`, or nothing */

	LIST(struct shape_edit_result) edits; /* private */
};

/*
 * Takes `table`, whose column `_pipe`, if any, becomes `pipe`. A record within it whose names
 * cannot be columns becomes JSON. NULL if the top level has such a name or a repeated one, or
 * too many.
 */
struct shape *shape_of(struct column table, struct error *err);

/* The type of the message's key, if a decoder has told it; else NULL. */
static inline const struct column *shape_key_column(const struct shape *shape)
{
	return column_named(&shape->pipe, SLICE("key"));
}

#define COLUMN_TYPE_BIT(type) ((uint32_t)1 << (type))

/*
 * A renamed column is a new one beside the old, where a large value that a change leaves out may
 * still be. So a table's column is unchanged too if the change's shape, if any, lacks it, and its
 * type is among those of the unchanged ones.
 */
static inline bool shape_may_have_renamed(const struct shape *shape, const struct column *old,
					  uint32_t unchanged_types)
{
	return (unchanged_types & COLUMN_TYPE_BIT(old->type)) &&
	       !(shape && column_find(&shape->table, slice_of(old->name)));
}

/* The inverse of shape_of, for the caller to edit or free. */
struct column shape_copy_table(const struct shape *shape);

/* NULL if this process has not seen it. */
struct shape *shape_named(struct slice name);

/* Learns the shape that `columns` defines. NULL unless that is sound and has this name. */
struct shape *shape_define(struct slice name, const struct value *columns, struct error *err);

/* What all shapes take. A source of ever new shapes looks here, and gives coarser ones. */
size_t shapes_memory(void);
#define SHAPES_MANY_BYTES ((size_t)16 << 20)

/* The shape that `edit` makes of this one, given each field in turn. It is worked out only once. */
typedef void shape_edit(struct column *table, const struct field *field);
struct shape *shape_edited(struct shape *shape, shape_edit *edit, const struct field *fields,
			   size_t count);

/* The column that `field` names, if the way to it leads through structs alone; else NULL. */
struct column *shape_column_at(const struct column *table, const struct field *field);

/* A shape_edit. Without one of its columns, the key is no key. */
void shape_drop_column(struct column *table, const struct field *field);
void shape_drop_named(struct column *parent, const char *name);

/* A shape_edit, for a field of the top level that now holds a string. */
void shape_put_text_column(struct column *table, const struct field *field);

/* Empty when zeroed. Free `items` when done. */
struct shape_set {
	bool *items;
	size_t count, capacity;
};

static inline bool shape_set_has(const struct shape_set *set, const struct shape *shape)
{
	return shape->number < set->count && set->items[shape->number];
}

/* Returns whether the shape is new to the set. */
static inline bool shape_set_add(struct shape_set *set, const struct shape *shape)
{
	while (set->count <= shape->number)
		LIST_PUSH(set, false);
	bool is_new = !set->items[shape->number];

	set->items[shape->number] = true;
	return is_new;
}
