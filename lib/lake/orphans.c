#include "lake/orphans.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/set.h"
#include "lake/commit.h"
#include "lake/mirror.h"

#define METADATA_SUFFIX ".metadata.json"

struct listed_file {
	char *uri;
	int64_t size;
	bool is_old, is_in_metadata; /* not in a folder below it */
};

struct table_sweep {
	struct lake_table *table;
	int64_t until_ms;
	const char *folder; /* that is being listed */
	char *real_folder;  /* if that is a directory */
	size_t prefix_len;
	LIST(struct listed_file) listed;
	/*
	 * By their last level alone. One file has many spellings, through links and mounts too, and
	 * to keep a namesake does no harm.
	 */
	struct map needed;
};

static struct slice last_level(const char *uri)
{
	return slice_of(strrchr(uri, '/') ? strrchr(uri, '/') + 1 : uri);
}

static void need(struct table_sweep *sweep, const char *uri)
{
	if (uri)
		map_entry(&sweep->needed, last_level(uri))->value = sweep;
}

/* As other engines have it. A partition's folder is not, whatever its column is called. */
static bool is_hidden(struct slice path)
{
	struct slice level;

	while (slice_split(&path, '/', &level))
		if (slice_starts(level, ".") || slice_starts(level, "_"))
			if (!path.data || !memchr(level.data, '=', level.len))
				return true;
	return false;
}

/* What a symbolic link leads to is not the table's to delete. */
static bool is_behind_link(const struct table_sweep *sweep, const char *path)
{
	if (!sweep->real_folder)
		return false;
	char *stated = xformat("%s/%s", sweep->real_folder, path), *real = realpath(stated, NULL);
	bool is_behind = !real || strcmp(real, stated) != 0;

	free(stated);
	free(real);
	return is_behind;
}

static bool note_file(void *context, const char *name, const struct object_info *info)
{
	struct table_sweep *sweep = context;
	struct slice path = slice_of(name + sweep->prefix_len), own = last_level(name);
	struct ledger_id id;
	bool is_old = info->modified_ms < sweep->until_ms &&
		      !(ledger_id_parse(&id, own) && ledger_id_time(&id) >= sweep->until_ms);

	if (own.len && !is_hidden(path) && !is_behind_link(sweep, path.data))
		LIST_PUSH(&sweep->listed,
			  (struct listed_file){
				  xformat("%s%s", sweep->folder, path.data), info->size, is_old,
				  own.len == path.len &&
					  slice_ends(slice_of(sweep->folder), "/metadata/")});
	return true;
}

static bool list_folder(struct table_sweep *sweep, const char *name, struct error *err)
{
	char *folder = xformat("%.*s/%s/", SLICE_ARG(sweep->table->metadata->location), name);
	const char *prefix;
	struct store *store = files_locate(sweep->table->stored->files, folder, &prefix, err);

	sweep->folder = folder;
	sweep->prefix_len = store ? strlen(prefix) : 0;
	/* The name in a directory follows the slash that its path starts with. */
	sweep->real_folder = store && store->ops->local ? realpath(prefix - 1, NULL) : NULL;
	bool done = store && store_list(store, prefix, note_file, sweep, err) == STORE_OK;

	free(sweep->real_folder);
	free(folder);
	return done;
}

static void need_each(struct table_sweep *sweep, const char *list_name, const char *member)
{
	const json_t *list = json_object_get(sweep->table->metadata->json, list_name);

	for (size_t i = 0; i < json_array_size(list); i++)
		need(sweep, document_text(json_array_get(list, i), member));
}

/* `read` has the whole paths of the lists and manifests that have been read. */
static bool need_snapshot(struct table_sweep *sweep, const struct iceberg_snapshot *snapshot,
			  struct map *read, struct error *err)
{
	struct iceberg_manifests manifests = {0}, unread = {0};
	struct iceberg_files files = {0};

	if (snapshot->manifest_list && !set_add(read, slice_of(snapshot->manifest_list)))
		return true;
	bool done = lake_read_list(sweep->table, snapshot, &manifests, err);

	need(sweep, snapshot->manifest_list);
	for (size_t i = 0; i < manifests.count; i++) {
		need(sweep, manifests.items[i].path);
		if (set_add(read, slice_of(manifests.items[i].path)))
			LIST_PUSH(&unread, manifests.items[i]);
	}
	done = done && lake_read_manifests(sweep->table, unread.items, unread.count, &files, err);
	for (size_t i = 0; i < files.count; i++)
		need(sweep, files.items[i].path);
	iceberg_files_free(&files);
	iceberg_manifests_free(&manifests);
	free(unread.items);
	return done;
}

static bool need_tombstones(struct table_sweep *sweep, struct error *err)
{
	struct lake_mirror mirror;
	bool done = lake_mirror_read(&mirror, sweep->table->metadata, err);

	for (size_t i = 0; i < mirror.tombstones.count; i++)
		need(sweep, mirror.tombstones.items[i].path);
	lake_mirror_free(&mirror);
	return done;
}

