#include "upsert/lookup.h"

#include <stdlib.h>

#include "lake/deletes.h"
#include "lake/reader.h"
#include "parquet/project.h"
#include "upsert/prune.h"
#include "upsert/tombstones.h"

struct lookup {
	struct changed_keys *keys;
	const struct lake_table *table;
	const struct upsert_options *options;
	struct key_index index;
	struct map names;	     /* of the indexes of all live files */
	struct buf key_ids;	     /* which these depend on */
	struct object_format format; /* of just the columns that they hold */
	LIST(const struct parquet_node *) key_leaves;
	const struct parquet_node *seq, *carried;
	LIST(struct file_lookup) files;
	_Atomic int64_t deletes_kept;
};

struct file_lookup {
	const struct lookup *lookup;
	struct lake_file *file;
	const char *name;
	struct index_hits hits;
};

static const struct parquet_node *leaf_named(const struct lookup *lookup, const char *name)
{
	const struct column *column =
		column_named(&lookup->table->metadata->schema->table, slice_of(name));

	return column ? parquet_node_of_id(&lookup->format.parquet->root, column->id) : NULL;
}

static void choose_columns(struct lookup *lookup, const struct strings *key)
{
	const struct iceberg_metadata *metadata = lookup->table->metadata;
	struct column indexed = column_of(COLUMN_STRUCT);

	for (size_t i = 0; i < key->count + 2; i++) {
		const char *name = i < key->count    ? key->items[i]
				   : i == key->count ? SEQ_COLUMN
						     : CARRIED_COLUMN;
		const struct column *column =
			column_named(&metadata->schema->table, slice_of(name));

		if (column && !column_named(&indexed, slice_of(name)))
			LIST_PUSH(&indexed.fields, column_copy(column));
		/* No file from before `_carried` has it, so their indexes still hold. */
		if (i <= key->count)
			buf_printf(&lookup->key_ids, "%d ", column ? column->id : 0);
	}
	for (size_t i = 0; i < indexed.fields.count; i++)
		indexed.fields.items[i].required = false;
	lookup->format = lake_file_format(metadata, &indexed);
	column_free(&indexed);
	for (size_t i = 0; i < key->count; i++)
		LIST_PUSH(&lookup->key_leaves, leaf_named(lookup, key->items[i]));
	lookup->seq = leaf_named(lookup, SEQ_COLUMN);
	lookup->carried = leaf_named(lookup, CARRIED_COLUMN);
}

static const char *name_index(struct lookup *lookup, const char *path, int64_t size)
{
	char *identity = xformat("%s%lld %s", buf_str(&lookup->key_ids), (long long)size, path);
	char *name = index_name(slice_of(identity));
	struct map_entry *slot = map_entry(&lookup->names, slice_of(name));

	slot->value = lookup;
	free(identity);
	free(name);
	return slot->key.data;
}

static void put_version(const struct lookup *lookup, struct slice entries, struct buf *out)
{
	struct slice carried = entries_value(entries, lookup->format.parquet, lookup->carried);

	buf_add_slice(out, entries_value(entries, lookup->format.parquet, lookup->seq));
	if (carried.len) {
		buf_add_char(out, ' ');
		buf_add_slice(out, carried);
	}
}

static bool fill_from_file(void *context, struct index_writer *writer, struct error *err)
{
	const struct file_lookup *of = context;
	const struct lookup *lookup = of->lookup;
	struct buf entries = {0}, key = {0}, version = {0};
	struct lake_reader reader;
	bool done = lake_picker_open(&reader, lookup->table, &of->file->entry,
				     lookup->format.parquet, NULL, err);

	for (int64_t row = 1; done && row <= of->file->entry.rows; row++) {
		entries.len = key.len = version.len = 0;
		if (!(done = lake_pick(&reader, row, NULL, &entries, err)))
			break;
		layout_put_key(lookup->format.parquet, lookup->key_leaves.items,
			       lookup->key_leaves.count, buf_slice(&entries), &key);
		put_version(lookup, buf_slice(&entries), &version);
		done = index_add(writer, key_hash_of(buf_slice(&key), lookup->keys->seed),
				 buf_slice(&version), err);
	}
	lake_reader_close(&reader);
	buf_free(&entries);
	buf_free(&key);
	buf_free(&version);
	return done;
}

