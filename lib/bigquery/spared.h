/*
 * What a change leaves alone beside the columns that it lists in `_unchanged`: those that may be
 * their old names, as table/shape.h has it. The table may get such a column only after the change
 * is staged, so the list also tells the rule, in the words of sql/fold.h.
 */
#pragma once

#include "bigquery/rows.h"

/* Appends more items of `_unchanged` to the row that has just been bound, which has that list. */
void bq_put_spared(const struct bq_row_encoder *encoder, const struct shape *shape,
		   struct buf *out);
