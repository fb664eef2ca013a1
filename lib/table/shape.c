#include "table/shape.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

#include "base/map.h"
#include "base/word.h"
#include "table/notation.h"

#define RECENT_BITS 11
#define SHAPES_MAX_BYTES ((size_t)256 << 20)
/* A column, and what malloc takes for its name. */
#define COLUMN_BYTES_HELD (sizeof(struct column) + 32)

struct shape_edit_result {
	shape_edit *edit;
	struct buf path; /* of each field, by put_names */
	struct shape *result;
};

static struct map shapes; /* by name */
static size_t memory;

size_t shapes_memory(void)
{
	return memory;
}

struct shape *shape_named(struct slice name)
{
	/* A name is a hash already. With many shapes, the map would miss the CPU's cache thrice. */
	static struct shape *recent[1 << RECENT_BITS];

	if (name.len != SHAPE_NAME_LEN)
		return NULL;
	struct shape **slot =
		&recent[load_word(name.data) * 0x9e3779b97f4a7c15 >> (64 - RECENT_BITS)];

	if (!*slot || memcmp((*slot)->name, name.data, SHAPE_NAME_LEN) != 0)
		*slot = map_get(&shapes, name);
	return *slot;
}

static bool has_names_within(const struct column *parent, int64_t room)
{
	for (size_t i = 0; i < parent->fields.count; i++) {
		const char *name = parent->fields.items[i].name;

		if (!*name || (int64_t)strlen(name) > room)
			return false;
	}
	return true;
}

/* Leaves only what the notation tells, `levels` levels of fields, and paths of `room` bytes. */
static void settle_fields(struct column *parent, int levels, int64_t room)
{
	for (size_t i = 0; i < parent->fields.count; i++) {
		struct column *field = &parent->fields.items[i];
		bool required = field->required && parent->type >= COLUMN_LIST && i == 0;
		int64_t left = room - (int64_t)strlen(field->name);

		if (field->type >= COLUMN_RANGE &&
		    (levels == 1 || !has_names_within(field, left) || column_find_twin(field)))
			column_retype(field, COLUMN_JSON);
		free(field->description);
		field->description = NULL;
		field->required = required;
		field->id = 0;
		settle_fields(field, levels - 1, left);
	}
}

/* The order of fields does not count, so that a filter may sort them. */
static uint64_t hash_of(const struct column *column, struct buf *text)
{
	uint64_t fields = 0;

	for (size_t i = 0; i < column->fields.count; i++)
		fields += hash_of(&column->fields.items[i], text);
	text->len = 0;
	notation_put_type(text, column);
	buf_printf(text, " %d %d %s", column->required, column->key_rank,
		   column->name ? column->name : "");
	return XXH3_64bits_withSeed(text->data, text->len, fields);
}

static struct shape *add_shape(const char *name, const struct column *table)
{
	struct shape *shape = NEW(struct shape);
	struct buf columns = {0};

	notation_put(&columns, table);
	memory += sizeof(*shape) + 2 * columns.len + column_count(table) * COLUMN_BYTES_HELD;
	if (memory > SHAPES_MAX_BYTES)
		die("the input's %zu shapes take more than the limit of %zu MiB; give it in parts, or under kconsume --into lower --max-records",
		    shapes.count, SHAPES_MAX_BYTES >> 20);
	memcpy(shape->name, name, sizeof(shape->name));
	shape->number = shapes.count;
	shape->columns = (struct slice){slice_dup(buf_slice(&columns)), columns.len};
	shape->table = column_copy(table);
	const struct column *pipe = column_named(&shape->table, SLICE("_pipe"));

	shape->pipe = pipe ? column_take(&shape->table, pipe) : column_of(COLUMN_NULL);
	map_entry(&shapes, slice_of(name))->value = shape;
	buf_free(&columns);
	return shape;
}

static bool check_unique(const struct column *table, struct error *err)
{
	if (!column_find_twin(table))
		return true;
	for (size_t i = 0; i < table->fields.count; i++) {
		const struct column *field = &table->fields.items[i];

		if (column_named(table, slice_of(field->name)) != field)
			return fail(err, "two fields have the name %s", field->name);
	}
	return true;
}

