/* A mirror's columns by what they are for, and its changes in terms of them. */
#pragma once

#include "parquet/repack.h"
#include "upsert/changes.h"

enum column_role {
	ROLE_VALUE,  /* a change may leave it as it is */
	ROLE_NEWEST, /* the key, and what tells of the change itself */
	ROLE_OURS,   /* no record has it */
};

/* A leaf, of the key too, is NULL if the table has no such column. */
struct own_leaves {
	const struct parquet_node *seq, *deleted, *carried, *source_time;
};

struct layout {
	const struct column *table;
	const struct parquet_schema *schema;
	struct own_leaves own;
	LIST(const struct parquet_node *) key;
	enum column_role *roles;		 /* of each column */
	struct map by_name;			 /* of the schema's nodes */
	LIST(struct parquet_repacker) repackers; /* by the packer's number */
};

/* `schema` is that of `table`. Fails if a column of ours has another type. Free it in any case. */
bool layout_make(struct layout *layout, const struct column *table,
		 const struct parquet_schema *schema, const struct lake_mirror *mirror,
		 const struct parquet_blend *packers, struct error *err);
void layout_free(struct layout *layout);

/* Flags for parquet/repack.h, all false or with those of the key set. To be freed. */
bool *layout_new_flags(const struct layout *layout);
bool *layout_key_flags(const struct layout *layout);

/* `node` may be NULL. */
static inline void flags_set(bool *flags, const struct parquet_node *node, bool value)
{
	if (node)
		memset(flags + node->first_leaf, value, node->end_leaf - node->first_leaf);
}

/* Appends the wanted entries of what change_read gave. */
void layout_repack(const struct layout *layout, const struct change *change, struct slice bytes,
		   const bool *wanted, struct buf *out);

/* Appends the key of a row's entries, as a tuple. */
void layout_put_key(const struct parquet_schema *schema, const struct parquet_node *const *leaves,
		    size_t count, struct slice entries, struct buf *out);
