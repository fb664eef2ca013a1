#include "lake/table.h"

#include <stdlib.h>
#include <strings.h>

#include "base/clock.h"
#include "iceberg/metrics.h"
#include "parquet/table.h"

#define FRESH_MS 1000

void lake_options_check(const struct lake_options *options)
{
	if (options->jobs < 1 || options->jobs > MAX_JOBS)
		die_usage("--jobs must be from 1 to %d", MAX_JOBS);
}

bool lake_table_open(struct lake_table *table, struct table_catalog *catalog, const char *name,
		     const struct lake_options *options, struct error *err)
{
	*table = (struct lake_table){.dest.jobs = options->jobs,
				     .stored = catalog_table_new(catalog, name, err),
				     .options = options};
	if (table->stored)
		table->metadata = &table->stored->metadata;
	return table->stored;
}

void lake_table_free(struct lake_table *table)
{
	if (table->stored)
		catalog_table_free(table->stored);
	ledger_free(&table->dest.ledger);
}

enum catalog_status lake_load(struct lake_table *table, struct error *err)
{
	table->loaded_at = clock_ms();
	return catalog_load(table->stored, err);
}

enum catalog_status lake_refresh(struct lake_table *table, struct error *err)
{
	if (table->metadata->json && !table->metadata->lacks_history &&
	    clock_ms() - table->loaded_at < FRESH_MS)
		return CATALOG_OK;
	return lake_load(table, err);
}

bool lake_check_writable(const struct lake_table *table, struct error *err)
{
	if (table->metadata->format_version != 2)
		return fail(err, "only tables of format 2 can be changed; set its property "
				 "format-version to 2 with another engine");
	if (document_text(table->metadata->properties, "encryption.key-id"))
		return fail(err, "encrypted tables are not supported");
	return catalog_check_at_home(table->stored, err);
}

static void put_folder(struct buf *out, const struct lake_table *table, const char *property,
		       const char *usual)
{
	const char *path = document_text(table->metadata->properties, property);

	if (path)
		buf_printf(out, "%.*s/", SLICE_ARG(slice_without_suffix(slice_of(path), "/")));
	else
		buf_printf(out, "%.*s/%s/", SLICE_ARG(table->metadata->location), usual);
}

void lake_put_data_folder(struct buf *out, const struct lake_table *table)
{
	put_folder(out, table, "write.data.path", "data");
}

void lake_put_metadata_folder(struct buf *out, const struct lake_table *table)
{
	put_folder(out, table, "write.metadata.path", "metadata");
}

struct ledger_id lake_new_id(const struct lake_table *table)
{
	int64_t swept = iceberg_number(table->metadata->properties, SWEPT_PROPERTY, 0);

	return ledger_id_new(swept < ID_MAX_TIME ? swept : 0);
}

struct iceberg_file lake_new_file(const struct lake_table *table, const struct ledger_id *id,
				  size_t index, const struct iceberg_spec *spec, struct slice tuple)
{
	char *name = layout_final_name(SLICE(""), id, index, ".parquet");
	struct buf uri = {0};

	lake_put_data_folder(&uri, table);
	iceberg_partition_put_path(&uri, spec, tuple);
	buf_add_str(&uri, name);
	struct iceberg_file file = iceberg_file_new(buf_str(&uri), spec->id, tuple);

	buf_free(&uri);
	free(name);
	return file;
}

bool lake_store_data(const struct lake_table *table, struct iceberg_file *file, struct body body,
		     struct error *err)
{
	return iceberg_file_measure(file, body, &table->metadata->schema->table,
				    table->metadata->properties, err) &&
	       files_create(table->stored->files, file->path, body, err) == STORE_OK;
}

struct object_format lake_file_format(const struct iceberg_metadata *metadata,
				      const struct column *table)
{
	static const char *const codecs[] = {[PARQUET_ZSTD] = "zstd",
					     [PARQUET_SNAPPY] = "snappy",
					     [PARQUET_GZIP] = "gzip",
					     [PARQUET_UNCOMPRESSED] = "uncompressed"};
	const char *codec = document_text(metadata->properties, "write.parquet.compression-codec");
	struct parquet_schema *schema = NEW(struct parquet_schema);
	struct object_format format = {.parquet = schema};

	parquet_schema_from_numbered(schema, table);
	for (size_t i = 0; codec && i < COUNT(codecs); i++)
		if (strcasecmp(codec, codecs[i]) == 0)
			format.parquet_compression = i;
	return format;
}

void lake_file_format_free(struct object_format *format)
{
	parquet_schema_free((struct parquet_schema *)format->parquet);
	format->parquet = NULL;
}

bool lake_read_list(const struct lake_table *table, const struct iceberg_snapshot *snapshot,
		    struct iceberg_manifests *manifests, struct error *err)
{
	size_t before = manifests->count;
	struct buf bytes = {0};

	if (!snapshot)
		return true;
	const char *uri = snapshot->manifest_list;

	if (!uri)
		return fail(err, "the snapshot %lld has no manifest list, which is not supported",
			    (long long)snapshot->id);
	bool done =
		files_get(table->stored->files, uri, &bytes, err) == STORE_OK &&
		(iceberg_list_read(buf_slice(&bytes), manifests, err) || fail_in(err, "%s", uri));

	buf_free(&bytes);
	/* Avro cannot tell that a file was cut after its header. */
	if (done && manifests->count == before &&
	    iceberg_number(snapshot->summary, "total-data-files", 0) > 0)
		return fail(err, "%s: damaged: it is empty, and its snapshot is not", uri);
	return done;
}

struct manifests_read {
	const struct lake_table *table;
	const struct iceberg_manifest *manifests;
	struct iceberg_files *parts;
};

static bool read_manifest(void *context, size_t index, struct error *err)
{
	const struct manifests_read *read = context;
	const struct iceberg_manifest *manifest = &read->manifests[index];
	struct buf bytes = {0};
	bool done =
		files_get(read->table->stored->files, manifest->path, &bytes, err) == STORE_OK &&
		(iceberg_manifest_read(buf_slice(&bytes), manifest, read->table->metadata,
				       &read->parts[index], err) ||
		 fail_in(err, "%s", manifest->path));

	buf_free(&bytes);
	return done;
}

bool lake_read_manifests(const struct lake_table *table, const struct iceberg_manifest *manifests,
			 size_t count, struct iceberg_files *files, struct error *err)
{
	struct manifests_read read = {table, manifests, xcalloc(count + 1, sizeof(*read.parts))};
	bool done = parallel_for(count, table->dest.jobs, read_manifest, &read, err);

	for (size_t i = 0; i < count; i++) {
		for (size_t j = 0; j < read.parts[i].count; j++)
			LIST_PUSH(files, read.parts[i].items[j]);
		free(read.parts[i].items);
	}
	free(read.parts);
	return done;
}
