/* Finding the stored row and the tombstone of each key that a batch changes. */
#pragma once

#include "lake/edit.h"
#include "upsert/keys.h"

/* Of several rows with one key it keeps the newest, and dooms the others. */
bool lookup_keys(struct changed_keys *keys, struct lake_edit *edit, struct lake_mirror *mirror,
		 const struct change_store *store, struct error *err);