static bool search_file(void *context, size_t index, struct error *err)
{
	struct lookup *lookup = context;
	struct file_lookup *of = &lookup->files.items[index];
	struct index_search search = {&lookup->index,	     of->name,		 fill_from_file, of,
				      lookup->keys->queries, lookup->keys->count};
	size_t kept = 0;

	if (!index_search(&search, &of->hits, err) ||
	    (of->hits.count && !lake_deletes_read(of->file, lookup->table, err)))
		return false;
	for (size_t i = 0; i < of->hits.count; i++) {
		if (lake_is_deleted(of->file, of->hits.items[i].row))
			free(of->hits.items[i].version);
		else
			of->hits.items[kept++] = of->hits.items[i];
	}
	of->hits.count = kept;
	/* They are needed again for the file's new deletes. */
	if (kept)
		lookup->deletes_kept += (int64_t)(of->file->deleted.capacity * sizeof(int64_t));
	if (!kept || lookup->deletes_kept > lookup->options->memory / 8)
		lake_deletes_forget(of->file);
	return true;
}

static int compare_versions(const char *a, const char *b)
{
	return strcmp(a ? a : "", b ? b : "");
}

static void take_row(struct changed_key *key, struct lake_file *file, struct index_hit *hit)
{
	if (key->file && compare_versions(hit->version, key->version) < 0) {
		LIST_PUSH(&file->doomed, hit->row);
		return;
	}
	if (key->file)
		LIST_PUSH(&key->file->doomed, key->row);
	free(key->version);
	key->file = file;
	key->row = hit->row;
	key->version = hit->version;
	hit->version = NULL;
}

static void free_hits(struct index_hits *hits)
{
	for (size_t i = 0; i < hits->count; i++)
		free(hits->items[i].version);
	free(hits->items);
}

static bool find_rows(struct lookup *lookup, struct lake_scan *scan, const struct strings *key,
		      struct error *err)
{
	struct pruner *pruner = pruner_new(lookup->keys, key, lookup->table->metadata);

	each_data_file(file, scan) {
		const char *name = name_index(lookup, file->entry.path, file->entry.size);

		if (!file->is_doomed && pruner_admits(pruner, &file->entry))
			LIST_PUSH(&lookup->files, (struct file_lookup){lookup, file, .name = name});
	}
	pruner_free(pruner);
	bool done = parallel_for(lookup->files.count, lookup->table->dest.jobs, search_file, lookup,
				 err);

	for (size_t i = 0; i < lookup->files.count; i++) {
		struct file_lookup *of = &lookup->files.items[i];

		for (size_t j = 0; done && j < of->hits.count; j++)
			take_row(&lookup->keys->items[of->hits.items[j].query], of->file,
				 &of->hits.items[j]);
		free_hits(&of->hits);
	}
	return done;
}

/* Changes that come in order are newer than all, and then none is read. */
static bool find_tombstones(struct lookup *lookup, struct tombstone_file *file, struct error *err)
{
	struct changed_keys *keys = lookup->keys;
	struct tombstone_reading reading = {lookup->table, file,
					    .forgets = lookup->options->forgets_deletes};
	struct index_search search = {&lookup->index,  name_index(lookup, file->path, file->size),
				      tombstones_fill, &reading,
				      keys->queries,   keys->count};
	struct index_hits hits = {0};
	bool done = strcmp(keys->oldest, file->newest.text) >= 0 ||
		    index_search(&search, &hits, err) || reading.is_gone;

	for (size_t i = 0; done && i < hits.count; i++) {
		char **own = &keys->items[hits.items[i].query].deleted_at, *older = *own;

		if (compare_versions(hits.items[i].version, older) > 0) {
			*own = hits.items[i].version;
			hits.items[i].version = older;
		}
	}
	if (reading.is_gone)
		file->size = 0;
	free_hits(&hits);
	return done;
}

bool lookup_keys(struct changed_keys *keys, struct lake_edit *edit, struct lake_mirror *mirror,
		 const struct change_store *store, struct error *err)
{
	if (!keys->count)
		return true;
	struct lookup lookup = {keys, edit->table, store->options,
				.index = {xformat("%s/keys-%016llx", store->index_parent,
						  (unsigned long long)keys->seed),
					  store->options->index}};

	choose_columns(&lookup, &mirror->key);
	bool done = find_rows(&lookup, &edit->scan, &mirror->key, err);

	for (size_t i = 0; done && i < mirror->tombstones.count; i++)
		done = find_tombstones(&lookup, &mirror->tombstones.items[i], err);
	if (done)
		index_keep_only(&lookup.index, &lookup.names);
	map_free(&lookup.names, NULL);
	lake_file_format_free(&lookup.format);
	buf_free(&lookup.key_ids);
	free(lookup.key_leaves.items);
	free(lookup.files.items);
	free(lookup.index.folder);
	return done;
}
