#include <stdlib.h>

#include "base/output.h"
#include "lake/orphans.h"
#include "upsert/apply.h"
#include "upsert/erased.h"
#include "json/write.h"

static struct catalog_options catalog_options;
static struct lake_options lake = LAKE_DEFAULTS;
static struct bin_rule rule = {.min_files = 5};
static struct erase_options erase;
static bool dry_run, sweeps;
static int64_t age_ms = 3L * 24 * 60 * 60 * 1000;

static const struct option_spec option_specs[] = {
	CATALOG_OPTIONS(&catalog_options),
	OPT_SIZE(0, "target-size", &rule.target_bytes, "of merged files (the table's, or 256M)"),
	OPT_COUNT(0, "min-files", &rule.min_files, "leave a partition with fewer small ones (5)"),
	OPT_DURATION(0, "older-than", &age_ms, "delete unused files only from this age (3d)"),
	OPT_FLAG(0, "sweep", &sweeps, "end the rows that a mirror's last snapshot lacked"),
	ERASE_OPTIONS(&erase),
	OPT_FLAG('n', "dry-run", &dry_run, "change nothing, and count what would be done"),
	LAKE_OPTIONS(&lake),
	OPT_END,
};

static const struct command command = {
	.name = "iceberg-compact",
	.synopsis = "[OPTION]... TABLE...",
	.summary = "Merge an Iceberg table's small files, and delete those that no snapshot has.",
	.example = "iceberg-compact lake/*\n"
		   "iceberg-compact --erase email --values emails.txt lake/users",
	.options = option_specs,
};

static void print_count(const char *name, int64_t count)
{
	buf_printf(&output, ",\"%s\":%lld", name, (long long)count);
}

static enum exit_status maintain(struct lake_table *table, struct upsert_swept *swept,
				 struct error *err)
{
	enum exit_status status = catalog_exit_status(lake_load(table, err));
	struct lake_erasure done = {0};
	struct orphan_counts orphans = {0};
	struct error later;

	if (status != EXIT_DONE)
		return status;
	if (!lake_check_writable(table, err))
		return EXIT_FAILED;
	if (sweeps)
		status = upsert_sweep(table, dry_run, swept, err);
	if (status == EXIT_DONE)
		status = erase.fields.count ? lake_erase(table, &erase, upsert_note_erased, dry_run,
							 &done, err)
					    : lake_compact(table, &rule, dry_run, &done.files, err);
	/* A busy mirror may never let a merge through, and makes many orphans. */
	if (status == EXIT_DONE)
		status = lake_delete_orphans(table, age_ms, dry_run, &orphans, err);
	else if (status == EXIT_TRY_AGAIN &&
		 lake_delete_orphans(table, age_ms, dry_run, &orphans, &later) != EXIT_DONE)
		report("%s: %s", table->stored->name, later.message);
	buf_add_str(&output, "{\"table\":");
	json_put_text(&output, slice_of(table->stored->name));
	if (sweeps)
		print_count("swept", swept->rows);
	if (erase.fields.count)
		print_count("erased", done.rows);
	print_count("merged", done.files.files_merged);
	print_count("into", done.files.files_written);
	print_count("delete_files", done.files.delete_files_removed);
	print_count("deleted", orphans.files);
	print_count("deleted_bytes", orphans.bytes);
	buf_add_str(&output, "}\n");
	output_flush();
	return status;
}

/* A snapshot says nothing of an empty table. */
static void mention_unswept(struct strings tables, const struct upsert_swept *swept)
{
	const char *newest = "0";

	for (size_t i = 0; i < tables.count; i++)
		if (strcmp(swept[i].snapshot.text, newest) > 0)
			newest = swept[i].snapshot.text;
	for (size_t i = 0; i < tables.count; i++)
		if (swept[i].is_no_mirror)
			report("%s: no changes have been applied to it, so there is nothing to sweep",
			       tables.items[i]);
		else if (strcmp(swept[i].snapshot.text, newest) != 0)
			report("%s: not swept by the latest snapshot; if that took in this table, wait for "
			       "its end or, if the source's table is empty, TRUNCATE it there",
			       tables.items[i]);
}

int main(int argc, char **argv)
{
	struct strings operands = options_parse(&command, argc, argv);
	enum exit_status worst = EXIT_DONE;

	if (!operands.count)
		die_usage("a table is needed: NAMESPACE.NAME in a --catalog, or a location");
	lake_options_check(&lake);
	erase_options_settle(&erase);
	struct table_catalog *catalog = catalog_open(&catalog_options);
	struct upsert_swept *swept = xcalloc(operands.count, sizeof(*swept));

	for (size_t i = 0; i < operands.count; i++) {
		struct lake_table table;
		struct error err;
		enum exit_status status =
			lake_table_open(&table, catalog, operands.items[i], &lake, &err)
				? maintain(&table, &swept[i], &err)
				: EXIT_FAILED;

		if (status != EXIT_DONE)
			report("%s: %s", operands.items[i], err.message);
		if (status != EXIT_DONE && worst != EXIT_FAILED)
			worst = status;
		lake_table_free(&table);
	}
	if (sweeps)
		mention_unswept(operands, swept);
	free(swept);
	erase_report_unmet(&erase.values);
	catalog_close(catalog);
	output_close();
	return worst;
}
