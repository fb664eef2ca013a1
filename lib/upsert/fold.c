#include "upsert/fold.h"

#include <stdlib.h>

/* Of one column. Unless it has a change or is stored, it is null. */
struct column_origin {
	struct slice seq;
	const struct change *change;
	bool is_stored, is_done;
};

struct fold {
	const struct changes *changes;
	const struct lake_mirror *mirror;
	const struct layout *layout;
	size_t count; /* of columns */
	struct map by_id;
	bool *flags, *given; /* the second has the leaves that a change can give */

	const struct change *newest; /* NULL if the stored row is */
	struct slice seq;	     /* of either */
	bool is_whole;		     /* then there are no sources */
	struct column_origin *sources;
	struct buf scratch, carried;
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
			      .flags = layout_new_flags(layout),
			      .given = layout_new_flags(layout),
			      .sources = xcalloc(count + 1, sizeof(struct column_origin))};
	for (size_t i = 0; i < count; i++) {
		fold->scratch.len = 0;
		buf_add_int(&fold->scratch, node_at(fold, i)->field_id);
		map_entry(&fold->by_id, buf_slice(&fold->scratch))->value = &fold->sources[i];
		flags_set(fold->given, node_at(fold, i), layout->roles[i] != ROLE_OURS);
	}
	return fold;
}

void fold_free(struct fold *fold)
{
	map_free(&fold->by_id, NULL);
	buf_free(&fold->scratch);
	buf_free(&fold->carried);
	free(fold->flags);
	free(fold->given);
	free(fold->sources);
	free(fold);
}

static void start_from_stored(struct fold *fold, struct slice seq, struct slice carried)
{
	struct slice group, ids, id;

	for (size_t i = 0; i < fold->count; i++)
		fold->sources[i] = (struct column_origin){seq, .is_stored = true};
	while (carried.len && slice_split(&carried, ' ', &group)) {
		if (!slice_split(&group, '=', &ids) || !group.data)
			continue;
		while (slice_split(&ids, ',', &id)) {
			struct column_origin *source = map_get(&fold->by_id, id);

			if (source)
				source->seq = group;
		}
	}
}

/* Marks in `flags` the first leaves of the columns that it leaves as they are. */
static void mark_unchanged(struct fold *fold, const struct change *change)
{
	struct slice rest = {0}, name;

	memset(fold->flags, change->is_delete && fold->mirror->is_soft,
	       fold->layout->schema->leaves.count);
	if (change->names_len)
		rest = slice_after(change_read(fold->changes, change, &fold->scratch),
				   change->row_len);
	while (rest.len && slice_split(&rest, '\0', &name))
		flags_set(fold->flags, map_get(&fold->layout->by_name, name), true);
}

/* Changes come newest first. Returns whether an older one may still set something. */
static bool take_change(struct fold *fold, const struct change *change)
{
	struct slice seq = slice_of(change->seq.text);
	bool is_open = false;

	mark_unchanged(fold, change);
	for (size_t i = 0; i < fold->count; i++) {
		struct column_origin *source = &fold->sources[i];

		if (source->is_done || slice_compare(seq, source->seq) < 0)
			continue;
		if (fold->flags[node_at(fold, i)->first_leaf])
			is_open = true;
		else
			*source = (struct column_origin){seq, change->is_delete ? NULL : change,
							 .is_done = true};
	}
	return is_open;
}

static enum key_fate fold_columns(struct fold *fold, const struct changed_key *key,
				  struct slice deleted_at)
{
	bool has_changed = fold->newest, inherits = false;

	for (size_t i = 0; i < fold->count; i++) {
		struct column_origin *source = &fold->sources[i];

		if (fold->layout->roles[i] != ROLE_VALUE)
			*source = (struct column_origin){fold->seq, fold->newest, !fold->newest,
							 true};
		else if (slice_compare(deleted_at, source->seq) > 0)
			*source = (struct column_origin){.seq = deleted_at};
	}
	for (size_t i = 0; i < key->count && take_change(fold, key->changes[i]);)
		i++;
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
	if (has_row)
		start_from_stored(fold, stored, carried);
	else
		memset(fold->sources, 0, fold->count * sizeof(*fold->sources));
	return fold_columns(fold, key, deleted_at);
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
	struct buf *text = &fold->carried;

	text->len = 0;
	for (size_t first = 0; first < fold->count; first++) {
		struct slice seq = fold->sources[first].seq;

		if (slice_equal(seq, fold->seq))
			continue;
		for (size_t i = first; i < fold->count; i++) {
			if (!slice_equal(fold->sources[i].seq, seq))
				continue;
			if (text->len)
				buf_add_char(text, i == first ? ' ' : ',');
			buf_add_int(text, node_at(fold, i)->field_id);
			fold->sources[i].seq = fold->seq;
		}
		buf_add_char(text, '=');
		buf_add_slice(text, seq);
	}
	if (text->len)
		put_value(out, fold->layout->own.carried, buf_slice(text));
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
