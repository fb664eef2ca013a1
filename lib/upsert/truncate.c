#include "upsert/truncate.h"

#include <stdlib.h>

#include "iceberg/metrics.h"
#include "lake/deletes.h"
#include "lake/reader.h"

static struct iceberg_bounds seq_bounds(const struct truncation *truncation,
					const struct lake_file *file)
{
	const struct column *seq = column_named(truncation->layout->table, SLICE(SEQ_COLUMN));

	return seq ? iceberg_file_bounds(&file->entry, seq)
		   : (struct iceberg_bounds){.may_be_null = true};
}

static bool is_below(const struct truncation *truncation, struct slice seq)
{
	return slice_compare(seq, slice_of(truncation->mirror->floor.text)) < 0;
}

void truncate_whole_files(struct truncation *truncation)
{
	if (truncation->mirror->is_soft || truncation->is_sweep)
		return;
	each_data_file(file, &truncation->edit->scan) {
		struct iceberg_value upper = seq_bounds(truncation, file).upper;

		file->is_doomed = upper.kind && is_below(truncation, upper.bytes);
	}
}

static bool check_not_later(const struct truncation *truncation, struct slice entries,
			    struct error *err)
{
	const struct layout *layout = truncation->layout;
	struct iceberg_value time = lake_value_in(entries, layout->schema, layout->own.source_time);

	return !time.kind || time.whole / 1000 <= truncation->mirror->snapshot.time_ms ||
	       fail(err, "a transaction that was open during the snapshot ranks below it, so a "
			 "sweep would delete its rows; take another snapshot, and sweep then");
}

static bool mark_deleted(const struct truncation *truncation, const struct parquet_repacker *copier,
			 const bool *kept, struct slice entries, struct error *err)
{
	const struct own_leaves *own = &truncation->layout->own;
	struct buf *row = &truncation->output->row;

	parquet_repack(copier, entries, kept, row);
	entries_add(row, own->seq, 0, own->seq->def, slice_of(truncation->mirror->floor.text));
	entries_add(row, own->deleted, 0, own->deleted->def, SLICE("\1"));
	return upsert_output_end_row(truncation->output, err);
}

struct file_truncation {
	struct truncation *truncation;
	bool *read, *kept; /* the leaves that are read, and those that a marked row keeps */
	struct parquet_repacker copier;
	struct buf entries;
};

static bool end_row(struct file_truncation *of, struct lake_file *file, int64_t row,
		    struct error *err)
{
	struct truncation *truncation = of->truncation;
	const struct layout *layout = truncation->layout;
	struct slice entries = buf_slice(&of->entries);

	if (!is_below(truncation, entries_value(entries, layout->schema, layout->own.seq)) ||
	    lake_value_in(entries, layout->schema, layout->own.deleted).whole)
		return true;
	LIST_PUSH(&file->doomed, row);
	truncation->rows++;
	return (!truncation->is_sweep || check_not_later(truncation, entries, err)) &&
	       (!truncation->mirror->is_soft ||
		mark_deleted(truncation, &of->copier, of->kept, entries, err));
}

static bool truncate_file(struct file_truncation *of, struct lake_file *file, struct error *err)
{
	const struct lake_table *table = of->truncation->edit->table;
	size_t next = 0, doomed_before = file->doomed.count;
	struct lake_reader reader;

	if (!lake_deletes_unite(file, table, err))
		return false;
	bool done = lake_picker_open(&reader, table, &file->entry, of->truncation->layout->schema,
				     of->read, err);

	for (int64_t row = 1; done && row <= file->entry.rows; row++, of->entries.len = 0)
		done = row_numbers_take(&file->deleted, &next, row) ||
		       (lake_pick(&reader, row, NULL, &of->entries, err) &&
			end_row(of, file, row, err));
	lake_reader_close(&reader);
	if ((int64_t)(file->deleted.count + file->doomed.count - doomed_before) ==
	    file->entry.rows) {
		file->is_doomed = true;
		free(file->doomed.items);
		file->doomed = (struct row_numbers){0};
	}
	lake_deletes_forget(file);
	return done;
}

bool truncate_rows(struct truncation *truncation, struct error *err)
{
	const struct layout *layout = truncation->layout;
	const struct own_leaves *own = &layout->own;
	struct file_truncation of = {truncation, layout_new_flags(layout), layout_new_flags(layout),
				     .copier = parquet_repacker_of(layout->schema, layout->schema)};
	bool done = !truncation->mirror->is_soft || !truncation->edit->scan.count ||
		    (own->seq && own->deleted) ||
		    fail(err, "it lacks the column " SEQ_COLUMN " or " DELETED_COLUMN);

	flags_set(of.read, &layout->schema->root, truncation->mirror->is_soft);
	flags_set(of.read, own->seq, true);
	flags_set(of.read, own->source_time, true);
	flags_set(of.kept, &layout->schema->root, true);
	flags_set(of.kept, own->seq, false);
	flags_set(of.kept, own->deleted, false);
	flags_set(of.kept, own->carried, false);
	each_data_file(file, &truncation->edit->scan) {
		struct iceberg_bounds bounds = seq_bounds(truncation, file);

		if (done && !file->is_doomed &&
		    (bounds.may_be_null || is_below(truncation, bounds.lower.bytes)))
			done = truncate_file(&of, file, err);
	}
	parquet_repacker_free(&of.copier);
	buf_free(&of.entries);
	free(of.read);
	free(of.kept);
	return done;
}
