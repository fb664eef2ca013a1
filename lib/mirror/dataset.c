#include "mirror/dataset.h"

#include "base/file.h"
#include "base/output.h"
#include "bigquery/letter_table.h"
#include "mirror/crew.h"
#include "mirror/report.h"
#include "mirror/table.h"

struct dataset_run {
	const struct mirror_run_options *options;
	struct bigquery *bq;
	struct strings tables;
	bool were_named;
	struct table_outcome *outcomes;
	enum exit_status status;
};

/* One whose name we could not have given it is not ours. */
static struct strings list_tables(const struct mirror_run_options *options, struct bigquery *bq)
{
	struct table_name any = mirror_table_name("--staging", options->staging, "TABLE");
	struct strings all = {0}, tables = {0};
	struct error err;

	mirror_check_call(tables_list(bq, any.project, any.dataset, &all, &err), &err);
	for (size_t i = 0; i < all.count; i++)
		if (table_name_is_valid(all.items[i]))
			LIST_PUSH(&tables, all.items[i]);
	return tables;
}

/* A slip here would put the column into the target. */
static void mention_unknown_exclusions(const struct mirror_run_options *options,
				       struct bigquery *bq, struct strings tables)
{
	struct strings unknown = settings_excluded_by_patterns(&options->settings);

	for (size_t i = 0; unknown.count && i < tables.count; i++) {
		struct table_name name =
			mirror_table_name("--staging", options->staging, tables.items[i]);
		struct column columns = {0};
		struct error ignored;
		json_t *table;

		if (tables_get(bq, &name, &table, &ignored) == TABLES_DONE &&
		    bq_table_from_json(&columns, table, &ignored))
			for (size_t j = unknown.count; j-- > 0;)
				if (column_find(&columns, slice_of(unknown.items[j])))
					unknown.items[j] = unknown.items[--unknown.count];
		column_free(&columns);
		json_decref(table);
	}
	for (size_t i = 0; i < unknown.count; i++)
		report("--settings excludes the column %s, which no table has", unknown.items[i]);
}

void mirror_list(const struct mirror_run_options *options, struct bigquery *bq)
{
	struct strings tables = list_tables(options, bq);

	mention_unknown_exclusions(options, bq, tables);
	for (size_t i = 0; i < tables.count; i++) {
		struct table_name name =
			mirror_table_name("--staging", options->staging, tables.items[i]);
		json_t *table = mirror_get_table(bq, &name);

		if (mirror_is_staging(table))
			buf_printf(&output, "%s\n", name.table);
		json_decref(table);
	}
}

/* Looking at every table is too much for each task of a scheduler, but not for a table's first. */
static bool needs_exclusions_checked(const struct dataset_run *run)
{
	bool lacks_target = false;

	if (!run->were_named || !settings_excluded_by_patterns(&run->options->settings).count)
		return !run->were_named;
	for (size_t i = 0; !lacks_target && i < run->tables.count; i++) {
		if (!table_name_is_valid(run->tables.items[i]))
			continue;
		struct table_name name =
			mirror_table_name("--target", run->options->target, run->tables.items[i]);
		struct error ignored;
		json_t *table;

		lacks_target = tables_get(run->bq, &name, &table, &ignored) != TABLES_DONE;
		json_decref(table);
	}
	return lacks_target;
}

static void mention_dead_letters(const struct mirror_run_options *options, struct bigquery *bq)
{
	struct table_name name = mirror_table_name("--staging", options->staging, LETTER_TABLE);
	struct error err;
	json_t *page;

	if (tables_get_rows(bq, &name, &page, &err) == TABLES_DONE &&
	    json_array_size(json_object_get(page, "rows")))
		report("%s holds dead letters, whose changes the mirror lacks; bq-write(1) shows how "
		       "to replay them",
		       name.path);
	json_decref(page);
}

static void work(size_t task, void *context)
{
	const struct dataset_run *run = context;
	const char *name = run->tables.items[task];

	tool_name = xformat("%s: %s", tool_name, name);
	mirror_table(run->options, run->bq, name, run->were_named, &run->outcomes[task]);
}

static void ended(size_t task, enum exit_status status, void *context)
{
	struct dataset_run *run = context;
	struct table_outcome *outcome = &run->outcomes[task];

	outcome->status = status;
	outcome->is_mirrored |= status != EXIT_DONE;
	if (status != EXIT_DONE && run->status != EXIT_FAILED)
		run->status = status;
	if (outcome->is_mirrored && !run->options->dry_run) {
		mirror_put_line(&output, run->tables.items[task], outcome);
		output_flush();
	}
}

static void write_metrics(const struct dataset_run *run, const char *path)
{
	struct buf text = {0};
	struct error err;

	mirror_put_metrics(&text, run->options->target, run->tables, run->outcomes);
	if (!file_replace(path, buf_slice(&text), &err))
		die("--metrics: %s", err.message);
}

static void conclude(const struct dataset_run *run)
{
	bool any = false;

	for (size_t i = 0; i < run->tables.count; i++)
		any |= run->outcomes[i].is_mirrored;
	if (!any)
		report("%s has no staging table yet; bq-write --create makes them",
		       run->options->staging);
	if (run->options->sweep)
		mirror_mention_unswept(run->tables, run->outcomes);
}

enum exit_status mirror_dataset(const struct mirror_dataset_options *options, struct bigquery *bq,
				struct strings names)
{
	struct dataset_run run = {&options->run, bq, .were_named = names.count};
	struct strings found = list_tables(run.options, bq);

	settings_mention_unused(&run.options->settings, found);
	for (size_t i = 0; i < names.count; i++)
		LIST_PUSH(&run.tables, settings_table_name(slice_of(names.items[i])));
	if (!names.count)
		run.tables = found;
	if (needs_exclusions_checked(&run))
		mention_unknown_exclusions(run.options, bq, found);
	mention_dead_letters(run.options, bq);
	run.outcomes = crew_shared_memory(run.tables.count, sizeof(*run.outcomes));
	for (size_t i = 0; i < run.tables.count; i++)
		run.outcomes[i].lag_ms = run.outcomes[i].merged_until_ms = OUTCOME_UNKNOWN;
	/* The scripts of a dry run must not mingle. */
	struct crew crew = {run.tables.count, run.options->dry_run ? 1 : options->jobs, work, ended,
			    &run};

	if (crew_run(&crew))
		conclude(&run);
	else if (run.status == EXIT_DONE)
		run.status = EXIT_TRY_AGAIN;
	if (options->metrics_file && !run.options->dry_run)
		write_metrics(&run, options->metrics_file);
	return run.status;
}
