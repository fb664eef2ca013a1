/*
 * A packed row is its length in four bytes, its source's number in four more if the writer has
 * sources, and then entries. Each is followed by its value, if it has one, in PLAIN form. Those of
 * one leaf are in order. A column that has no entries is null.
 */
#pragma once

#include "parquet/dictionary.h"
#include "parquet/schema.h"

struct packed_entry {
	uint16_t leaf;
	uint8_t rep, def;
};

/* Of a row that has a source's number. */
static inline struct slice entries_of(struct slice row)
{
	return slice_after(row, 2 * sizeof(uint32_t));
}

/* `value` counts only at the leaf's own level. */
static inline void entries_add(struct buf *out, const struct parquet_node *leaf, uint8_t rep,
			       uint8_t def, struct slice value)
{
	buf_add(out, &(struct packed_entry){leaf->first_leaf, rep, def},
		sizeof(struct packed_entry));
	if (def < leaf->def)
		return;
	if (leaf->type.physical == PHYSICAL_BYTES)
		put32(out, value.len);
	buf_add_slice(out, value);
}

/* False at the end. `value->data` is NULL if the entry has none. */
static inline bool entries_take(struct slice *rest, const struct parquet_schema *schema,
				struct packed_entry *entry, struct slice *value)
{
	struct slice head;

	*value = (struct slice){0};
	if (!take_bytes(rest, sizeof(*entry), &head))
		return false;
	memcpy(entry, head.data, sizeof(*entry));
	const struct parquet_node *leaf = schema->leaves.items[entry->leaf].node;

	return entry->def < leaf->def || take_plain(rest, leaf_type_width(&leaf->type), value);
}

/* The value of a leaf outside lists and maps; `data` is NULL for null, and for no leaf. */
static inline struct slice entries_value(struct slice rest, const struct parquet_schema *schema,
					 const struct parquet_node *leaf)
{
	struct packed_entry entry;
	struct slice value;

	while (leaf && leaf->kind == NODE_LEAF && entries_take(&rest, schema, &entry, &value))
		if (entry.leaf == leaf->first_leaf)
			return value;
	return (struct slice){0};
}
