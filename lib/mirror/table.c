#include "mirror/table.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/instant.h"
#include "mirror/layout.h"
#include "mirror/progress.h"
#include "mirror/target.h"
#include "sql/staging.h"

/* How often an idle table's progress is written, so that it is not taken for one left behind. */
#define IDLE_NOTE_MS HOUR_MS

struct table_name mirror_table_name(const char *option, const char *dataset, const char *table)
{
	return table_name_parse(option, xformat("%s.%s", dataset, table));
}

bool mirror_is_staging(const json_t *table)
{
	const json_t *field;
	size_t i, found = 0;

	json_array_foreach(table_fields(table), i, field)
		found += document_text_is(field, "name", "_op") ||
			 document_text_is(field, "name", "_seq") ||
			 document_text_is(field, "name", "_unchanged") ||
			 document_text_is(field, "name", "_arrived_at");
	return found == 4;
}

static const char *time_text(int64_t ms)
{
	struct buf text = {0};

	instant_format(&text, instant_from_count(ms, TIME_MILLIS));
	return buf_str(&text);
}

/* Beside the target, and out of the way of the source's names. */
static struct table_name watermark_name(const struct table_run *run)
{
	return mirror_table_name("--target", run->options->target,
				 xformat("_%s_watermark", run->target.table));
}

/* The source may be another by now, whose changes rank below the deletes of the last. */
static void forget_deletes(struct table_run *run)
{
	struct table_name watermark = watermark_name(run);
	struct table_name deletes = table_name_beside(&watermark, MERGE_DELETES_SUFFIX);

	if (mirror_get_table(run->bq, &deletes))
		run_change(run, xformat("DROP TABLE IF EXISTS %s;", deletes.quoted), NULL);
}

static void sweep(struct table_run *run)
{
	if (!column_find(run->settings.mirror.columns, SLICE("_snapshot")))
		die("--sweep needs the column _snapshot, which bq-write --create gives a table");
	json_t *row = run_ask(run, staging_snapshot_query(run->staging.quoted));
	const char *snapshot = document_text(row, "snapshot");

	if (!snapshot)
		return;
	/* In a partition that got no row of the snapshot, cdc-unwrap cannot know of it. */
	if (json_integer_value(json_object_get(row, "misplaced")))
		die("a transaction that was open during the snapshot ranks below it, so a sweep "
		    "would delete its rows; take another snapshot, and sweep then");
	run_change(run, staging_sweep(run->staging.quoted, snapshot), NULL);
	snprintf(run->outcome->snapshot, sizeof(run->outcome->snapshot), "%s", snapshot);
}

static void merge(struct table_run *run, int64_t since_ms, int64_t end_ms)
{
	struct merge_options options = {
		.since = time_text(since_ms),
		.until = end_ms ? time_text(end_ms) : NULL,
		.watermark = watermark_name(run).path,
		.valid_from = run->settings.valid_from,
		.look_back_ms = run->settings.look_back_ms,
		.overlap_ms = run->options->overlap_ms,
	};

	run_change(run, merge_script(&run->settings.mirror, &options), NULL);
}

/* Merges all that waits, or one slice of it. True if there is more. */
static bool advance(struct table_run *run, struct merge_progress *progress)
{
	struct table_outcome *outcome = run->outcome;
	struct merge_backlog backlog = progress_backlog(run, *progress, 0);
	int64_t end_ms = backlog.first_arrival_ms + run->options->slice_ms;

	if (run->options->slice_ms && backlog.first_arrival_ms && end_ms < backlog.now_ms)
		backlog = progress_backlog(run, *progress, end_ms);
	else
		end_ms = 0;
	if (!backlog.is_empty) {
		int64_t began = clock_ms();

		merge(run, progress->until_ms, end_ms);
		int64_t lag = backlog.now_ms + (clock_ms() - began) - backlog.last_commit_ms;

		outcome->has_merged = true;
		outcome->rows += backlog.rows;
		if (backlog.last_commit_ms)
			outcome->lag_ms = lag > 0 ? lag : 0;
	}
	/* An idle table's query gets cheaper as the rows leave the overlap. */
	if (!backlog.is_empty || backlog.after.seen != progress->seen ||
	    backlog.after.until_ms - progress->until_ms > IDLE_NOTE_MS)
		progress_write(run, backlog.after);
	*progress = backlog.after;
	outcome->merged_until_ms = progress->until_ms;
	return end_ms;
}

/* Rows would then be missing without a word. Whoever goes back to 1970 has been told. */
static bool may_have_expired(const struct table_run *run, int64_t from_ms)
{
	const char *made = document_text(run->staging_table, "creationTime");
	int64_t oldest_ms = 0, expire_ms = table_layout_read(run->staging_table).expire_ms;

	if (made && slice_to_int64(slice_of(made), &oldest_ms))
		oldest_ms -= DAY_MS;
	if (from_ms > oldest_ms)
		oldest_ms = from_ms;
	return expire_ms && oldest_ms + expire_ms < clock_wall_ms() && run->options->since_ms > 0;
}

static struct merge_progress starting_point(struct table_run *run)
{
	struct merge_progress progress = progress_read(run);
	int64_t since_ms = run->options->since_ms;

	if (!progress.until_ms)
		forget_deletes(run);
	else if (may_have_expired(run, progress.until_ms - run->options->overlap_ms))
		die("%s may have expired from %s; take a new snapshot, then run this once with "
		    "--sweep --since 1970-01-01",
		    progress.until_ms == PROGRESS_REWOUND
			    ? "the old values of a column that was excluded or dropped"
			    : "changes that were not merged yet",
		    run->staging.path);
	if (since_ms < progress.until_ms)
		return (struct merge_progress){since_ms, 0};
	return progress;
}

void mirror_table(const struct mirror_run_options *options, struct bigquery *bq, const char *name,
		  bool was_named, struct table_outcome *outcome)
{
	struct table_run run = {options, bq, outcome,
				.staging = mirror_table_name("--staging", options->staging, name),
				.target = mirror_table_name("--target", options->target, name)};

	run.staging_table = mirror_get_table(bq, &run.staging);
	outcome->is_mirrored = was_named || mirror_is_staging(run.staging_table);
	if (!outcome->is_mirrored)
		return;
	if (!mirror_is_staging(run.staging_table))
		die("%s is no staging table; --list names those that there are", run.staging.path);
	run.target_table = mirror_get_table(bq, &run.target);
	if (!layout_settle(&run))
		return;
	if (!run.target_table && may_have_expired(&run, 0))
		die("changes have expired from %s, so a new target would lack rows; take a new "
		    "snapshot, then run this once with --since 1970-01-01",
		    run.staging.path);
	target_prepare(&run);
	if (options->sweep)
		sweep(&run);
	for (struct merge_progress progress = starting_point(&run); advance(&run, &progress);)
		continue;
}
