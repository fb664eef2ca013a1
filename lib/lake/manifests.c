#include "lake/manifests.h"

#include <stdlib.h>

#include "base/units.h"

/*
 * So many manifests of about one size become one. A table then has a few dozen, and an entry is
 * written again only a few times in its life, however large the table grows.
 */
#define FAN_IN 16
#define MAX_MERGED 256
#define FULL_BYTES (2 * MIB)

static bool store_avro(struct manifest_plan *plan, const struct buf *bytes, struct error *err)
{
	plan->uri.len = 0;
	lake_put_metadata_folder(&plan->uri, plan->table);
	buf_printf(&plan->uri, "%s-%zu.avro", plan->change->id.text, plan->written++);
	return files_create(plan->table->stored->files, buf_str(&plan->uri),
			    body_of(buf_slice(bytes)), err) == STORE_OK;
}

static bool write_manifest(struct manifest_plan *plan, const struct iceberg_files *files,
			   struct iceberg_manifests *out, struct error *err)
{
	const struct iceberg_metadata *metadata = plan->table->metadata;
	const struct iceberg_spec *spec = iceberg_find_spec(metadata, files->items->spec_id);
	struct buf bytes = {0};

	if (!spec)
		return fail(err, "its partition spec has been removed meanwhile");
	if (!iceberg_spec_check(spec, err))
		return false;
	struct iceberg_manifest manifest =
		iceberg_manifest_write(files, metadata, plan->snapshot_id, &bytes);
	bool done = store_avro(plan, &bytes, err);

	manifest.path = xstrdup(buf_str(&plan->uri));
	LIST_PUSH(out, manifest);
	buf_free(&bytes);
	return done;
}

/* One for each run of files with the same spec and content. */
static bool write_added(struct manifest_plan *plan, struct error *err)
{
	const struct iceberg_files *added = &plan->change->added;

	for (size_t first = 0, end = 0; first < added->count; first = end) {
		while (end < added->count &&
		       added->items[end].spec_id == added->items[first].spec_id &&
		       added->items[end].content == added->items[first].content)
			end++;
		if (!write_manifest(
			    plan,
			    &(struct iceberg_files){added->items + first, .count = end - first},
			    &plan->added, err))
			return false;
	}
	return true;
}

/* Equality deletes go by sequence numbers, which a compaction keeps; these go by paths. */
static bool may_delete_from_inputs(const struct lake_change *change,
				   const struct iceberg_file *file)
{
	if (file->content != ICEBERG_POSITION_DELETES ||
	    (file->file_sequence_number != ICEBERG_NONE &&
	     file->file_sequence_number <= change->read_at))
		return false;
	if (file->referenced_data_file)
		return map_get(&change->inputs, slice_of(file->referenced_data_file));
	for (size_t i = 0; i < change->inputs.count; i++) {
		const struct lake_input *input = change->inputs.entries[i].value;

		if (input->file->spec_id == file->spec_id &&
		    slice_equal(buf_slice(&input->file->partition), buf_slice(&file->partition)))
			return true;
	}
	return false;
}

/* The entry of a removed file lives on, and its bounds may be values that have been erased. */
static void forget_bounds(struct iceberg_file *file)
{
	buf_free(&file->lower_bounds.avro);
	buf_free(&file->upper_bounds.avro);
	file->lower_bounds = file->upper_bounds = (struct iceberg_items){0};
}

struct carrying {
	struct iceberg_manifests out;
	size_t inputs_found;
	bool has_new_deletes;
};

static bool carry(struct manifest_plan *plan, const struct iceberg_manifest *manifest,
		  struct carrying *carrying, struct error *err)
{
	const struct lake_change *change = plan->change;
	struct iceberg_files files = {0};
	bool done = true, has_inputs = false, is_edited = false;

	if (!manifest->file_counts[ICEBERG_ADDED] && !manifest->file_counts[ICEBERG_EXISTING])
		return true;
	if (change->inputs.count && !map_get(&plan->untouched, slice_of(manifest->path)))
		done = lake_read_manifests(plan->table, manifest, 1, &files, err);
	for (struct iceberg_file *file = files.items; file < files.items + files.count; file++) {
		const struct lake_input *input = map_get(&change->inputs, slice_of(file->path));

		file->status = input && input->is_removed ? ICEBERG_DELETED : ICEBERG_EXISTING;
		if (file->status == ICEBERG_DELETED)
			forget_bounds(file);
		is_edited |= file->status == ICEBERG_DELETED;
		has_inputs |= input != NULL;
		carrying->inputs_found += input != NULL;
		carrying->has_new_deletes |= !input && may_delete_from_inputs(change, file);
	}
	if (files.count && !has_inputs)
		map_entry(&plan->untouched, slice_of(manifest->path))->value = plan;
	if (!is_edited)
		LIST_PUSH(&carrying->out, iceberg_manifest_copy(manifest));
	done = done && (!is_edited || write_manifest(plan, &files, &carrying->out, err));
	iceberg_files_free(&files);
	return done;
}