static bool settle(struct column *table, struct error *err)
{
	int levels = SHAPE_MAX_DEPTH;

	if (table->fields.count > SHAPE_MAX_COLUMNS)
		return fail(err, "a shape has at most %d columns", SHAPE_MAX_COLUMNS);
	if (!has_names_within(table, SHAPE_MAX_PATH_BYTES))
		return fail(err, "a column's name may not be empty, hold a NUL or exceed %d bytes",
			    SHAPE_MAX_PATH_BYTES);
	if (!check_unique(table, err))
		return false;
	do
		settle_fields(table, levels--, SHAPE_MAX_PATH_BYTES);
	while (column_count(table) > SHAPE_MAX_COLUMNS);
	return true;
}

struct shape *shape_of(struct column table, struct error *err)
{
	struct shape *shape = NULL;
	char name[SHAPE_NAME_LEN + 1];
	struct buf text = {0};

	if (settle(&table, err)) {
		snprintf(name, sizeof(name), "%016" PRIx64, hash_of(&table, &text));
		shape = shape_named(slice_of(name));
		if (!shape)
			shape = add_shape(name, &table);
	}
	column_free(&table);
	buf_free(&text);
	return shape;
}

struct column shape_copy_table(const struct shape *shape)
{
	struct column table = column_copy(&shape->table);

	if (shape->pipe.name)
		LIST_PUSH(&table.fields, column_copy(&shape->pipe));
	return table;
}

struct shape *shape_define(struct slice name, const struct value *columns, struct error *err)
{
	struct column table;
	struct shape *shape = notation_read(&table, columns, err) ? shape_of(table, err) : NULL;

	if (!shape || slice_is(name, shape->name))
		return shape;
	error_set(err, "these are not the columns that _pipe.shape names");
	return NULL;
}

static void put_names(struct buf *out, const struct field *field)
{
	buf_add(out, &field->depth, sizeof(field->depth));
	for (size_t i = 0; i < field->depth; i++) {
		buf_add(out, &field->names[i].len, sizeof(field->names[i].len));
		buf_add_slice(out, field->names[i]);
	}
}

struct shape *shape_edited(struct shape *shape, shape_edit *edit, const struct field *fields,
			   size_t count)
{
	static struct buf path;
	struct error err;

	path.len = 0;
	for (size_t i = 0; i < count; i++)
		put_names(&path, &fields[i]);
	for (size_t i = 0; i < shape->edits.count; i++) {
		const struct shape_edit_result *known = &shape->edits.items[i];

		if (known->edit == edit && slice_equal(buf_slice(&known->path), buf_slice(&path)))
			return known->result;
	}
	struct column table = shape_copy_table(shape);

	for (size_t i = 0; i < count; i++)
		edit(&table, &fields[i]);
	struct shape_edit_result made = {edit, .result = shape_of(table, &err)};

	/* The sink will find that the record does not fit, and keep it as a dead letter. */
	if (!made.result)
		made.result = shape;
	buf_add_slice(&made.path, buf_slice(&path));
	LIST_PUSH(&shape->edits, made);
	return made.result;
}

struct column *shape_column_at(const struct column *table, const struct field *field)
{
	struct column *column = (struct column *)table;

	for (size_t i = 0; column && i < field->depth; i++)
		column = column->type == COLUMN_STRUCT ? column_named(column, field->names[i])
						       : NULL;
	return column;
}

void shape_drop_column(struct column *table, const struct field *field)
{
	struct field above = {.names = field->names, .depth = field->depth - 1};
	const struct column *column = shape_column_at(table, field);

	if (!column)
		return;
	struct column dropped = column_take(shape_column_at(table, &above), column);

	if (dropped.key_rank)
		column_clear_key(table);
	column_free(&dropped);
}

void shape_drop_named(struct column *parent, const char *name)
{
	struct slice text = slice_of(name);

	shape_drop_column(parent, &(struct field){.names = &text, .depth = 1});
}

void shape_put_text_column(struct column *table, const struct field *field)
{
	struct column *column = shape_column_at(table, field);
	char *name = slice_dup(field->names[0]);

	if (column)
		column_retype(column, COLUMN_STRING);
	else
		column_add(table, name, column_of(COLUMN_STRING));
	free(name);
}
