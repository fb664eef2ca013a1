#include "upsert/apply.h"

#include <stdlib.h>

#include "lake/reader.h"
#include "upsert/fold.h"
#include "upsert/lookup.h"
#include "upsert/tombstones.h"
#include "upsert/truncate.h"

#define MIN_FILES_TO_MERGE 4
/* A merge holds a row group of its source and of its result, beside the batch's changes. */
#define GROUP_BYTES (8 * MIB)

/* Of one plan. */
struct application {
	struct upsert *upsert;
	struct lake_mirror mirror;
	struct layout layout;
	struct changed_keys keys;
	struct fold *fold;
	struct upsert_output output;
	struct new_tombstones tombstones;
	LIST(const struct changed_key *) heirs; /* that inherit from their stored rows */
};

/* Adds what the batch knows to what the table knows now. */
static bool join_mirror(struct lake_mirror *mirror, const struct lake_mirror *ours)
{
	if (!mirror->key.count) {
		mirror->is_soft = ours->is_soft;
		for (size_t i = 0; i < ours->key.count; i++)
			LIST_PUSH(&mirror->key, xstrdup(ours->key.items[i]));
	}
	if (strcmp(ours->floor.text, mirror->floor.text) > 0)
		mirror->floor = ours->floor;
	source_snapshot_raise(&mirror->snapshot, &ours->snapshot);
	return !ours->key.count ||
	       (mirror->is_soft == ours->is_soft && lake_mirror_has_key(mirror, &ours->key));
}

static bool check_no_equality_deletes(const struct lake_scan *scan, struct error *err)
{
	for (size_t i = 0; i < scan->count; i++)
		if (scan->items[i].equality_deletes)
			return fail(err,
				    "changes cannot be applied beside equality deletes, as in %s; "
				    "have the engine that wrote them compact the table",
				    scan->items[i].equality_deletes);
	return true;
}

static bool write_row(struct application *app, struct error *err)
{
	fold_put_entries(app->fold, &app->output.row);
	return upsert_output_end_row(&app->output, err);
}

/* New rows keep the order in which they came, which mostly is that of rising keys and times. */
static bool settle_keys(struct application *app, struct error *err)
{
	const struct changes *changes = app->upsert->changes;
	const struct changed_key **by_arrival = xcalloc(changes->count + 1, sizeof(void *));
	bool done = true;

	for (size_t i = 0; i < app->keys.count; i++)
		by_arrival[app->keys.items[i].changes[0] - changes->items] = &app->keys.items[i];
	for (size_t i = 0; done && i < changes->count; i++) {
		const struct changed_key *key = by_arrival[i];
		enum key_fate fate = key ? fold_key(app->fold, key) : KEY_STAYS;

		if (fate != KEY_STAYS && key->file)
			LIST_PUSH(&key->file->doomed, key->row);
		if (fate == KEY_DELETED)
			tombstones_add(&app->tombstones,
				       app->keys.queries[key - app->keys.items].hash,
				       &changes->items[i].seq);
		if (fate == KEY_INHERITS)
			LIST_PUSH(&app->heirs, key);
		done = fate != KEY_WRITTEN || write_row(app, err);
	}
	free(by_arrival);
	return done;
}

static bool inherit_from_file(struct application *app, const struct changed_key **heirs,
			      size_t count, struct error *err)
{
	bool *wanted = layout_new_flags(&app->layout);
	struct lake_reader reader;

	for (size_t i = 0; i < count; i++) {
		fold_key(app->fold, heirs[i]);
		const bool *inherited = fold_inherited(app->fold);

		for (size_t leaf = 0; leaf < app->layout.schema->leaves.count; leaf++)
			wanted[leaf] |= inherited[leaf];
	}
	bool done = lake_picker_open(&reader, app->upsert->table, &heirs[0]->file->entry,
				     app->layout.schema, wanted, err);

	for (size_t i = 0; done && i < count; i++) {
		fold_key(app->fold, heirs[i]);
		done = lake_pick(&reader, heirs[i]->row, fold_inherited(app->fold),
				 &app->output.row, err) &&
		       write_row(app, err);
	}
	lake_reader_close(&reader);
	free(wanted);
	return done;
}

static int compare_places(const void *a, const void *b)
{
	const struct changed_key *first = *(const struct changed_key *const *)a;
	const struct changed_key *second = *(const struct changed_key *const *)b;

	if (first->file != second->file)
		return first->file < second->file ? -1 : 1;
	return (first->row > second->row) - (first->row < second->row);
}

static bool inherit(struct application *app, struct error *err)
{
	const struct changed_key **heirs = app->heirs.items;

	if (app->heirs.count)
		qsort(heirs, app->heirs.count, sizeof(void *), compare_places);
	for (size_t first = 0, end = 0; first < app->heirs.count; first = end) {
		while (end < app->heirs.count && heirs[end]->file == heirs[first]->file)
			end++;
		if (!inherit_from_file(app, heirs + first, end - first, err))
			return false;
	}
	return true;
}

