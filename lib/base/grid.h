/* Text in aligned columns, for people. */
#pragma once

#include "base/alloc.h"
#include "base/buf.h"

struct grid_column {
	const char *title;
	bool is_number; /* aligned to the right */
	bool hidden;
};

/* Zero it, then set `columns` and `width`, which is their count. */
struct grid {
	const struct grid_column *columns;
	size_t width;
	LIST(struct buf) cells;
};

/* Adds a row and returns its empty cells, which are good until the next row. */
struct buf *grid_add_row(struct grid *grid);

/* Appends a name that may be any text, in a form that is safe on a terminal. */
void grid_put_name(struct buf *cell, const char *name);

/* Appends the titles and the rows, and frees the rows. */
void grid_finish(struct grid *grid, struct buf *out);
