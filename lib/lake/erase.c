#include "lake/erase.h"

#include <stdlib.h>

#include "compact/match.h"
#include "lake/deletes.h"
#include "lake/expiry.h"
#include "lake/reader.h"

struct erasing {
	struct lake_table *table;
	struct erase_options *options;
	erase_note *note;
	bool dry_run;
	struct matcher matcher;
	struct map judged; /* of file_verdicts by path, so that a second try reads only new files */
	struct lake_edit edit;
	int64_t rows[SIEVE_DROP + 1];
};

/* Of all its rows, the deleted ones too. */
struct file_verdicts {
	struct row_numbers rows[SIEVE_DROP + 1];
};

static void free_verdicts(void *memory)
{
	struct file_verdicts *verdicts = memory;

	for (size_t i = 0; verdicts && i < COUNT(verdicts->rows); i++)
		free(verdicts->rows[i].items);
	free(verdicts);
}

static enum sieve_verdict judge_row(struct erasing *erasing, struct record *rec,
				    const struct object_line *line)
{
	struct sieve_row row = {"", line, rec};
	struct error ignored;

	if (!record_parse(rec, line->text, &ignored) && !value_is(rec->root, VALUE_OBJECT))
		row.rec = NULL;
	enum sieve_verdict verdict = match_row(&erasing->matcher, &row);

	return verdict == SIEVE_UNSURE && erasing->options->unsure == UNSURE_ERASE ? SIEVE_DROP
										   : verdict;
}

static bool judge_file(struct erasing *erasing, const struct iceberg_file *file,
		       struct file_verdicts *verdicts, struct error *err)
{
	struct object_line line = {.first = true};
	struct record rec = {0};
	struct buf text = {0};
	struct lake_reader reader;
	bool done =
		lake_reader_open(&reader, erasing->table, file, erasing->edit.format.parquet, err);

	for (enum parquet_event event; done; text.len = 0, line.first = false) {
		if ((event = parquet_next(reader.parquet, &text, err)) == PARQUET_END)
			break;
		if (!(done = event == PARQUET_ROW || fail_in(err, "%s", file->path)))
			break;
		line.text = buf_slice(&text);
		line.number++;
		enum sieve_verdict verdict = judge_row(erasing, &rec, &line);

		if (verdict != SIEVE_KEEP)
			LIST_PUSH(&verdicts->rows[verdict], line.number);
	}
	lake_reader_close(&reader);
	record_free(&rec);
	buf_free(&text);
	return done;
}

/* A deleted row is still in its file, so it is doomed again, though not counted. */
static bool doom_rows(struct erasing *erasing, struct lake_file *file, struct error *err)
{
	struct map_entry *slot = map_entry(&erasing->judged, slice_of(file->entry.path));
	bool is_new = !slot->value;
	struct file_verdicts *verdicts =
		is_new ? slot->value = NEW(struct file_verdicts) : slot->value;

	if (is_new && !judge_file(erasing, &file->entry, verdicts, err)) {
		free_verdicts(verdicts);
		slot->value = NULL;
		return false;
	}
	if (!lake_deletes_read(file, erasing->table, err))
		return false;
	for (size_t verdict = 0; verdict < COUNT(verdicts->rows); verdict++)
		for (size_t i = 0; i < verdicts->rows[verdict].count; i++) {
			int64_t row = verdicts->rows[verdict].items[i];

			erasing->rows[verdict] += !lake_is_deleted(file, row);
			if (verdict == SIEVE_DROP)
				LIST_PUSH(&file->doomed, row);
		}
	lake_deletes_forget(file);
	return true;
}

static enum exit_status plan(struct lake_change *change, void *context, struct error *err)
{
	static const struct bin_rule rule = {.min_files = INT64_MAX, .is_gradual = true};
	struct erasing *erasing = context;