static bool decide(struct application *app, struct error *err)
{
	struct upsert *upsert = app->upsert;
	const struct changes *changes = upsert->changes;
	struct truncation truncation = {&upsert->edit, &app->layout, &app->mirror, &app->output,
					.is_sweep = upsert->is_sweep};

	keys_gather(&app->keys, changes, &app->mirror, &app->layout,
		    keys_seed(upsert->table->metadata));
	app->fold = fold_new(changes, &app->mirror, &app->layout);
	if (changes->truncates)
		truncate_whole_files(&truncation);
	bool done = lookup_keys(&app->keys, &upsert->edit, &app->mirror, changes->store, err) &&
		    settle_keys(app, err) && inherit(app, err) &&
		    (!changes->truncates || truncate_rows(&truncation, err));

	upsert->rows_ended = truncation.rows;
	fold_free(app->fold);
	keys_free(&app->keys);
	return done;
}

static bool store(struct application *app, struct error *err)
{
	struct upsert *upsert = app->upsert;
	const struct upsert_options *options = upsert->changes->store->options;
	struct bin_rule rule = {0, MIN_FILES_TO_MERGE, options->max_deleted, .is_gradual = true,
				.changes = (int64_t)upsert->changes->count};

	if (options->copy_on_write ||
	    document_text_is(upsert->table->metadata->properties, COPY_PROPERTY, COPY_ON_WRITE))
		rule.max_deleted = 0;
	if (!upsert_output_upload(&app->output, upsert->table, &upsert->edit.added, err))
		return false;
	size_t written = upsert->edit.added.count;

	if (!lake_edit_write(&upsert->edit, &rule, false, err) ||
	    !tombstones_store(&app->tombstones, upsert->table, &app->mirror,
			      options->forgets_deletes, err))
		return false;
	upsert->written = (struct iceberg_files){upsert->edit.added.items, .count = written};
	upsert->properties = lake_mirror_properties(&app->mirror, upsert->table->metadata);
	return true;
}

static bool apply(struct application *app, struct error *err)
{
	struct upsert *upsert = app->upsert;
	const struct iceberg_metadata *metadata = upsert->table->metadata;

	if (!iceberg_spec_check(metadata->spec, err) ||
	    !lake_edit_begin(&upsert->edit, upsert->table, err) ||
	    !check_no_equality_deletes(&upsert->edit.scan, err))
		return false;
	upsert->edit.format.group_bytes = GROUP_BYTES;
	upsert_output_begin(&app->output, &upsert->edit.format, metadata->spec);
	bool done = layout_make(&app->layout, &metadata->schema->table, upsert->edit.format.parquet,
				&app->mirror, &upsert->changes->rows->blend, err) &&
		    decide(app, err) && (upsert->is_dry_run || store(app, err));

	upsert_output_free(&app->output);
	layout_free(&app->layout);
	return done;
}

enum exit_status upsert_plan(struct lake_change *change, void *context, struct error *err)
{
	struct upsert *upsert = context;
	const struct iceberg_metadata *metadata = upsert->table->metadata;
	struct application app = {.upsert = upsert};
	enum exit_status status = EXIT_FAILED;

	upsert_free(upsert);
	if (!lake_mirror_read(&app.mirror, metadata, err)) {
		status = EXIT_FAILED;
	} else if (!join_mirror(&app.mirror, &upsert->changes->mirror) ||
		   !lake_rows_fit(upsert->changes->rows, metadata, err)) {
		error_set(err,
			  "another writer has changed its key or columns meanwhile; run again");
		status = EXIT_TRY_AGAIN;
	} else if (apply(&app, err)) {
		lake_edit_describe(&upsert->edit, change);
		change->properties = upsert->properties;
		status = EXIT_DONE;
	}
	lake_mirror_free(&app.mirror);
	buf_free(&app.tombstones.lines);
	free(app.heirs.items);
	return status;
}

void upsert_free(struct upsert *upsert)
{
	lake_edit_free(&upsert->edit);
	json_decref(upsert->properties);
	upsert->properties = NULL;
	upsert->written.count = 0;
}

/* Every row of a snapshot has the same `_seq`, so a truncate with that one spares just those. */
enum exit_status upsert_sweep(struct lake_table *table, bool dry_run, struct upsert_swept *swept,
			      struct error *err)
{
	static const struct upsert_options options = UPSERT_DEFAULTS;
	struct change_store store = {.options = &options};
	struct lake_rows no_rows = {0};
	struct changes changes;
	struct upsert upsert = {table, &changes, .is_sweep = true, .is_dry_run = dry_run};
	struct lake_change change = {.id = lake_new_id(table), .plan = upsert_plan, &upsert};
	enum exit_status status = changes_begin(&changes, &store, &no_rows, table->metadata, err)
					  ? EXIT_DONE
					  : EXIT_FAILED;

	changes.mirror.floor = changes.mirror.snapshot.seq;
	changes.truncates = 1;
	if (status == EXIT_DONE && *changes.mirror.floor.text)
		status = dry_run ? upsert_plan(&change, &upsert, err)
				 : lake_commit(table, &change, err);
	if (status == EXIT_DONE)
		*swept = (struct upsert_swept){
			upsert.rows_ended,
			!document_text(table->metadata->properties, MIRROR_PROPERTY),
			changes.mirror.floor};
	upsert_free(&upsert);
	changes_free(&changes);
	lake_rows_free(&no_rows);
	return status;
}
