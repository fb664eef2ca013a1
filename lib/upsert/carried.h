/*
 * A row's `_carried`, as millrace-iceberg(7) gives it: for each column, the `_seq` of the newest
 * change that set it. That includes the columns that the table has yet to get.
 */
#pragma once

#include "upsert/layout.h"

/* A change, by the words of upsert/spared.h. It has set all other new columns to null. */
struct clearing {
	struct slice words, seq;
};

/* All its slices are borrowed. */
struct carried {
	struct slice *seqs; /* of each column; empty if no change has set it */

	/* Private. */
	const struct layout *layout;
	struct map by_id;
	int last_id;
	LIST(struct clearing) clearings;
};

void carried_begin(struct carried *carried, const struct layout *layout);
void carried_free(struct carried *carried);

/* From a row's `_seq` and `_carried`. Both are empty if there is no row. */
void carried_read(struct carried *carried, struct slice seq, struct slice text);

/* False if newer ones leave nothing for it to decide. */
bool carried_add_clearing(struct carried *carried, struct clearing clearing);

/* For a row of this `_seq`, which may need no text. It overwrites `seqs`. */
void carried_write(struct carried *carried, struct slice seq, struct buf *text);
