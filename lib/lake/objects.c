#include "lake/objects.h"

#include "parquet/entries.h"
#include "parquet/project.h"

struct lake_placing lake_placing_of(const struct iceberg_spec *spec,
				    const struct parquet_schema *schema)
{
	struct lake_placing placing = {
		spec, schema, xcalloc(spec->fields.count + 1, sizeof(struct parquet_node *))};

	for (size_t i = 0; i < spec->fields.count; i++)
		placing.leaves[i] =
			parquet_node_of_id(&schema->root, spec->fields.items[i].source_id);
	return placing;
}

struct iceberg_value lake_value_in(struct slice entries, const struct parquet_schema *schema,
				   const struct parquet_node *leaf)
{
	struct slice plain = entries_value(entries, schema, leaf);

	return plain.data ? iceberg_value_of_plain(&leaf->type, plain) : (struct iceberg_value){0};
}

static struct batch_object *object_for(struct lake_objects *objects, struct batch *batch,
				       const struct lake_placing *placing, struct slice entries)
{
	struct buf *tuples = &objects->tuples;
	size_t len = tuples->len;

	for (size_t i = 0; i < placing->spec->fields.count; i++)
		iceberg_partition_add(tuples, &placing->spec->fields.items[i],
				      lake_value_in(entries, placing->schema, placing->leaves[i]));
	struct slice tuple = slice_after(buf_slice(tuples), len);

	tuples->len = len;
	if (objects->last && slice_equal(tuple, buf_slice(tuples)))
		return objects->last;
	struct map_entry *slot = map_entry(&objects->by_tuple, tuple);
	size_t name[] = {0, batch->objects.count};

	if (!slot->value)
		slot->value = batch_add_object(
			batch, (struct slice){(const char *)name, sizeof(name)}, &objects->format);
	tuples->len = 0;
	buf_add_slice(tuples, slot->key);
	return objects->last = slot->value;
}

bool lake_objects_add(struct lake_objects *objects, struct batch *batch,
		      const struct lake_placing *placing, struct slice row, struct slice entries,
		      struct error *err)
{
	struct batch_object *object = object_for(objects, batch, placing, entries);

	buf_add_slice(&object->held, row);
	return batch_count_row(batch, object, err);
}

struct upload {
	const struct lake_objects *objects;
	struct batch *batch;
	const struct lake_table *table;
	struct iceberg_files *files;
	size_t first;
};

static bool upload_object(void *context, size_t index, struct error *err)
{
	const struct upload *upload = context;
	struct batch_object *object = upload->objects->by_tuple.entries[index].value;
	struct body body;
	bool done = batch_encode(upload->batch, object, &body, err) &&
		    lake_store_data(upload->table, &upload->files->items[upload->first + index],
				    body, err);

	batch_release(object);
	return done;
}

bool lake_objects_upload(const struct lake_objects *objects, struct batch *batch,
			 const struct lake_table *table, const struct iceberg_spec *spec,
			 struct iceberg_files *files, struct error *err)
{
	struct upload upload = {objects, batch, table, files, files->count};
	struct ledger_id id = lake_new_id(table);

	for (size_t i = 0; i < objects->by_tuple.count; i++)
		LIST_PUSH(files,
			  lake_new_file(table, &id, i, spec, objects->by_tuple.entries[i].key));
	return parallel_for(objects->by_tuple.count, table->dest.jobs, upload_object, &upload, err);
}

void lake_objects_free(struct lake_objects *objects)
{
	map_free(&objects->by_tuple, NULL);
	buf_free(&objects->tuples);
	objects->last = NULL;
}
