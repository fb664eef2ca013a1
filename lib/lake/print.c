#include "lake/print.h"

#include <stdlib.h>
#include <strings.h>

#include "base/output.h"
#include "lake/accounts.h"
#include "lake/deletes.h"
#include "lake/reader.h"
#include "parquet/table.h"
#include "record/stream.h"
#include "json/write.h"

const struct iceberg_snapshot *lake_snapshot_named(const struct iceberg_metadata *metadata,
						   const char *name)
{
	int64_t id = document_integer(json_object_get(metadata->refs, name), "snapshot-id",
				      ICEBERG_NONE);

	if (id == ICEBERG_NONE)
		slice_to_int64(slice_of(name), &id);
	return iceberg_find_snapshot(metadata, id);
}

struct row_printer {
	struct parquet_schema schema;
	struct shape *shape; /* or NULL */
	struct record rec;
	struct buf row;
};

static bool print_row(struct row_printer *printer, struct error *err)
{
	if (!printer->shape) {
		buf_add_slice(&output, buf_slice(&printer->row));
		buf_add_char(&output, '\n');
		output_wrote();
		return true;
	}
	if (!record_parse(&printer->rec, buf_slice(&printer->row), err))
		return false;
	record_set_shape(&printer->rec, printer->shape);
	stream_emit(&printer->rec);
	return true;
}

static bool print_file(struct row_printer *printer, const struct lake_table *table,
		       struct lake_file *file, struct error *err)
{
	if (!lake_deletes_read(file, table, err))
		return false;
	struct lake_reader reader;
	bool done = lake_reader_open(&reader, table, &file->entry, &printer->schema, err);
	size_t next_deleted = 0;

	for (int64_t number = 1; done; number++) {
		printer->row.len = 0;
		enum parquet_event event = parquet_next(reader.parquet, &printer->row, err);

		if (event == PARQUET_END)
			break;
		done = (event == PARQUET_ROW &&
			(row_numbers_take(&file->deleted, &next_deleted, number) ||
			 print_row(printer, err))) ||
		       fail_in(err, "%s", file->entry.path);
	}
	lake_reader_close(&reader);
	lake_deletes_forget(file);
	return done;
}

static bool check_readable(const struct lake_file *file, struct error *err)
{
	if (file->equality_deletes)
		return fail(err, "%s: equality deletes are not supported", file->equality_deletes);
	return file->entry.content != ICEBERG_DATA ||
	       strcasecmp(file->entry.format, "parquet") == 0 ||
	       fail(err, "%s: files in %s are not supported", file->entry.path, file->entry.format);
}

bool lake_print_rows(const struct lake_table *table, const struct iceberg_snapshot *snapshot,
		     const struct iceberg_schema *schema, bool typed, struct error *err)
{
	struct row_printer printer = {0};
	struct lake_scan scan = {0};
	bool done = (!typed || (printer.shape = shape_of(column_copy(&schema->table), err))) &&
		    lake_scan_read(&scan, table, snapshot, err) &&
		    lake_deletes_link(&scan, table, err);

	parquet_schema_from_numbered(&printer.schema, &schema->table);
	for (size_t i = 0; done && i < scan.count; i++)
		done = check_readable(&scan.items[i], err);
	for (size_t i = 0; done && i < scan.count; i++)
		if (scan.items[i].entry.content == ICEBERG_DATA)
			done = print_file(&printer, table, &scan.items[i], err);
	lake_scan_free(&scan);
	parquet_schema_clear(&printer.schema);
	record_free(&printer.rec);
	buf_free(&printer.row);
	return done;
}

bool lake_print_files(const struct lake_table *table, const struct iceberg_snapshot *snapshot,
		      struct error *err)
{
	static const char *const contents[] = {"data", "position deletes", "equality deletes"};
	struct lake_scan scan = {0};
	bool done = lake_scan_read(&scan, table, snapshot, err);

	for (size_t i = 0; done && i < scan.count; i++) {
		const struct iceberg_file *file = &scan.items[i].entry;

		buf_add_str(&output, "{\"path\":");
		json_put_text(&output, slice_of(file->path));
		buf_printf(
			&output,
			",\"content\":\"%s\",\"rows\":%lld,\"bytes\":%lld,\"sequence\":%lld,\"partition\":",
			contents[file->content], (long long)file->rows, (long long)file->size,
			(long long)file->sequence_number);
		iceberg_partition_put_json(&output,
					   iceberg_find_spec(table->metadata, file->spec_id),
					   buf_slice(&file->partition));
		buf_add_str(&output, "}\n");
		output_wrote();
	}
	lake_scan_free(&scan);
	return done;
}

/* As a string, since jq would round it. */
static json_t *id_to_json(int64_t id)
{
	return id == ICEBERG_NONE ? json_null() : json_sprintf("%lld", (long long)id);
}

static json_t *time_to_json(int64_t ms)
{
	struct instant t = instant_from_count(ms, TIME_MILLIS);
	struct buf text = {0};

	if (!instant_in_range(t))
		return json_null();
	instant_format(&text, t);
	json_t *json = json_string(buf_str(&text));

	buf_free(&text);
	return json;
}

static void print_line(json_t *json)
{
	document_put(&output, json);
	buf_add_char(&output, '\n');
	output_wrote();
	json_decref(json);
}

void lake_print_snapshots(const struct iceberg_metadata *metadata)
{
	for (size_t i = 0; i < metadata->snapshots.count; i++) {
		const struct iceberg_snapshot *snapshot = &metadata->snapshots.items[i];
		json_t *refs = json_array(), *ref;
		const char *name;

		json_object_foreach(metadata->refs, name, ref)
			if (document_integer(ref, "snapshot-id", ICEBERG_NONE) == snapshot->id)
				json_array_append_new(refs, json_string(name));
		print_line(json_pack("{so so sI so so sO?}", "id", id_to_json(snapshot->id),
				     "parent", id_to_json(snapshot->parent_id), "sequence",
				     (json_int_t)snapshot->sequence_number, "time",
				     time_to_json(snapshot->timestamp_ms), "refs", refs, "summary",
				     snapshot->summary));
	}
}

bool lake_print_description(struct lake_table *table, struct error *err)
{
	const struct iceberg_metadata *metadata = table->metadata;
	struct buf spec = {0};

	if (!accounts_load(table, err))
		return false;
	json_t *properties = json_object();

	json_object_update(properties, metadata->properties);
	json_object_del(properties, ACCOUNTS_PROPERTY);
	iceberg_spec_describe(&spec, metadata->spec, &metadata->schema->table);
	print_line(json_pack("{ss% ss so so ss so so}", "location", metadata->location.data,
			     metadata->location.len, "metadata", table->stored->metadata_location,
			     "snapshot",
			     id_to_json(metadata->snapshot ? metadata->snapshot->id : ICEBERG_NONE),
			     "schema", iceberg_schema_to_json(metadata->schema), "partition_by",
			     buf_str(&spec), "properties", properties, "accounts",
			     ledger_accounts_to_json(&table->dest.ledger)));
	buf_free(&spec);
	return true;
}
