#include "base/grid.h"

#include <stdlib.h>

struct buf *grid_add_row(struct grid *grid)
{
	for (size_t i = 0; i < grid->width; i++)
		LIST_PUSH(&grid->cells, (struct buf){0});
	return grid->cells.items + grid->cells.count - grid->width;
}

void grid_put_name(struct buf *cell, const char *name)
{
	buf_add_percent(cell, slice_of(name), " :/@+=,[]");
}

static void put_cell(struct buf *out, const struct grid *grid, size_t column, int width,
		     const char *text)
{
	if (!grid->columns[column].hidden)
		buf_printf(out, "%*s  ", grid->columns[column].is_number ? width : -width, text);
	if (column < grid->width - 1)
		return;
	while (out->len && out->data[out->len - 1] == ' ')
		out->len--;
	buf_add_char(out, '\n');
}

void grid_finish(struct grid *grid, struct buf *out)
{
	int *widths = xcalloc(grid->width, sizeof(int));

	for (size_t i = 0; i < grid->width; i++) {
		widths[i] = (int)strlen(grid->columns[i].title);
		for (size_t at = i; at < grid->cells.count; at += grid->width)
			if ((int)grid->cells.items[at].len > widths[i])
				widths[i] = (int)grid->cells.items[at].len;
		put_cell(out, grid, i, widths[i], grid->columns[i].title);
	}
	for (size_t at = 0; at < grid->cells.count;)
		for (size_t i = 0; i < grid->width; i++, at++) {
			put_cell(out, grid, i, widths[i], buf_str(&grid->cells.items[at]));
			buf_free(&grid->cells.items[at]);
		}
	free(grid->cells.items);
	free(widths);
}
