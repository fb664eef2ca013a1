#include "mirror/progress.h"

#include <xxhash.h>

#include "sql/staging.h"

#define STAGING_LABEL "millrace_staging"
#define UNTIL_LABEL "millrace_until"
#define SEEN_LABEL "millrace_seen"
#define COLUMN_LABEL "millrace_last_column"

static const char *as_label(const char *text)
{
	return xformat("%016llx", (unsigned long long)XXH3_64bits(text, strlen(text)));
}

/* Another table, or one made anew, may hold rows that arrived earlier. */
static const char *staging_identity(const struct table_run *run)
{
	const char *made = document_text(run->staging_table, "creationTime");

	return as_label(
		xformat("%s.%s %s", run->staging.dataset, run->staging.table, made ? made : ""));
}

static bool read_label(const json_t *labels, const char *name, int64_t *number)
{
	const char *text = document_text(labels, name);

	return text && slice_to_int64(slice_of(text), number);
}

struct merge_progress progress_read(const struct table_run *run)
{
	const json_t *labels = json_object_get(run->target_table, "labels");
	struct merge_progress progress;

	if (document_text_is(labels, STAGING_LABEL, staging_identity(run)) &&
	    read_label(labels, UNTIL_LABEL, &progress.until_ms) &&
	    read_label(labels, SEEN_LABEL, &progress.seen))
		return progress;
	return (struct merge_progress){0};
}

/* BigQuery leaves the labels alone that a patch does not name. */
static void write_labels(struct table_run *run, struct merge_progress progress,
			 const char *last_column)
{
	json_t *changes = json_pack("{s{ss ss ss}}", "labels", STAGING_LABEL, staging_identity(run),
				    UNTIL_LABEL, xformat("%lld", (long long)progress.until_ms),
				    SEEN_LABEL, xformat("%lld", (long long)progress.seen));

	if (last_column)
		json_object_set_new(json_object_get(changes, "labels"), COLUMN_LABEL,
				    json_string(as_label(last_column)));
	run_patch_target(run, NULL, changes);
	json_decref(changes);
}

void progress_write(struct table_run *run, struct merge_progress progress)
{
	const struct column *staging = run->settings.mirror.columns;

	write_labels(run, progress, staging->fields.items[staging->fields.count - 1].name);
}

/* Whether staging had `column` at the last merge. BigQuery adds columns at the end. */
static bool was_left_out(const struct table_run *run, const struct column *column)
{
	const json_t *labels = json_object_get(run->target_table, "labels");
	const struct column *staging = run->settings.mirror.columns;
	bool is_passed = false;

	for (size_t i = 0; i < staging->fields.count; i++) {
		const char *name = staging->fields.items[i].name;

		is_passed |= !strcmp(name, column->name);
		if (is_passed && document_text_is(labels, COLUMN_LABEL, as_label(name)))
			return true;
	}
	return false;
}

static int64_t number_in(const json_t *row, const char *name)
{
	return json_integer_value(json_object_get(row, name));
}

void progress_rewind(struct table_run *run, struct column_list columns)
{
	int64_t until_ms = progress_read(run).until_ms;

	if (!until_ms || !columns.count)
		return;
	json_t *row = run_ask(run, staging_values_query(&run->settings.mirror, columns, until_ms,
							run->options->overlap_ms));
	/* Once its values have expired, only the label tells a column from a new one. */
	bool may_be_gone = table_layout_read(run->staging_table).expire_ms &&
			   was_left_out(run, columns.items[0]);

	if (number_in(row, "older") || may_be_gone) {
		report("all of staging is to be merged again, for the values that the target lacks");
		write_labels(run, (struct merge_progress){.until_ms = PROGRESS_REWOUND}, NULL);
	} else if (number_in(row, "recent")) {
		write_labels(run, (struct merge_progress){.until_ms = until_ms}, NULL);
	}
	json_decref(row);
}

struct merge_backlog progress_backlog(struct table_run *run, struct merge_progress progress,
				      int64_t end_ms)
{
	json_t *row = run_ask(run, staging_backlog_query(&run->settings.mirror, progress.until_ms,
							 end_ms, run->options->overlap_ms));
	int64_t later = number_in(row, "later"), late = number_in(row, "earlier") - progress.seen;
	struct merge_backlog backlog = {
		.after = {end_ms ? end_ms : number_in(row, "now"), number_in(row, "recent")},
		.is_empty = !later && !late,
		.rows = later + (late > 0 ? late : 0),
		.now_ms = number_in(row, "now"),
		.first_arrival_ms = number_in(row, "first_arrival"),
		.last_commit_ms = number_in(row, "last_commit"),
	};

	json_decref(row);
	return backlog;
}
