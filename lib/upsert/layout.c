#include "upsert/layout.h"

#include <stdlib.h>

static size_t number_of(const struct layout *layout, const struct parquet_node *node)
{
	return node - layout->schema->root.children.items;
}

static bool find_own(struct layout *layout, const char *name, enum column_type type,
		     enum column_role role, const struct parquet_node **leaf, struct error *err)
{
	if (!(*leaf = map_get(&layout->by_name, slice_of(name))))
		return true;
	layout->roles[number_of(layout, *leaf)] = role;
	return layout->table->fields.items[number_of(layout, *leaf)].type == type ||
	       fail(err, "a mirror needs the column %s as a %s; rename yours with another engine",
		    name, column_type_name(type));
}

static void mark_newest(struct layout *layout, const char *const *names, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct parquet_node *node = map_get(&layout->by_name, slice_of(names[i]));

		if (node)
			layout->roles[number_of(layout, node)] = ROLE_NEWEST;
	}
}

bool layout_make(struct layout *layout, const struct column *table,
		 const struct parquet_schema *schema, const struct lake_mirror *mirror,
		 const struct parquet_blend *packers, struct error *err)
{
	static const char *const meta[] = {"_kafka_topic", "_kafka_partition", "_kafka_offset",
					   "_kafka_ts"};
	struct own_leaves *own = &layout->own;

	*layout = (struct layout){
		table, schema, .roles = xcalloc(table->fields.count + 1, sizeof(*layout->roles))};
	for (size_t i = 0; i < table->fields.count; i++)
		map_entry(&layout->by_name, slice_of(table->fields.items[i].name))->value =
			&schema->root.children.items[i];
	mark_newest(layout, meta, COUNT(meta));
	mark_newest(layout, mirror->key.items, mirror->key.count);
	for (size_t i = 0; i < mirror->key.count; i++)
		LIST_PUSH(&layout->key, map_get(&layout->by_name, slice_of(mirror->key.items[i])));
	for (size_t i = 0; i < packers->packers.count; i++)
		LIST_PUSH(&layout->repackers,
			  parquet_repacker_of(parquet_packer_schema(packers->packers.items[i]),
					      schema));
	return find_own(layout, SEQ_COLUMN, COLUMN_STRING, ROLE_NEWEST, &own->seq, err) &&
	       find_own(layout, CARRIED_COLUMN, COLUMN_STRING, ROLE_OURS, &own->carried, err) &&
	       find_own(layout, SOURCE_TIME_COLUMN, COLUMN_TIMESTAMP, ROLE_OURS, &own->source_time,
			err) &&
	       (!mirror->is_soft ||
		find_own(layout, DELETED_COLUMN, COLUMN_BOOL, ROLE_OURS, &own->deleted, err));
}

void layout_free(struct layout *layout)
{
	for (size_t i = 0; i < layout->repackers.count; i++)
		parquet_repacker_free(&layout->repackers.items[i]);
	free(layout->repackers.items);
	free(layout->key.items);
	free(layout->roles);
	map_free(&layout->by_name, NULL);
}

bool *layout_new_flags(const struct layout *layout)
{
	return xcalloc(layout->schema->leaves.count + 1, sizeof(bool));
}

bool *layout_key_flags(const struct layout *layout)
{
	bool *flags = layout_new_flags(layout);

	for (size_t i = 0; i < layout->key.count; i++)
		flags_set(flags, layout->key.items[i], true);
	return flags;
}

void layout_repack(const struct layout *layout, const struct change *change, struct slice bytes,
		   const bool *wanted, struct buf *out)
{
	parquet_repack(&layout->repackers.items[load32(bytes.data + sizeof(uint32_t))],
		       entries_of((struct slice){bytes.data, change->row_len}), wanted, out);
}

void layout_put_key(const struct parquet_schema *schema, const struct parquet_node *const *leaves,
		    size_t count, struct slice entries, struct buf *out)
{
	for (size_t i = 0; i < count; i++)
		iceberg_tuple_add(out, lake_value_in(entries, schema, leaves[i]));
}
