/*
 * The columns that a change leaves as they are: those that it lists as unchanged, and those that
 * may be their old names. That depends on the change alone, and not on when the table got a column.
 */
#pragma once

#include "upsert/layout.h"

/* Zero it, then set `layout`. */
struct spared {
	const struct layout *layout;
	bool *columns;	    /* of the table */
	struct slice words; /* for the columns that it may get; they last until spared_free */

	/* Private. */
	const struct shape *shape;
	struct buf names, text;
	struct map all_words;
};

/* Sets the two for a change. Each of `names` ends in a NUL, and `shape` may be NULL. */
void spared_find(struct spared *spared, const struct shape *shape, struct slice names);
void spared_free(struct spared *spared);

/* Whether the change of those words spares a column that the table has got since. */
bool spared_by_words(struct slice words, const struct column *column);
