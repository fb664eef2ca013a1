#include "table/column.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "base/number.h"
#include "base/set.h"

static const char *const type_names[] = {
	[COLUMN_STRING] = "STRING",
	[COLUMN_BYTES] = "BYTES",
	[COLUMN_UUID] = "UUID",
	[COLUMN_BOOL] = "BOOL",
	[COLUMN_INT32] = "INT32",
	[COLUMN_INT53] = "INT53",
	[COLUMN_INT64] = "INT64",
	[COLUMN_FLOAT32] = "FLOAT32",
	[COLUMN_FLOAT64] = "FLOAT64",
	[COLUMN_DECIMAL] = "NUMERIC",
	[COLUMN_BIG_DECIMAL] = "BIGNUMERIC",
	[COLUMN_TIMESTAMP] = "TIMESTAMP",
	[COLUMN_DATETIME] = "DATETIME",
	[COLUMN_DATE] = "DATE",
	[COLUMN_TIME] = "TIME",
	[COLUMN_INTERVAL] = "INTERVAL",
	[COLUMN_GEOGRAPHY] = "GEOGRAPHY",
	[COLUMN_JSON] = "JSON",
	[COLUMN_NULL] = "NULL",
	[COLUMN_RANGE] = "RANGE",
	[COLUMN_STRUCT] = "STRUCT",
	[COLUMN_LIST] = "ARRAY",
	[COLUMN_MAP] = "MAP",
};

struct column *column_add(struct column *parent, const char *name, struct column field)
{
	field.name = xstrdup(name);
	LIST_PUSH(&parent->fields, field);
	return &parent->fields.items[parent->fields.count - 1];
}

struct column column_list_of(struct column element, bool holds_null)
{
	struct column list = {element.name, element.description, .type = COLUMN_LIST};

	element.description = NULL;
	element.required = !holds_null;
	column_add(&list, "element", element);
	return list;
}

struct column column_map_of(struct column key, struct column value)
{
	struct column map = column_of(COLUMN_MAP);

	key.required = true;
	column_add(&map, "key", key);
	column_add(&map, "value", value);
	return map;
}

struct column column_struct_of(const char *name, struct column field)
{
	struct column parent = column_of(COLUMN_STRUCT);

	column_add(&parent, name, field);
	return parent;
}

struct column column_decimal_of(int precision, int scale)
{
	if (precision < 1 || precision > DECIMAL_MAX_SCALE || scale < 0 || scale > precision)
		return column_of(COLUMN_BIG_DECIMAL);
	return (struct column){
		.type = precision <= DECIMAL_MAX_DIGITS ? COLUMN_DECIMAL : COLUMN_BIG_DECIMAL,
		.precision = precision,
		.scale = scale,
	};
}

void column_replace(struct column *column, struct column with)
{
	free(with.name);
	free(with.description);
	with.name = column->name;
	with.description = column->description;
	with.id = column->id;
	with.key_rank = column->key_rank;
	column->name = column->description = NULL;
	column_free(column);
	*column = with;
}

void column_retype(struct column *column, enum column_type type)
{
	column_replace(column, column_of(type));
}

struct column column_take(struct column *parent, const struct column *field)
{
	size_t index = field - parent->fields.items;
	struct column taken = *field;

	parent->fields.count--;
	memmove(&parent->fields.items[index], field + 1,
		(parent->fields.count - index) * sizeof(*field));
	return taken;
}

struct column column_copy(const struct column *column)
{
	struct column copy = *column;
	size_t count = column->fields.count;

	copy.name = column->name ? xstrdup(column->name) : NULL;
	copy.description = column->description ? xstrdup(column->description) : NULL;
	copy.fields.items = count ? xcalloc(count, sizeof(struct column)) : NULL;
	copy.fields.capacity = count;
	for (size_t i = 0; i < count; i++)
		copy.fields.items[i] = column_copy(&column->fields.items[i]);
	return copy;
}

const char *column_type_name(enum column_type type)
{
	return type_names[type];
}

void column_free(struct column *column)
{
	for (size_t i = 0; i < column->fields.count; i++)
		column_free(&column->fields.items[i]);
	free(column->fields.items);
	free(column->name);
	free(column->description);
	*column = (struct column){0};
}

const struct column *column_find(const struct column *parent, struct slice name)
{
	for (size_t i = 0; i < parent->fields.count; i++) {
		const struct column *field = &parent->fields.items[i];

		if (strncasecmp(field->name, name.data, name.len) == 0 &&
		    strlen(field->name) == name.len)
			return field;
	}
	return NULL;
}

struct column *column_named(const struct column *parent, struct slice name)
{
	for (size_t i = 0; i < parent->fields.count; i++)
		if (column_is_named(&parent->fields.items[i], name))
			return &parent->fields.items[i];
	return NULL;
}

const struct column *column_find_twin(const struct column *parent)
{
	const struct column *twin = NULL;
	struct map names = {0};
	struct buf lower = {0};

	for (size_t i = 0; !twin && i < parent->fields.count; i++) {
		lower.len = 0;
		for (const char *c = parent->fields.items[i].name; *c; c++)
			buf_add_char(&lower, (char)tolower((unsigned char)*c));
		if (!set_add(&names, buf_slice(&lower)))
			twin = &parent->fields.items[i];
	}
	map_free(&names, NULL);
	buf_free(&lower);
	return twin;
}

struct strings column_key(const struct column *table)
{
	size_t count = column_count_key(table);
	struct strings key = {0};

	for (size_t rank = 1; rank <= count; rank++)
		for (size_t i = 0; i < table->fields.count; i++)
			if ((size_t)table->fields.items[i].key_rank == rank)
				LIST_PUSH(&key, table->fields.items[i].name);
	return key;
}

size_t column_count_key(const struct column *table)
{
	size_t count = 0;

	for (size_t i = 0; i < table->fields.count; i++)
		count += table->fields.items[i].key_rank > 0;
	return count;
}

void column_clear_key(struct column *table)
{
	for (size_t i = 0; i < table->fields.count; i++)
		table->fields.items[i].key_rank = 0;
}

size_t column_count(const struct column *column)
{
	size_t count = column->fields.count;

	for (size_t i = 0; i < column->fields.count; i++)
		count += column_count(&column->fields.items[i]);
	return count;
}

struct decimal_size column_decimal_size(const struct column *column)
{
	if (column->precision)
		return (struct decimal_size){column->precision, column->scale};
	if (column->type == COLUMN_DECIMAL)
		return (struct decimal_size){38, 9};
	return (struct decimal_size){76, 38};
}