	lake_edit_free(&erasing->edit);
	json_decref(change->properties);
	change->properties = NULL;
	memset(erasing->rows, 0, sizeof(erasing->rows));
	if (!lake_edit_begin(&erasing->edit, erasing->table, err))
		return EXIT_FAILED;
	each_data_file(file, &erasing->edit.scan)
		if (!doom_rows(erasing, file, err))
			return EXIT_FAILED;
	if (!(erasing->dry_run || erasing->note(&erasing->edit, &change->properties, err)) ||
	    !lake_edit_write(&erasing->edit, &rule, erasing->dry_run, err))
		return EXIT_FAILED;
	lake_edit_describe(&erasing->edit, change);
	return EXIT_DONE;
}

/* A field that no row has is misspelt, unless the table has such a column. */
static bool check_fields(const struct erasing *erasing, struct error *err)
{
	const struct fields *fields = &erasing->options->fields;

	for (size_t i = 0; i < fields->count; i++)
		if (!(erasing->matcher.seen && erasing->matcher.seen[i].ever) &&
		    !shape_column_at(&erasing->table->metadata->schema->table, &fields->items[i]))
			return fail(err,
				    "no row has the field %s; is it misspelt, or within another?",
				    fields->items[i].text);
	return true;
}

static bool check_all_gone(const struct erasing *erasing, struct error *err)
{
	const char *name = erasing->table->stored->name;

	if (erasing->rows[SIEVE_NOTED])
		report("%s: %lld rows stay that have a value outside the named fields; to erase them, "
		       "name their fields too",
		       name, (long long)erasing->rows[SIEVE_NOTED]);
	if (erasing->matcher.met_hash && !erasing->options->values.has_hash)
		report("%s: " HASHES_STAY, name);
	return check_fields(erasing, err) &&
	       (!erasing->rows[SIEVE_UNSURE] || erasing->options->unsure == UNSURE_KEEP ||
		fail(err,
		     "not all may be gone: %lld rows may hold a value; run again with --unsure "
		     "erase or --unsure keep",
		     (long long)erasing->rows[SIEVE_UNSURE]));
}

/* The deleting of orphans does not reach a write.data.path, nor files that were imported. */
static void mention_outside(const struct erasing *erasing)
{
	char *folder = xformat("%.*s/data/", SLICE_ARG(erasing->table->metadata->location));

	each_data_file(file, &erasing->edit.scan)
		if (!slice_starts(slice_of(file->entry.path), folder)) {
			report("%s: no file outside %s is deleted, such as %s, so rows can stay there",
			       erasing->table->stored->name, folder, file->entry.path);
			break;
		}
	free(folder);
}

/* A commit keeps its parent, so it takes another to keep nothing older. */
static enum exit_status end_past(const struct erasing *erasing, int64_t read_at, struct error *err)
{
	struct lake_table *table = erasing->table;
	struct lake_change empty = {"append", .id = lake_new_id(table)};
	enum exit_status status =
		expiry_is_overdue(table) ? lake_commit(table, &empty, err) : EXIT_DONE;

	expiry_report_older(table, read_at);
	mention_outside(erasing);
	return status;
}

enum exit_status lake_erase(struct lake_table *table, struct erase_options *options,
			    erase_note *note, bool dry_run, struct lake_erasure *erasure,
			    struct error *err)
{
	struct erasing erasing = {table, options, note, dry_run,
				  .matcher = {&options->fields, .values = &options->values}};
	struct lake_change change = {.id = lake_new_id(table), .plan = plan, &erasing};
	enum exit_status status =
		dry_run ? plan(&change, &erasing, err) : lake_commit(table, &change, err);

	if (status == EXIT_DONE) {
		*erasure = (struct lake_erasure){erasing.rows[SIEVE_DROP], erasing.edit.counts};
		status = check_all_gone(&erasing, err) ? EXIT_DONE : EXIT_FAILED;
	}
	if (status == EXIT_DONE && !dry_run)
		status = end_past(&erasing, change.read_at, err);
	json_decref(change.properties);
	lake_edit_free(&erasing.edit);
	map_free(&erasing.judged, free_verdicts);
	matcher_free(&erasing.matcher);
	return status;
}
