#include "lake/reader.h"

#include <pthread.h>
#include <semaphore.h>
#include <strings.h>

#include "base/units.h"
#include "parquet/project.h"

#define MAPPING_PROPERTY "schema.name-mapping.default"

/* Whoever reads a large file holds a row group, and often one of a new file. */
#define LARGE_BYTES (2 * MIB)
#define LARGE_AT_A_TIME 4

static sem_t large_turns;

static void make_turns(void)
{
	sem_init(&large_turns, 0, LARGE_AT_A_TIME);
}

static void take_turn(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, make_turns);
	while (sem_wait(&large_turns) < 0)
		continue;
}

static bool read_part(void *context, int64_t offset, size_t len, struct buf *out, struct error *err)
{
	const struct lake_reader *reader = context;
	size_t end = out->len + len;

	return store_read(reader->store, reader->name,
			  (struct store_range){offset, (int64_t)len, NULL}, receiver_of_buf(out),
			  NULL, err) == STORE_OK &&
	       (out->len == end || fail(err, "damaged: it is shorter than the table says"));
}

static bool has_ids(const struct parquet_node *root)
{
	for (size_t i = 0; i < root->children.count; i++)
		if (root->children.items[i].field_id != NO_FIELD_ID)
			return true;
	return false;
}

static void map_names(struct parquet_node *parent, const json_t *mapping)
{
	for (size_t i = 0; i < parent->children.count; i++) {
		struct parquet_node *child = &parent->children.items[i];
		const char *entry_part = i ? "value" : "key";
		json_t *name = json_string(parent->kind == NODE_LIST  ? "element"
					   : parent->kind == NODE_MAP ? entry_part
								      : child->name);

		for (size_t j = 0; j < json_array_size(mapping); j++) {
			const json_t *field = json_array_get(mapping, j);

			if (!document_lists(json_object_get(field, "names"), name))
				continue;
			child->field_id = (int32_t)document_integer(field, "field-id", NO_FIELD_ID);
			map_names(child, json_object_get(field, "fields"));
		}
		json_decref(name);
	}
}

/* Files that were written before the table was made have no ids. */
static bool give_ids(struct parquet_node *root, const struct iceberg_metadata *metadata,
		     struct error *err)
{
	const char *text = document_text(metadata->properties, MAPPING_PROPERTY);

	if (has_ids(root))
		return true;
	if (!text)
		return fail(err, "its columns have no ids, and the table has no " MAPPING_PROPERTY);
	json_t *mapping = document_parse(slice_of(text), err);

	map_names(root, mapping);
	json_decref(mapping);
	return mapping || fail_in(err, MAPPING_PROPERTY);
}

/* Hive leaves such a column out of its files, and its value stands only in the manifest. */
static bool check_identities(const struct parquet_node *root, const struct parquet_schema *schema,
			     const struct iceberg_spec *spec, struct slice tuple, struct error *err)
{
	for (size_t i = 0; i < spec->fields.count; i++) {
		const struct iceberg_partition_field *field = &spec->fields.items[i];

		if (iceberg_tuple_take(&tuple).kind != ICEBERG_NULL &&
		    field->transform == TRANSFORM_IDENTITY &&
		    parquet_node_of_id(&schema->root, field->source_id) &&
		    !parquet_node_of_id(root, field->source_id))
			return fail(err, "a file without its partition column %s is not supported",
				    field->name);
	}
	return true;
}

static bool open_file(struct lake_reader *reader, const struct lake_table *table,
		      const struct iceberg_file *file, const struct parquet_schema *schema,
		      struct error *err)
{
	if (strcasecmp(file->format, "parquet") != 0)
		return fail(err, "files in %s are not supported", file->format);
	reader->parquet = parquet_open(
		(struct parquet_input){.size = file->size, .read = read_part, .context = reader},
		err);
	if (!reader->parquet)
		return false;
	struct parquet_node *root = parquet_root(reader->parquet);

	if (parquet_row_count(reader->parquet) != file->rows)
		return fail(err, "damaged: it has %lld rows, and the table says %lld",
			    (long long)parquet_row_count(reader->parquet), (long long)file->rows);
	return give_ids(root, table->metadata, err) &&
	       check_identities(root, schema, iceberg_find_spec(table->metadata, file->spec_id),
				buf_slice(&file->partition), err) &&
	       parquet_project(reader->parquet, schema, err);
}

bool lake_reader_open(struct lake_reader *reader, const struct lake_table *table,
		      const struct iceberg_file *file, const struct parquet_schema *schema,
		      struct error *err)
{
	*reader = (struct lake_reader){.path = file->path, .is_large = file->size >= LARGE_BYTES};
	if (reader->is_large)
		take_turn();
	reader->store = files_locate(table->stored->files, file->path, &reader->name, err);
	return reader->store &&
	       (open_file(reader, table, file, schema, err) || fail_in(err, "%s", file->path));
}

bool lake_picker_open(struct lake_reader *reader, const struct lake_table *table,
		      const struct iceberg_file *file, const struct parquet_schema *schema,
		      const bool *wanted, struct error *err)
{
	if (!lake_reader_open(reader, table, file, schema, err))
		return false;
	if (!parquet_is_copyable(reader->parquet))
		return fail(err, "%s: " STORED_OTHERWISE "; have another engine rewrite it",
			    file->path);
	reader->picker = parquet_picker_new(reader->parquet, schema, wanted);
	return true;
}

bool lake_pick(struct lake_reader *reader, int64_t row, const bool *wanted, struct buf *out,
	       struct error *err)
{
	return parquet_pick(reader->picker, row, wanted, out, err) ||
	       fail_in(err, "%s", reader->path);
}

void lake_reader_close(struct lake_reader *reader)
{
	parquet_picker_free(reader->picker);
	parquet_close(reader->parquet);
	if (reader->is_large)
		sem_post(&large_turns);
}