static bool need_table(struct table_sweep *sweep, struct map *read, struct error *err)
{
	const struct iceberg_metadata *metadata = sweep->table->metadata;

	need(sweep, "version-hint.text");
	need(sweep, sweep->table->stored->metadata_location);
	need_each(sweep, "metadata-log", "metadata-file");
	need_each(sweep, "statistics", "statistics-path");
	need_each(sweep, "partition-statistics", "statistics-path");
	for (size_t i = 0; i < metadata->snapshots.count; i++)
		if (!need_snapshot(sweep, &metadata->snapshots.items[i], read, err))
			return false;
	return need_tombstones(sweep, err);
}

static bool is_needed(const struct table_sweep *sweep, const struct listed_file *file)
{
	return map_get(&sweep->needed, last_level(file->uri));
}

/*
 * A table that is registered in a catalog keeps its UUID, and may go on in both places. Only at a
 * location are the files called vN, and there each one is a commit.
 */
static bool is_of_our_line(const struct table_sweep *sweep, const char *name)
{
	const char *current = last_level(sweep->table->stored->metadata_location).data;

	return *name == 'v' ? *current == 'v' && strverscmp(name, current) <= 0 : *current != 'v';
}

/*
 * A table that is renamed keeps its folder, and a new one of the old name may get the same. One in
 * a folder below has namesakes of our metadata files. One without snapshots has no other files, and
 * is mostly what a failed creation has left.
 */
static bool check_owner(void *context, size_t index, struct error *err)
{
	const struct table_sweep *sweep = context;
	struct listed_file *file = &sweep->listed.items[index];
	const char *name = last_level(file->uri).data;
	json_t *json;

	if ((file->is_in_metadata && is_needed(sweep, file)) || !strstr(name, METADATA_SUFFIX))
		return true;
	enum store_status status =
		files_get_json(sweep->table->stored->files, file->uri, &json, err);
	bool is_ours = document_text_is(json, "table-uuid", sweep->table->metadata->uuid) &&
		       is_of_our_line(sweep, name);
	bool is_empty = !json_array_size(json_object_get(json, "snapshots"));

	json_decref(json);
	file->is_old &= is_ours;
	if (status != STORE_OK)
		return status == STORE_MISSING;
	return is_ours || is_empty ||
	       fail(err,
		    "%s is of another table, or of this one as it is kept elsewhere, whose "
		    "files would pass for orphans, so none is deleted; if that is no longer "
		    "used, delete its metadata files",
		    file->uri);
}

static bool delete_orphan(void *context, size_t index, struct error *err)
{
	const struct table_sweep *sweep = context;
	const struct listed_file *file = &sweep->listed.items[index];

	return !file->is_old || is_needed(sweep, file) ||
	       files_delete(sweep->table->stored->files, file->uri, err) == STORE_OK;
}

static struct orphan_counts count_orphans(const struct table_sweep *sweep)
{
	struct orphan_counts counts = {0};

	for (size_t i = 0; i < sweep->listed.count; i++)
		if (sweep->listed.items[i].is_old && !is_needed(sweep, &sweep->listed.items[i])) {
			counts.files++;
			counts.bytes += sweep->listed.items[i].size;
		}
	return counts;
}

/* What was listed before the bar, and is not in the table after it, can never be. */
static enum exit_status run(struct table_sweep *sweep, bool dry_run, struct map *read,
			    struct orphan_counts *counts, struct error *err)
{
	struct lake_table *table = sweep->table;
	enum exit_status status;

	if (!list_folder(sweep, "data", err) || !list_folder(sweep, "metadata", err) ||
	    (document_text(table->metadata->properties, MIRROR_PROPERTY) &&
	     !list_folder(sweep, TOMBSTONE_FOLDER, err)))
		return EXIT_FAILED;
	if ((status = catalog_exit_status(lake_load(table, err))) != EXIT_DONE)
		return status;
	if (!need_table(sweep, read, err))
		return EXIT_FAILED;
	if (!count_orphans(sweep).files)
		return EXIT_DONE;
	if (!parallel_for(sweep->listed.count, table->dest.jobs, check_owner, sweep, err))
		return EXIT_FAILED;
	if (!count_orphans(sweep).files)
		return EXIT_DONE;
	struct lake_change bar = {"append", lake_new_id(table), .sweeps_until_ms = sweep->until_ms};

	if (!dry_run && (status = lake_commit(table, &bar, err)) != EXIT_DONE)
		return status;
	if (!need_table(sweep, read, err) ||
	    (!dry_run &&
	     !parallel_for(sweep->listed.count, table->dest.jobs, delete_orphan, sweep, err)))
		return EXIT_FAILED;
	*counts = count_orphans(sweep);
	return EXIT_DONE;
}

enum exit_status lake_delete_orphans(struct lake_table *table, int64_t age_ms, bool dry_run,
				     struct orphan_counts *counts, struct error *err)
{
	struct table_sweep sweep = {table, .until_ms = clock_wall_ms() - age_ms};
	struct map read = {0};

	if (iceberg_property_is(table->metadata, "gc.enabled", false))
		return EXIT_DONE;
	enum exit_status status = run(&sweep, dry_run, &read, counts, err);

	for (size_t i = 0; i < sweep.listed.count; i++)
		free(sweep.listed.items[i].uri);
	free(sweep.listed.items);
	map_free(&sweep.needed, NULL);
	map_free(&read, NULL);
	return status;
}
