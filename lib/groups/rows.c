#include "groups/rows.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/grid.h"
#include "base/output.h"
#include "json/document.h"

json_t *rows_name(const char *name)
{
	json_t *text = name ? json_string(name) : json_null();
	struct buf encoded = {0};

	if (text)
		return text;
	grid_put_name(&encoded, name);
	text = json_string(buf_str(&encoded));
	buf_free(&encoded);
	return text;
}

static void put_scalar(struct buf *cell, const json_t *value)
{
	if (json_is_integer(value))
		buf_add_int(cell, json_integer_value(value));
	else
		grid_put_name(cell, json_is_string(value) ? json_string_value(value) : "-");
}

/* An object has arrays, and reads "logs[0,1] orders[2]". */
static void put_cell(struct buf *cell, json_t *value)
{
	const char *name;
	json_t *item;
	size_t index;

	json_array_foreach(value, index, item) {
		buf_add_str(cell, index ? "," : "");
		put_scalar(cell, item);
	}
	json_object_foreach(value, name, item) {
		buf_add_str(cell, cell->len ? " " : "");
		grid_put_name(cell, name);
		buf_add_char(cell, '[');
		put_cell(cell, item);
		buf_add_char(cell, ']');
	}
	if (!json_array_size(value) && !json_object_size(value))
		put_scalar(cell, value);
}

static char *title_of(const char *name)
{
	char *title = xstrdup(name);

	for (char *at = title; *at; at++)
		*at = (char)(*at == '_' ? '-' : toupper((unsigned char)*at));
	return title;
}

static void put_table(json_t *rows)
{
	size_t width = json_object_size(json_array_get(rows, 0)), index;
	struct grid_column *columns = xcalloc(width, sizeof(*columns));
	struct grid grid = {columns, .width = width};
	json_t *row, *value;
	const char *name;

	json_array_foreach(rows, index, row) {
		struct buf *cell = grid_add_row(&grid);
		struct grid_column *column = columns;

		json_object_foreach(row, name, value) {
			if (!index)
				*column = (struct grid_column){title_of(name), .is_number = true};
			column++->is_number &= json_is_integer(value) || json_is_null(value);
			put_cell(cell++, value);
		}
	}
	grid_finish(&grid, &output);
	for (size_t i = 0; i < width; i++)
		free((char *)columns[i].title);
	free(columns);
}

void rows_print(json_t *rows, bool as_table)
{
	if (as_table && json_array_size(rows))
		put_table(rows);
	for (size_t i = 0; !as_table && i < json_array_size(rows); i++) {
		document_put(&output, json_array_get(rows, i));
		buf_add_char(&output, '\n');
	}
	output_flush();
	json_decref(rows);
}
