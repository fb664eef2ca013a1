/*
 * What becomes of one key. Its newest version decides whether it has a row, and each column has the
 * value of the newest version that set it. Where that is an older one, the row's `_carried` says
 * so, and a change that comes late still finds its place.
 */
#pragma once

#include "upsert/keys.h"

enum key_fate {
	KEY_STAYS,    /* as the table has it */
	KEY_GOES,     /* by a tombstone that the table has */
	KEY_DELETED,  /* by its newest change */
	KEY_WRITTEN,  /* from its changes alone */
	KEY_INHERITS, /* some columns of its stored row */
};

/* All three must outlast it. */
struct fold *fold_new(const struct changes *changes, const struct lake_mirror *mirror,
		      const struct layout *layout);
void fold_free(struct fold *fold);

enum key_fate fold_key(struct fold *fold, const struct changed_key *key);

/* These are of the key that was folded last. */

/* The leaves that come from the stored row, as flags for parquet/repack.h. */
const bool *fold_inherited(struct fold *fold);

/* Appends the entries of all other columns. */
void fold_put_entries(struct fold *fold, struct buf *out);
