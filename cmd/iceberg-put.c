#include "base/output.h"
#include "base/stop.h"
#include "base/utf8.h"
#include "ingest/sink.h"
#include "table/bigquery.h"

static struct stream_options stream_options;
static struct put_options options = PUT_DEFAULTS;
static struct catalog_options catalog;
static struct lake_options lake = LAKE_DEFAULTS;
static struct lake_setup setup = {.targets = {.options = &lake, .max_count = 1000},
				  .upsert = UPSERT_DEFAULTS,
				  .rows.converter.counts_cut_times = true};
static struct kafka_options kafka;
static struct column schema;
static const char *schema_file, *dead;

static const struct option_spec option_specs[] = {
	CATALOG_OPTIONS(&catalog),
	OPT_TEXT(0, "partition-by", "TERMS", &setup.rows.partition_by,
		 "for a new table, as 'day(ts),bucket(16,id)'"),
	OPT_TEXT(0, "location", "FOLDER", &setup.targets.creation.location,
		 "where a catalog is to put new tables"),
	OPT_PAIR(0, "table-property", "NAME=VALUE", &setup.targets.creation.properties,
		 "for a new table"),
	OPT_TEXT(0, "schema", "FILE", &schema_file, "a BigQuery schema, in place of the shapes"),
	OPT_FLAG(0, "drop-unknown", &setup.rows.drop_unknown,
		 "leave out fields that the table or --schema lacks"),
	OPT_CHOICE(0, "time-unit", TIME_UNIT_CHOICES, &setup.rows.converter.epoch_unit,
		   "of numbers in time columns"),
	OPT_FLAG(0, "append", &setup.appends_changes, "keep each change of cdc-unwrap as a row"),
	UPSERT_OPTIONS(&setup.upsert),
	OPT_COUNT(0, "max-tables", &setup.targets.max_count,
		  "fail at more tables than this (1000)"),
	OPT_TEXT(0, "dead", "DEST", &dead,
		 "takes dead letters: kafka:, pubsub:, a bucket or directory"),
	PUT_OPTIONS(&options),
	OPT_FLAG(0, "accept-rollback", &lake.accept_rollback,
		 "go on without what a rollback undid"),
	LAKE_OPTIONS(&lake),
	STREAM_OPTIONS(&stream_options),
	KAFKA_OPTIONS(&kafka),
	OPT_END,
};

static const struct command command = {
	.name = "iceberg-put",
	.synopsis = "[OPTION]... TABLE [FILE]...",
	.summary =
		"Append records or apply changes, once, to an Iceberg table that follows their columns.",
	.example =
		"kconsume -t logs -e | pb-decode --typed | iceberg-put 'lake/{type}'\n"
		"kconsume -t '^shop\\.' -e | cdc-unwrap --typed | iceberg-put 'lake/{_pipe.table}'",
	.options = option_specs,
	.role = STAGE_SINK,
};

/* A table that was made with a wrong one could never be written to. */
static void check_folder(const char *name, const char *uri)
{
	if (!files_can_locate(uri))
		die_usage("%s must be in gs:// or s3://, or an absolute path", name);
}

static void check_options(struct strings operands)
{
	const struct lake_creation *creation = &setup.targets.creation;
	struct iceberg_spec spec;
	struct error err;

	if (!operands.count)
		die_usage("a table is needed: NAMESPACE.NAME in a --catalog, or a location");
	if (!iceberg_spec_parse(&spec, setup.rows.partition_by, NULL, &err))
		die_usage("--partition-by: %s", err.message);
	if (creation->location && (!catalog.url || !utf8_valid(slice_of(creation->location))))
		die_usage("--location needs --catalog, and must be UTF-8");
	if (creation->location)
		check_folder("--location", creation->location);
	for (size_t i = 0; i < creation->properties.count; i++) {
		struct slice pair = slice_of(creation->properties.items[i]);

		if (!utf8_valid(pair) || !memchr(pair.data, '=', pair.len) ||
		    slice_starts(pair, "millrace.") || slice_starts(pair, "format-version="))
			die_usage("--table-property takes NAME=VALUE in UTF-8, and neither "
				  "format-version nor millrace's own");
		if (slice_starts(pair, "write.data.path=") ||
		    slice_starts(pair, "write.metadata.path="))
			check_folder(pair.data, strchr(pair.data, '=') + 1);
	}
	if (setup.appends_changes && (setup.upsert.key.count || setup.upsert.soft_delete))
		die_usage("--append applies no change, so it takes no --key and no --soft-delete");
	upsert_options_check(&setup.upsert);
	lake_options_check(&lake);
	options.strict = stream_options.strict;
	put_options_settle(&options);
}

static void open_all(const char *table)
{
	struct error err;

	if (schema_file && !bq_table_read(&schema, schema_file, &err))
		die("%s", err.message);
	setup.rows.schema = schema_file ? &schema : NULL;
	setup.targets.catalog = catalog_open(&catalog);
	setup.targets.claims.mention_others = options.account_implied;
	setup.targets.claims.account = slice_of(options.account ? options.account : "");
	lake_targets_open(&setup.targets, table, catalog.url ? '.' : '/',
			  setup.rows.converter.epoch_unit);
	setup.url = setup.targets.only ? setup.targets.only->table.stored->name : table;
	if (dead && !(setup.dead = outlet_open(dead, LETTER_WHOLE, &kafka, catalog.auth, &err)))
		die("--dead: %s", err.message);
}

int main(int argc, char **argv)
{
	struct strings operands = options_parse(&command, argc, argv);

	check_options(operands);
	open_all(operands.items[0]);
	stream_options.files =
		(struct strings){.items = operands.items + 1, .count = operands.count - 1};
	stop_catch_signals();
	struct stream *stream = stream_open(&stream_options);
	struct put_result result = lake_put(&setup, stream, &options);

	put_result_mention(&result, &options);
	if (result.status == EXIT_DONE)
		return stream_close(stream);
	report("%s", result.err.message);
	output_close();
	return (int)result.status;
}
