#include "lake/edit.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/units.h"
#include "lake/deletes.h"
#include "lake/expiry.h"
#include "lake/reader.h"
#include "parquet/project.h"

/* Each holds a row group of its result. */
#define MAX_MERGES_AT_A_TIME 4
#define MAX_GRADUAL_MERGES 2
#define LARGE_MERGE_BYTES (4 * MIB)

struct edit_writing {
	struct lake_edit *edit;
	const struct bin_rule *rule;
	struct ledger_id id;
	struct bins bins;
	LIST(struct lake_file *) marked; /* that get a new file of deletes */
	struct iceberg_file *results;	 /* of each bin, then of each of those; or without a path */
};

bool lake_edit_begin(struct lake_edit *edit, struct lake_table *table, struct error *err)
{
	*edit = (struct lake_edit){
		table,
		.format = lake_file_format(table->metadata, &table->metadata->schema->table)};
	return lake_scan_read(&edit->scan, table, table->metadata->snapshot, err) &&
	       lake_deletes_link(&edit->scan, table, err);
}

static struct iceberg_file *new_result(const struct edit_writing *writing, size_t index,
				       const struct iceberg_file *beside)
{
	const struct lake_table *table = writing->edit->table;

	writing->results[index] = lake_new_file(table, &writing->id, index,
						iceberg_find_spec(table->metadata, beside->spec_id),
						buf_slice(&beside->partition));
	return &writing->results[index];
}

/* `*rows` is -1 if its values would have to be converted. */
static bool copy_file(const struct lake_edit *edit, struct lake_file *file,
		      struct object_encoder *encoder, int64_t *rows, struct error *err)
{
	struct lake_reader reader;

	if (!lake_deletes_unite(file, edit->table, err))
		return false;
	if (!(*rows = file->entry.rows - (int64_t)file->deleted.count))
		return true;
	bool done = lake_reader_open(&reader, edit->table, &file->entry, edit->format.parquet, err);

	if (done && parquet_is_copyable(reader.parquet)) {
		parquet_leave_out(reader.parquet, file->deleted);
		done = object_encoder_copy(encoder, parquet_writer_copy, reader.parquet, err) ||
		       fail_in(err, "%s", file->entry.path);
	} else {
		*rows = -1;
	}
	lake_reader_close(&reader);
	return done;
}

/* A file that cannot be copied is taken out of the bin. */
static bool merge_bin(void *context, size_t index, struct error *err)
{
	const struct edit_writing *writing = context;
	const struct lake_edit *edit = writing->edit;
	struct bin *bin = &writing->bins.items[index];
	struct object_encoder *encoder = object_encoder_new(&edit->format, NULL);
	int64_t total = 0, rows = 0;
	size_t kept = 0;
	struct body body;
	bool done = true;

	for (size_t i = 0; done && i < bin->files.count; i++) {
		struct lake_file *file = bin->files.items[i];

		done = copy_file(edit, file, encoder, &rows, err);
		lake_deletes_forget(file);
		if (rows >= 0) {
			total += rows;
			bin->files.items[kept++] = file;
		} else if (done && !writing->rule->is_gradual) {
			report("%s is left as it is: " STORED_OTHERWISE, file->entry.path);
		}
	}
	bin->files.count = kept;
	if (done && total) {
		struct iceberg_file *result =
			new_result(writing, index, &(*bin->files.items)->entry);

		/* So equality deletes that are committed meanwhile still apply to the rows. */
		result->sequence_number = edit->table->metadata->snapshot->sequence_number;
		done = object_encoder_finish(encoder, &body, err) &&
		       lake_store_data(edit->table, result, body, err) &&
		       (result->rows == total || fail(err, "%s has lost rows", result->path));
	}
	object_encoder_free(encoder);
	return done;
}

static bool store_deletes(void *context, size_t index, struct error *err)
{
	const struct edit_writing *writing = context;
	const struct lake_table *table = writing->edit->table;
	struct lake_file *file = writing->marked.items[index];

	if (!writing->rule->max_deleted)
		return fail(err,
			    "%s has rows to delete, and cannot be written again here; have "
			    "another engine rewrite it",
			    file->entry.path);
	bool done = lake_deletes_unite(file, table, err) &&
		    (!file->deleted.count ||
		     lake_deletes_store(
			     table, file,
			     new_result(writing, writing->bins.count + index, &file->entry), err));

	lake_deletes_forget(file);
	return done;
}

static bool is_input(const struct lake_edit *edit, const struct lake_file *file)
{
	return map_get(&edit->inputs, slice_of(file->entry.path));
}

static void add_input(struct lake_edit *edit, const struct lake_file *file, bool is_removed)
{
	struct lake_input *input = NEW(struct lake_input);

	*input = (struct lake_input){&file->entry, is_removed};
	map_entry(&edit->inputs, slice_of(file->entry.path))->value = input;
}

