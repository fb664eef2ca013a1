/* The keys that a batch changes, each with its changes and with what the table has of it. */
#pragma once

#include "lake/scan.h"
#include "upsert/index.h"
#include "upsert/layout.h"

struct changed_key {
	const struct change **changes; /* newest first, and of equals the last to come */
	size_t count;
	size_t tuple; /* where its values start in `tuples` */

	/* Set by upsert/lookup.h, and NULL if there is none. */
	struct lake_file *file;
	int64_t row;
	char *version;	  /* that row's `_seq`, a space and its `_carried`; see index_hit */
	char *deleted_at; /* the `_seq` of its tombstone */
};

/* In the order of their hashes. Empty when zeroed. */
struct changed_keys {
	struct changed_key *items;
	size_t count, capacity;
	struct index_query *queries; /* one for each */
	struct buf tuples;
	const char *oldest; /* the lowest `_seq` of all; NULL if there is no key */
	uint64_t seed;

	const struct change **order; /* private */
};

/* Each table hashes in its own way. Tombstones are stored by it. */
static inline uint64_t keys_seed(const struct iceberg_metadata *metadata)
{
	return key_hash_of(slice_of(metadata->uuid), 0).low;
}

/* Changes below the floor are left out. */
void keys_gather(struct changed_keys *keys, const struct changes *changes,
		 const struct lake_mirror *mirror, const struct layout *layout, uint64_t seed);
void keys_free(struct changed_keys *keys);

/* Whether it leaves nothing of any older version. */
static inline bool change_is_whole(const struct change *change, const struct lake_mirror *mirror)
{
	return change->is_delete ? !mirror->is_soft : !change->names_len;
}
