#include "upsert/keys.h"

#include <stdlib.h>

struct hashed_change {
	struct key_hash hash;
	const struct change *change;
	size_t tuple;
};

struct hashed_changes {
	struct hashed_change *items;
	size_t count, capacity;
};

static int compare_hashes(struct key_hash a, struct key_hash b)
{
	if (a.high != b.high)
		return a.high < b.high ? -1 : 1;
	return (a.low > b.low) - (a.low < b.low);
}

static int compare_changes(const void *a, const void *b)
{
	const struct hashed_change *first = a, *second = b;
	int order = compare_hashes(first->hash, second->hash);

	if (!order)
		order = strcmp(second->change->seq.text, first->change->seq.text);
	return order ? order : (second->change > first->change) - (second->change < first->change);
}

static struct hashed_changes hash_all(struct changed_keys *keys, const struct changes *changes,
				      const struct lake_mirror *mirror, const struct layout *layout)
{
	bool *wanted = layout_key_flags(layout);
	struct buf scratch = {0}, entries = {0};
	struct hashed_changes all = {0};

	for (size_t i = 0; i < changes->count; i++) {
		const struct change *change = &changes->items[i];
		size_t start = keys->tuples.len;

		if (strcmp(change->seq.text, mirror->floor.text) < 0)
			continue;
		if (!keys->oldest || strcmp(change->seq.text, keys->oldest) < 0)
			keys->oldest = change->seq.text;
		entries.len = 0;
		layout_repack(layout, change, change_read(changes, change, &scratch), wanted,
			      &entries);
		layout_put_key(layout->schema, layout->key.items, layout->key.count,
			       buf_slice(&entries), &keys->tuples);
		LIST_PUSH(&all, (struct hashed_change){
					key_hash_of(slice_after(buf_slice(&keys->tuples), start),
						    keys->seed),
					change, start});
	}
	buf_free(&scratch);
	buf_free(&entries);
	free(wanted);
	return all;
}

void keys_gather(struct changed_keys *keys, const struct changes *changes,
		 const struct lake_mirror *mirror, const struct layout *layout, uint64_t seed)
{
	*keys = (struct changed_keys){.seed = seed};
	struct hashed_changes all = hash_all(keys, changes, mirror, layout);

	if (all.count)
		qsort(all.items, all.count, sizeof(*all.items), compare_changes);
	keys->order = xcalloc(all.count + 1, sizeof(struct change *));
	keys->queries = xcalloc(all.count + 1, sizeof(*keys->queries));
	keys->items = xcalloc(keys->capacity = all.count + 1, sizeof(*keys->items));
	for (size_t i = 0; i < all.count; i++) {
		const struct hashed_change *next = &all.items[i];

		keys->order[i] = next->change;
		if (!i || compare_hashes(next[-1].hash, next->hash)) {
			keys->queries[keys->count] = (struct index_query){
				next->hash, change_is_whole(next->change, mirror)
						    ? next->change->seq.text
						    : NULL};
			keys->items[keys->count++] =
				(struct changed_key){keys->order + i, .tuple = next->tuple};
		}
		keys->items[keys->count - 1].count++;
	}
	free(all.items);
}

void keys_free(struct changed_keys *keys)
{
	for (size_t i = 0; i < keys->count; i++) {
		free(keys->items[i].version);
		free(keys->items[i].deleted_at);
	}
	free(keys->items);
	free(keys->queries);
	free(keys->order);
	buf_free(&keys->tuples);
}