/* -1 if it is not to be merged. */
static int tier_of(const struct manifest_plan *plan, const struct iceberg_manifest *manifest)
{
	const struct iceberg_spec *spec =
		iceberg_find_spec(plan->table->metadata, manifest->spec_id);
	int64_t files =
		manifest->file_counts[ICEBERG_ADDED] + manifest->file_counts[ICEBERG_EXISTING];
	struct error ignored;
	int tier = 0;

	if (manifest->sequence_number == ICEBERG_NONE || manifest->size >= FULL_BYTES || !spec ||
	    !iceberg_spec_check(spec, &ignored))
		return -1;
	for (; files >= FAN_IN; files /= FAN_IN)
		tier++;
	return tier;
}

static bool are_peers(const struct manifest_plan *plan, const struct iceberg_manifest *a,
		      const struct iceberg_manifest *b)
{
	return a->spec_id == b->spec_id && a->content == b->content &&
	       tier_of(plan, a) == tier_of(plan, b);
}

static bool merge(struct manifest_plan *plan, struct iceberg_manifests *list, size_t first,
		  struct error *err)
{
	struct iceberg_manifests taken = {0};
	struct iceberg_files files = {0};
	size_t kept = first;
	int64_t bytes = 0;

	for (size_t i = first; i < list->count; i++) {
		if (!taken.count || (taken.count < MAX_MERGED && bytes < 2 * FULL_BYTES &&
				     are_peers(plan, taken.items, &list->items[i]))) {
			bytes += list->items[i].size;
			LIST_PUSH(&taken, list->items[i]);
		} else {
			list->items[kept++] = list->items[i];
		}
	}
	list->count = kept;
	bool done = lake_read_manifests(plan->table, taken.items, taken.count, &files, err);

	for (size_t i = 0; i < files.count; i++)
		files.items[i].status = ICEBERG_EXISTING;
	done = done && (!files.count || write_manifest(plan, &files, list, err));
	iceberg_manifests_free(&taken);
	iceberg_files_free(&files);
	return done;
}

/* At most one merge, so that no commit takes long. */
static bool merge_if_due(struct manifest_plan *plan, struct iceberg_manifests *list,
			 struct error *err)
{
	if (iceberg_property_is(plan->table->metadata, "commit.manifest-merge.enabled", false))
		return true;
	for (size_t first = 0; first + FAN_IN <= list->count; first++) {
		size_t peers = 0;

		if (tier_of(plan, &list->items[first]) < 0)
			continue;
		for (size_t i = first; i < list->count; i++)
			peers += are_peers(plan, &list->items[first], &list->items[i]);
		if (peers >= FAN_IN)
			return merge(plan, list, first, err);
	}
	return true;
}

static bool gather(struct manifest_plan *plan, struct carrying *carrying, struct error *err)
{
	struct iceberg_manifests before = {0};
	bool done = (plan->added.count || write_added(plan, err)) &&
		    lake_read_list(plan->table, plan->table->metadata->snapshot, &before, err);

	for (size_t i = 0; i < plan->added.count; i++)
		LIST_PUSH(&carrying->out, iceberg_manifest_copy(&plan->added.items[i]));
	for (size_t i = 0; done && i < before.count; i++)
		done = carry(plan, &before.items[i], carrying, err);
	iceberg_manifests_free(&before);
	return done;
}

enum exit_status manifest_plan_write(struct manifest_plan *plan, struct iceberg_snapshot *snapshot,
				     struct error *err)
{
	struct carrying carrying = {0};
	enum exit_status status = gather(plan, &carrying, err) ? EXIT_DONE : EXIT_FAILED;
	struct buf bytes = {0};

	if (status == EXIT_DONE &&
	    (carrying.has_new_deletes || carrying.inputs_found != plan->change->inputs.count)) {
		error_set(err, "another writer has changed the same files meanwhile; run again");
		status = EXIT_TRY_AGAIN;
	}
	if (status == EXIT_DONE && !(merge_if_due(plan, &carrying.out, err) &&
				     iceberg_list_write(&carrying.out, snapshot, &bytes, err) &&
				     store_avro(plan, &bytes, err)))
		status = EXIT_FAILED;
	snapshot->manifest_list = buf_str(&plan->uri);
	iceberg_manifests_free(&carrying.out);
	buf_free(&bytes);
	return status;
}

void manifest_plan_clear(struct manifest_plan *plan)
{
	iceberg_manifests_free(&plan->added);
	map_free(&plan->untouched, NULL);
	buf_free(&plan->uri);
}
