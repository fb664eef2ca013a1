#include "base/stop.h"
#include "bigquery/write.h"

#define MAX_IN_FLIGHT 64
#define DEFAULT_STALENESS_MS (15 * 60000LL)

static struct stream_options stream_options;
static struct bigquery bq;
static struct bq_write_setup setup = {
	.tables = {.access.bq = &bq, .max_count = 1000},
	.in_flight = 4,
	.linger_ms = 1000,
};
static struct bq_row_options rows;
static struct create_options layout = {.granularity = GRANULARITY_DAY, .max_staleness_ms = -1};
static struct kafka_options kafka;
static enum auth_mode auth;
static const char *project, *schema_file, *dead;

static const struct option_spec option_specs[] = {
	OPT_TEXT(0, "project", "ID", &project, "if TABLE names none [$GOOGLE_CLOUD_PROJECT]"),
	OPT_FLAG(0, "create", &setup.tables.create,
		 "make and alter tables by the shapes; TABLE may hold {FIELD}"),
	OPT_LIST(0, "partition-by", "COLUMN,...", &layout.partition_by,
		 "a new table takes the first time that it has"),
	OPT_CHOICE(0, "granularity", "hour|day|month|year", &layout.granularity,
		   "of those partitions (day)"),
	OPT_DURATION(0, "max-staleness", &layout.max_staleness_ms, "of a new --cdc table (15m)"),
	OPT_COUNT(0, "max-tables", &setup.tables.max_count, "fail at more tables than this (1000)"),
	OPT_TEXT(0, "schema", "FILE", &schema_file, "write these columns, and do not ask for them"),
	OPT_FLAG(0, "cdc", &rows.cdc, "apply each record's _op by primary key, in _seq order"),
	OPT_FLAG(0, "drop-unknown", &rows.drop_unknown, "leave out fields that the table lacks"),
	OPT_FLAG(0, "keep-pipe", &rows.keep_pipe, "store _pipe too, in a column of that name"),
	OPT_CHOICE(0, "time-unit", TIME_UNIT_CHOICES, &rows.epoch_unit,
		   "of numbers in time columns"),
	OPT_TEXT(0, "dead", "DEST", &dead,
		 "takes dead letters: kafka:, pubsub:, a bucket or directory"),
	LETTER_FORM_OPTION(&setup.form),
	OPT_COUNT('j', "jobs", &setup.in_flight, "requests in flight (4)"),
	OPT_DURATION(0, "max-age", &setup.linger_ms, "how long a row may wait for more (1s)"),
	AUTH_OPTION(&auth),
	STREAM_OPTIONS(&stream_options),
	KAFKA_OPTIONS(&kafka),
	OPT_END,
};

static const struct command command = {
	.name = "bq-write",
	.synopsis = "[OPTION]... [PROJECT.]DATASET.TABLE [FILE]...",
	.summary =
		"Stream records into BigQuery tables through the Storage Write API, at least once.",
	.example = "cdc-unwrap --typed changes.ndjson | bq-write --create 'staging.{_pipe.table}'",
	.options = option_specs,
	.role = STAGE_SINK,
};

static void check_options(struct strings operands)
{
	bool create = setup.tables.create;

	if (!operands.count)
		die_usage("a table is needed: [PROJECT.]DATASET.TABLE");
	if (setup.in_flight < 1 || setup.in_flight > MAX_IN_FLIGHT)
		die_usage("--jobs must be from 1 to %d", MAX_IN_FLIGHT);
	if (create && (schema_file || rows.drop_unknown))
		die_usage("--create gives every field a column; in place of --schema or "
			  "--drop-unknown, choose the fields with field-edit --keep");
	if (!create && (layout.partition_by.count || strchr(operands.items[0], '{')))
		die_usage("--partition-by and a {FIELD} in the table's name need --create");
	if (layout.granularity != GRANULARITY_DAY && !layout.partition_by.count)
		die_usage("--granularity needs --partition-by");
	if (layout.max_staleness_ms >= 0 && !(create && rows.cdc))
		die_usage("--max-staleness needs --create and --cdc");
}

int main(int argc, char **argv)
{
	struct strings operands = options_parse(&command, argc, argv);
	struct write_tables *tables = &setup.tables;
	struct error err;

	check_options(operands);
	if (layout.max_staleness_ms < 0)
		layout.max_staleness_ms = DEFAULT_STALENESS_MS;
	rows.by_shape = tables->create;
	tables->access.rows = rows;
	tables->options = layout;
	tables->template = table_template_parse(operands.items[0], rows.epoch_unit);
	bigquery_open(&bq, project, auth);
	append_api_open(&setup.api, auth);
	if (schema_file && !(tables->access.schema = document_read(schema_file, &err)))
		die("%s", err.message);
	write_tables_open(tables);
	if (dead && !(setup.dead = outlet_open(dead, setup.form, &kafka, auth, &err)))
		die("--dead: %s", err.message);
	stream_options.files =
		(struct strings){.items = operands.items + 1, .count = operands.count - 1};
	stop_catch_signals();
	struct stream *stream = stream_open(&stream_options);

	bq_write_run(&setup, stream);
	return stream_close(stream);
}
