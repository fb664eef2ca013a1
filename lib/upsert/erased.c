#include "upsert/erased.h"

#include <stdio.h>
#include <stdlib.h>

#include "lake/deletes.h"
#include "lake/reader.h"
#include "upsert/keys.h"
#include "upsert/tombstones.h"

struct erased_rows {
	const struct lake_table *table;
	struct layout layout;
	bool *wanted;
	struct buf entries, key;
	struct new_tombstones tombstones;
};

static void note_row(struct erased_rows *erased)
{
	const struct layout *layout = &erased->layout;
	struct slice entries = buf_slice(&erased->entries);
	struct slice own = entries_value(entries, layout->schema, layout->own.seq);
	struct seq above;

	/* No `_seq` lies between the two. A row without one ranks as a dump's. */
	snprintf(above.text, sizeof(above.text), "%.*s/", SLICE_ARG(own.len ? own : SLICE("0")));
	erased->key.len = 0;
	layout_put_key(layout->schema, layout->key.items, layout->key.count, entries, &erased->key);
	tombstones_add(&erased->tombstones,
		       key_hash_of(buf_slice(&erased->key), keys_seed(erased->table->metadata)),
		       &above);
}

static bool note_file(struct erased_rows *erased, struct lake_file *file, struct error *err)
{
	struct lake_reader reader;

	if (!lake_deletes_read(file, erased->table, err))
		return false;
	bool done = lake_picker_open(&reader, erased->table, &file->entry, erased->layout.schema,
				     erased->wanted, err);

	for (size_t i = 0; done && i < file->doomed.count; i++) {
		erased->entries.len = 0;
		if (!lake_is_deleted(file, file->doomed.items[i]) &&
		    (done = lake_pick(&reader, file->doomed.items[i], NULL, &erased->entries, err)))
			note_row(erased);
	}
	lake_reader_close(&reader);
	lake_deletes_forget(file);
	return done;
}

static bool note_all(struct lake_edit *edit, struct lake_mirror *mirror, struct error *err)
{
	struct erased_rows erased = {.table = edit->table, .tombstones.stay_apart = true};
	bool done = layout_make(&erased.layout, &edit->table->metadata->schema->table,
				edit->format.parquet, mirror, &(struct parquet_blend){0}, err);

	erased.wanted = layout_key_flags(&erased.layout);
	flags_set(erased.wanted, erased.layout.own.seq, true);
	each_data_file(file, &edit->scan)
		done = done && (!file->doomed.count || note_file(&erased, file, err));
	done = done && tombstones_store(&erased.tombstones, edit->table, mirror, false, err);
	layout_free(&erased.layout);
	buf_free(&erased.entries);
	buf_free(&erased.key);
	buf_free(&erased.tombstones.lines);
	free(erased.wanted);
	return done;
}

bool upsert_note_erased(struct lake_edit *edit, json_t **properties, struct error *err)
{
	struct lake_mirror mirror;
	bool done = lake_mirror_read(&mirror, edit->table->metadata, err) &&
		    (!mirror.key.count || note_all(edit, &mirror, err));

	if (done && mirror.key.count)
		*properties = lake_mirror_properties(&mirror, edit->table->metadata);
	lake_mirror_free(&mirror);
	return done;
}