static void list_data(struct edit_writing *writing)
{
	struct lake_edit *edit = writing->edit;
	bool tidies = writing->rule->is_gradual && writing->rule->max_deleted;

	for (size_t bin = 0; bin < writing->bins.count; bin++)
		for (size_t i = 0; i < writing->bins.items[bin].files.count; i++)
			add_input(edit, writing->bins.items[bin].files.items[i], true);
	edit->counts.files_merged = (int64_t)edit->inputs.count;
	each_data_file(file, &edit->scan) {
		bool is_untidy = file->has_shared_deletes || file->own_deletes.count > 1;

		if (is_input(edit, file) ||
		    !(file->is_doomed || file->doomed.count || (tidies && is_untidy)))
			continue;
		add_input(edit, file, file->is_doomed);
		if (!file->is_doomed)
			LIST_PUSH(&writing->marked, file);
	}
}

/* A file of position deletes goes once each file that it names is gone or has a new one. */
static void list_deletes(struct lake_edit *edit)
{
	for (size_t i = 0; i < edit->scan.count; i++) {
		const struct lake_file *deletes = &edit->scan.items[i];
		size_t settled = 0;

		for (size_t j = 0; j < deletes->targets.count; j++)
			settled += is_input(edit, deletes->targets.items[j]);
		if (deletes->entry.content != ICEBERG_POSITION_DELETES ||
		    (!settled && deletes->targets.count))
			continue;
		add_input(edit, deletes, settled == deletes->targets.count);
		edit->counts.delete_files_removed += settled == deletes->targets.count;
	}
}

/* A mirror holds its changes meanwhile, and has no room for two large merges. */
static size_t merges_at_a_time(const struct edit_writing *writing)
{
	size_t most = writing->rule->is_gradual ? MAX_GRADUAL_MERGES : MAX_MERGES_AT_A_TIME;

	for (size_t i = 0; writing->rule->is_gradual && i < writing->bins.count; i++)
		if (writing->bins.items[i].bytes >= LARGE_MERGE_BYTES)
			most = 1;
	return MIN(most, writing->edit->table->dest.jobs);
}

bool lake_edit_write(struct lake_edit *edit, const struct bin_rule *rule, bool dry_run,
		     struct error *err)
{
	size_t jobs = edit->table->dest.jobs;
	struct edit_writing writing = {
		edit, rule, lake_new_id(edit->table),
		bins_plan(&edit->scan, edit->table->metadata, rule),
		.results = xcalloc(2 * edit->scan.count + 1, sizeof(struct iceberg_file))};
	bool done = dry_run || parallel_for(writing.bins.count, merges_at_a_time(&writing),
					    merge_bin, &writing, err);

	list_data(&writing);
	list_deletes(edit);
	done = done &&
	       (dry_run || parallel_for(writing.marked.count, jobs, store_deletes, &writing, err));
	for (size_t i = 0; i < writing.bins.count + writing.marked.count; i++) {
		if (writing.results[i].path)
			LIST_PUSH(&edit->added, writing.results[i]);
		edit->counts.files_written +=
			i < writing.bins.count && (dry_run || writing.results[i].path);
	}
	bins_free(&writing.bins);
	free(writing.marked.items);
	free(writing.results);
	return done;
}

void lake_edit_describe(const struct lake_edit *edit, struct lake_change *change)
{
	const struct iceberg_snapshot *head = edit->table->metadata->snapshot;
	bool adds_data = false;

	for (size_t i = 0; i < edit->added.count; i++)
		adds_data |= edit->added.items[i].content == ICEBERG_DATA;
	change->operation = !edit->inputs.count ? "append" : adds_data ? "overwrite" : "delete";
	change->added = edit->added;
	change->inputs = edit->inputs;
	change->read_at = head ? head->sequence_number : 0;
}

void lake_edit_free(struct lake_edit *edit)
{
	iceberg_files_free(&edit->added);
	map_free(&edit->inputs, free);
	lake_file_format_free(&edit->format);
	lake_scan_free(&edit->scan);
	*edit = (struct lake_edit){0};
}

enum exit_status lake_compact(struct lake_table *table, const struct bin_rule *rule, bool dry_run,
			      struct edit_counts *counts, struct error *err)
{
	struct lake_change change = {.id = lake_new_id(table)};
	struct lake_edit edit;
	enum exit_status status =
		lake_edit_begin(&edit, table, err) && lake_edit_write(&edit, rule, dry_run, err)
			? EXIT_DONE
			: EXIT_FAILED;

	lake_edit_describe(&edit, &change);
	change.operation = "replace";
	if (status == EXIT_DONE && !dry_run && (change.inputs.count || expiry_is_overdue(table)))
		status = lake_commit(table, &change, err);
	if (status == EXIT_DONE)
		*counts = edit.counts;
	lake_edit_free(&edit);
	return status;
}
