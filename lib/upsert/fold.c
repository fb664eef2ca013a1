#include "upsert/fold.h"

#include <stdlib.h>

#include "upsert/carried.h"
#include "upsert/spared.h"

/* Of one column. Unless it has a change or is stored, it is null. */
struct column_origin {
	const struct change *change;
	bool is_stored, is_done;
};

struct fold {
	const struct changes *changes;
	const struct lake_mirror *mirror;
	const struct layout *layout;
	size_t count; /* of columns */
	struct spared spared;
	bool *flags, *given; /* the second has the leaves that a change can give */

	const struct change *newest; /* NULL if the stored row is */
	struct slice seq;	     /* of either */
	bool is_whole;		     /* then there are no sources */
	struct column_origin *sources;
	struct carried carried;
	struct buf scratch;
};

static const struct parquet_node *node_at(const struct fold *fold, size_t column)
{
	return &fold->layout->schema->root.children.items[column];
}

struct fold *fold_new(const struct changes *changes, const struct lake_mirror *mirror,
		      const struct layout *layout)
{
	struct fold *fold = NEW(struct fold);
	size_t count = layout->table->fields.count;

	*fold = (struct fold){changes,
			      mirror,
			      layout,
			      count,
			      .spared.layout = layout,
			      .flags = layout_new_flags(layout),
			      .given = layout_new_flags(layout),
			      .sources = xcalloc(count + 1, sizeof(struct column_origin))};
	for (size_t i = 0; i < count; i++)
		flags_set(fold->given, node_at(fold, i), layout->roles[i] != ROLE_OURS);
	carried_begin(&fold->carried, layout);
	return fold;
}

void fold_free(struct fold *fold)
{
	spared_free(&fold->spared);
	buf_free(&fold->scratch);
	carried_free(&fold->carried);
	free(fold->flags);
	free(fold->given);
	free(fold->sources);
	free(fold);
}

/* Changes come newest first. Returns whether it matters, if only to a column that is to come. */
static bool take_change(struct fold *fold, const struct change *change)
{
	struct slice seq = slice_of(change->seq.text), names = SLICE("");
	struct slice *seqs = fold->carried.seqs;

	if (change->is_delete && fold->mirror->is_soft)
		return false;
	if (change->names_len)
		names = slice_after(change_read(fold->changes, change, &fold->scratch),
				    change->row_len);
	spared_find(&fold->spared, change->shape, names);
	for (size_t i = 0; i < fold->count; i++) {
		if (fold->sources[i].is_done || fold->spared.columns[i] ||
		    slice_compare(seq, seqs[i]) < 0)
			continue;
		fold->sources[i] =
			(struct column_origin){change->is_delete ? NULL : change, .is_done = true};
		seqs[i] = seq;
	}
	return carried_add_clearing(&fold->carried, (struct clearing){fold->spared.words, seq});
}

static enum key_fate fold_columns(struct fold *fold, const struct changed_key *key, bool has_row,
				  struct slice deleted_at)
{
	bool has_changed = fold->newest, inherits = false;
	struct slice *seqs = fold->carried.seqs;

	for (size_t i = 0; i < fold->count; i++) {
		fold->sources[i] = (struct column_origin){.is_stored = has_row};
		if (fold->layout->roles[i] != ROLE_VALUE) {
			fold->sources[i] =
				(struct column_origin){fold->newest, !fold->newest, true};
			seqs[i] = fold->seq;
		} else if (slice_compare(deleted_at, seqs[i]) > 0) {
			fold->sources[i].is_stored = false;
			seqs[i] = deleted_at;
		}
	}
	has_changed |=
		carried_add_clearing(&fold->carried, (struct clearing){SLICE(""), deleted_at});
	for (size_t i = 0; i < key->count; i++) {
		has_changed |= take_change(fold, key->changes[i]);
		if (change_is_whole(key->changes[i], fold->mirror))
			break;
	}
	for (size_t i = 0; i < fold->count; i++) {
		has_changed |= !fold->sources[i].is_stored;
		inherits |= fold->sources[i].is_stored;
	}
	return !has_changed ? KEY_STAYS : inherits ? KEY_INHERITS : KEY_WRITTEN;
}

enum key_fate fold_key(struct fold *fold, const struct changed_key *key)
{
	const struct lake_mirror *mirror = fold->mirror;
	struct slice deleted_at = slice_of(key->deleted_at ? key->deleted_at : "");
	struct slice carried = slice_of(key->version ? key->version : ""), stored;

	slice_split(&carried, ' ', &stored);
	bool has_row = key->file && (mirror->is_soft ||
				     slice_compare(stored, slice_of(mirror->floor.text)) >= 0);

	/* Of equals, the later to come is the newer. */
	fold->newest = key->changes[0];
	fold->seq = slice_of(fold->newest->seq.text);
	if (has_row && slice_compare(stored, fold->seq) > 0) {
		fold->newest = NULL;
		fold->seq = stored;
	}
	if (slice_compare(deleted_at, fold->seq) > 0)
		return KEY_GOES;
	if (!fold->newest && !carried.len)
		return KEY_STAYS;
	if ((fold->is_whole = fold->newest && change_is_whole(fold->newest, mirror)))
		return fold->newest->is_delete ? KEY_DELETED : KEY_WRITTEN;
	if (!has_row)
		stored = carried = SLICE("");
	carried_read(&fold->carried, stored, carried);
	return fold_columns(fold, key, has_row, deleted_at);
}

const bool *fold_inherited(struct fold *fold)
{
	for (size_t i = 0; i < fold->count; i++)
		flags_set(fold->flags, node_at(fold, i), fold->sources[i].is_stored);
	flags_set(fold->flags, fold->layout->own.carried, false);
	return fold->flags;
}

static void put_change(struct fold *fold, const struct change *change, const bool *wanted,
		       struct buf *out)
{
	layout_repack(fold->layout, change, change_read(fold->changes, change, &fold->scratch),
		      wanted, out);
}

static void put_value(struct buf *out, const struct parquet_node *leaf, struct slice value)
{
	if (leaf)
		entries_add(out, leaf, 0, leaf->def, value);
}

static void put_from_changes(struct fold *fold, struct buf *out)
{
	for (size_t first = 0; first < fold->count; first++) {
		const struct change *change = fold->sources[first].change;

		for (size_t i = 0; change && i < fold->count; i++) {
			bool is_its = fold->sources[i].change == change;

			flags_set(fold->flags, node_at(fold, i),
				  is_its && fold->layout->roles[i] != ROLE_OURS);
			if (is_its)
				fold->sources[i].change = NULL;
		}
		if (change)
			put_change(fold, change, fold->flags, out);
	}
}

static void put_carried(struct fold *fold, struct buf *out)
{
	fold->scratch.len = 0;
	carried_write(&fold->carried, fold->seq, &fold->scratch);
	if (fold->scratch.len)
		put_value(out, fold->layout->own.carried, buf_slice(&fold->scratch));
}

void fold_put_entries(struct fold *fold, struct buf *out)
{
	const struct own_leaves *own = &fold->layout->own;
	const struct change *newest = fold->newest;

	if (fold->is_whole) {
		put_change(fold, newest, fold->given, out);
	} else {
		put_from_changes(fold, out);
		put_carried(fold, out);
	}
	if (!newest)
		return;
	int64_t micros = newest->source_ms * 1000;

	put_value(out, own->deleted, newest->is_delete ? SLICE("\1") : SLICE("\0"));
	if (micros)
		put_value(out, own->source_time,
			  (struct slice){(const char *)&micros, sizeof(micros)});
}
