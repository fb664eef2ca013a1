#include "lake/deletes.h"

#include <stdlib.h>

#include "iceberg/metrics.h"
#include "lake/reader.h"

enum { PATH, POSITION };

static struct column delete_columns[] = {
	[PATH] = {"file_path", .type = COLUMN_STRING, .required = true, .id = 2147483546},
	[POSITION] = {"pos", .type = COLUMN_INT64, .required = true, .id = 2147483545},
};
static const struct column delete_table = {.type = COLUMN_STRUCT,
					   .fields = {delete_columns, COUNT(delete_columns), 0}};

static bool share_partition(const struct iceberg_file *a, const struct iceberg_file *b)
{
	return a->spec_id == b->spec_id &&
	       slice_equal(buf_slice(&a->partition), buf_slice(&b->partition));
}

static bool applies(const struct iceberg_file *deletes, const struct lake_file *data)
{
	return data && data->entry.content == ICEBERG_DATA &&
	       data->entry.sequence_number <= deletes->sequence_number &&
	       share_partition(&data->entry, deletes);
}

/* Set `only`, or else `by_path` and `shared`. */
struct delete_reading {
	const struct iceberg_file *deletes;
	struct lake_file *only, *shared;
	const struct map *by_path;
};

static struct lake_file *find_target(const struct delete_reading *reading, struct slice path)
{
	struct lake_file *shared = reading->shared, *data = map_get(reading->by_path, path);

	if (!applies(reading->deletes, data))
		return NULL;
	data->has_shared_deletes = true;
	if (!shared->targets.count || shared->targets.items[shared->targets.count - 1] != data)
		LIST_PUSH(&shared->targets, data);
	return data;
}

static bool take_position(const struct delete_reading *reading, const struct parquet_schema *schema,
			  struct slice row, struct error *err)
{
	struct slice number = entries_value(row, schema, schema->leaves.items[POSITION].node);
	struct slice path =
		reading->only ? SLICE("") : entries_value(row, schema, schema->leaves.items->node);

	if (!number.data || !path.data)
		return fail(err, "%s: damaged: a delete lacks its file or position",
			    reading->deletes->path);
	struct lake_file *data = reading->only ? reading->only : find_target(reading, path);
	int64_t position = (int64_t)load_word(number.data);

	if (data && position >= 0 && position < data->entry.rows)
		LIST_PUSH(&data->deleted, position + 1);
	return true;
}

static bool read_positions(const struct delete_reading *reading, const struct lake_table *table,
			   struct error *err)
{
	struct column optional = column_copy(&delete_table);

	/* Some writers leave them so. */
	optional.fields.items[PATH].required = optional.fields.items[POSITION].required = false;
	struct object_format format = lake_file_format(table->metadata, &optional);
	const bool wanted[] = {[PATH] = !reading->only, [POSITION] = true};
	struct lake_reader reader;
	struct buf row = {0};
	bool done = lake_picker_open(&reader, table, reading->deletes, format.parquet, wanted, err);

	for (int64_t number = 1; done && number <= reading->deletes->rows; number++, row.len = 0)
		done = lake_pick(&reader, number, NULL, &row, err) &&
		       take_position(reading, format.parquet, buf_slice(&row), err);
	lake_reader_close(&reader);
	lake_file_format_free(&format);
	column_free(&optional);
	buf_free(&row);
	return done;
}

/* Those of an unpartitioned spec apply everywhere. */
static void mark_equality(struct lake_scan *scan, const struct lake_table *table,
			  const struct iceberg_file *deletes)
{
	const struct iceberg_spec *spec = iceberg_find_spec(table->metadata, deletes->spec_id);
	bool is_global = true;

	for (size_t i = 0; i < spec->fields.count; i++)
		is_global &= spec->fields.items[i].transform == TRANSFORM_VOID;
	for (struct lake_file *file = scan->items;
	     file->entry.sequence_number < deletes->sequence_number; file++)
		if (file->entry.content == ICEBERG_DATA &&
		    (is_global || share_partition(&file->entry, deletes)))
			file->equality_deletes = deletes->path;
}

/* The one file that its entry shows it to name; `data` is NULL if it does not. */
static struct slice only_path(const struct iceberg_file *deletes)
{
	struct iceberg_bounds bounds = iceberg_file_bounds(deletes, &delete_columns[PATH]);

	if (deletes->referenced_data_file)
		return slice_of(deletes->referenced_data_file);
	return bounds.upper.kind && slice_equal(bounds.lower.bytes, bounds.upper.bytes)
		       ? bounds.lower.bytes
		       : (struct slice){0};
}

static bool link_positions(struct lake_file *deletes, const struct map *by_path,
			   const struct lake_table *table, struct error *err)
{
	struct slice path = only_path(&deletes->entry);

	if (!path.data)
		return read_positions(
			&(struct delete_reading){&deletes->entry, NULL, deletes, by_path}, table,
			err);
	struct lake_file *data = map_get(by_path, path);

	if (applies(&deletes->entry, data)) {
		LIST_PUSH(&data->own_deletes, deletes);
		LIST_PUSH(&deletes->targets, data);
	}
	return true;
}

bool lake_deletes_link(struct lake_scan *scan, const struct lake_table *table, struct error *err)
{
	struct map by_path = {0};
	bool done = true;

	for (size_t i = 0; done && i < scan->count; i++) {
		struct map_entry *slot = map_entry(&by_path, slice_of(scan->items[i].entry.path));

		done = !slot->value || fail(err, "damaged: it lists %s twice", slot->key.data);
		slot->value = &scan->items[i];
	}
	for (size_t i = 0; done && i < scan->count; i++) {
		if (scan->items[i].entry.content == ICEBERG_POSITION_DELETES)
			done = link_positions(&scan->items[i], &by_path, table, err);
		else if (scan->items[i].entry.content == ICEBERG_EQUALITY_DELETES)
			mark_equality(scan, table, &scan->items[i].entry);
	}
	map_free(&by_path, NULL);
	return done;
}

static int compare_numbers(const void *a, const void *b)
{
	int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;

	return (first > second) - (first < second);
}

/* Mostly they are already. */
static void sort_unique(struct row_numbers *rows)
{
	size_t kept = 1;

	while (kept < rows->count && rows->items[kept - 1] < rows->items[kept])
		kept++;
	if (kept >= rows->count)
		return;
	qsort(rows->items, rows->count, sizeof(*rows->items), compare_numbers);
	kept = 1;
	for (size_t i = 1; i < rows->count; i++)
		if (rows->items[i] != rows->items[kept - 1])
			rows->items[kept++] = rows->items[i];
	rows->count = kept;
}

bool lake_deletes_read(struct lake_file *file, const struct lake_table *table, struct error *err)
{
	if (file->is_read)
		return true;
	for (size_t i = 0; i < file->own_deletes.count; i++)
		if (!read_positions(&(struct delete_reading){&file->own_deletes.items[i]->entry,
							     .only = file},
				    table, err))
			return false;
	sort_unique(&file->deleted);
	return file->is_read = true;
}

void lake_deletes_forget(struct lake_file *file)
{
	if (file->has_shared_deletes)
		return;
	free(file->deleted.items);
	file->deleted = (struct row_numbers){0};
	file->is_read = false;
}

int64_t lake_deletes_count(const struct lake_file *file)
{
	int64_t count = (int64_t)(file->deleted.count + file->doomed.count);

	for (size_t i = 0; !file->is_read && i < file->own_deletes.count; i++)
		count += file->own_deletes.items[i]->entry.rows;
	return file->is_doomed || count > file->entry.rows ? file->entry.rows : count;
}

bool lake_deletes_unite(struct lake_file *file, const struct lake_table *table, struct error *err)
{
	struct row_numbers *all = &file->deleted, *doomed = &file->doomed;

	if (!lake_deletes_read(file, table, err))
		return false;
	size_t old = all->count, new = (sort_unique(doomed), doomed->count);

	all->count = old + new;
	all->items = xrealloc(all->items, all->capacity = all->count + 1, sizeof(int64_t));
	for (size_t to = all->count; new;)
		all->items[--to] = old && all->items[old - 1] > doomed->items[new - 1]
					   ? all->items[--old]
					   : doomed->items[--new];
	sort_unique(all);
	return true;
}

bool lake_is_deleted(const struct lake_file *file, int64_t row)
{
	return file->deleted.count && bsearch(&row, file->deleted.items, file->deleted.count,
					      sizeof(row), compare_numbers);
}

static bool encode_positions(const struct lake_file *data, const struct parquet_schema *schema,
			     struct receiver to, struct error *err)
{
	struct buf row = {0};
	bool done = true;

	put32(&row, 0);
	entries_add(&row, schema->leaves.items[PATH].node, 0, 0, slice_of(data->entry.path));
	entries_add(&row, schema->leaves.items[POSITION].node, 0, 0, SLICE("position"));
	memcpy(row.data, &(uint32_t){row.len - sizeof(uint32_t)}, sizeof(uint32_t));
	for (size_t i = 0; done && i < data->deleted.count; i++) {
		store_word(row.data + row.len - sizeof(int64_t), data->deleted.items[i] - 1);
		done = to.take(to.context, buf_slice(&row), err);
	}
	buf_free(&row);
	return done;
}

bool lake_deletes_store(const struct lake_table *table, const struct lake_file *data,
			struct iceberg_file *deletes, struct error *err)
{
	struct object_format format = lake_file_format(table->metadata, &delete_table);
	struct object_encoder *encoder = object_encoder_new(&format, NULL);
	/* Engines match a file to its deletes by the bounds of the path, which must be whole. */
	json_t *properties = json_pack("{ss}", METRICS_PROPERTY "default", "full");
	struct body body;

	deletes->content = ICEBERG_POSITION_DELETES;
	deletes->referenced_data_file = xstrdup(data->entry.path);
	bool done = encode_positions(data, format.parquet, object_encoder_input(encoder), err) &&
		    object_encoder_finish(encoder, &body, err) &&
		    iceberg_file_measure(deletes, body, &delete_table, properties, err) &&
		    files_create(table->stored->files, deletes->path, body, err) == STORE_OK;

	json_decref(properties);
	object_encoder_free(encoder);
	lake_file_format_free(&format);
	return done;
}
