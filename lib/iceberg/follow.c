#include "iceberg/follow.h"

#include <ctype.h>

#include "parquet/table.h"

static const struct column *known_field(const struct column *parent, const struct column *field)
{
	return parent ? column_named(parent, slice_of(field->name)) : NULL;
}

/* Spark reads no `time` and Athena no `uuid`, so only a table that has such a column gets them. */
static enum column_type stored_type(enum column_type type, const struct column *known)
{
	switch (type) {
	case COLUMN_UUID:
	case COLUMN_TIME:
		return known && known->type == type ? type : COLUMN_STRING;
	case COLUMN_BIG_DECIMAL:
	case COLUMN_INTERVAL:
	case COLUMN_GEOGRAPHY:
	case COLUMN_JSON:
		return COLUMN_STRING;
	case COLUMN_RANGE:
		return COLUMN_STRUCT;
	default:
		return type;
	}
}

/* Leaves only the differences that widen_check is to judge. What is required stays so. */
static bool align(struct column *column, const struct column *known, struct error *err)
{
	struct decimal_size size = column_decimal_size(column);
	bool is_decimal = column->type == COLUMN_DECIMAL;

	*column = (struct column){column->name,
				  column->description,
				  stored_type(column->type, known),
				  .required = known ? known->required : column->required,
				  .precision = is_decimal ? size.precision : 0,
				  .scale = is_decimal ? size.scale : 0,
				  .fields = column->fields};
	if (known && known->type != column->type)
		known = NULL;
	for (size_t i = 0; known && i < known->fields.count; i++) {
		const struct column *field = &known->fields.items[i];

		if (field->required && !known_field(column, field))
			return fail(err,
				    "the table requires the column %s, and the record has none",
				    field->name);
	}
	for (size_t i = 0; i < column->fields.count; i++) {
		struct column *field = &column->fields.items[i];

		/* Otherwise the first null item would need another schema. */
		if (column->type >= COLUMN_LIST && i == column->fields.count - 1)
			field->required = false;
		if (!align(field, known_field(known, field), err))
			return false;
	}
	return true;
}

bool iceberg_promotes(const struct column *column, const struct column *wider)
{
	if (column->type == wider->type)
		return column->scale == wider->scale && column->precision <= wider->precision;
	return (column->type == COLUMN_INT32 && wider->type == COLUMN_INT53) ||
	       (column->type >= COLUMN_INT32 && column->type < COLUMN_INT64 &&
		wider->type == COLUMN_INT64) ||
	       (column->type == COLUMN_FLOAT32 && wider->type == COLUMN_FLOAT64);
}

/* A planned column with an id below 0 is partitioned by, and rows have been placed by its type. */
static bool may_widen(const struct column *column, const struct column *wider)
{
	return !column->id || iceberg_promotes(column, wider);
}

enum widening iceberg_follow(struct column *table, const struct column *declared, struct error *err)
{
	struct column aligned = column_copy(declared);
	enum widening widening = align(&aligned, table, err)
					 ? widen_check_stored(table, &aligned, may_widen, err)
					 : WIDEN_CONFLICT;

	if (widening == WIDEN_POSSIBLE && !table->fields.count)
		column_replace(table, column_copy(&aligned));
	else if (widening == WIDEN_POSSIBLE)
		widen_apply(table, &aligned);
	column_free(&aligned);
	return widening;
}

static bool is_whole(const struct column *column)
{
	return column->type >= COLUMN_INT32 && column->type <= COLUMN_INT64;
}

static struct column nearest_number(const struct column *column, const struct column *known)
{
	struct decimal_size size = column_decimal_size(column);
	int digits =
		known->scale + (is_whole(column) ? UINT64_DIGITS : size.precision - size.scale);

	if (is_whole(known))
		return column_of(COLUMN_INT64);
	if (digits < known->precision)
		digits = known->precision;
	return column_decimal_of(digits < DECIMAL_MAX_DIGITS ? digits : DECIMAL_MAX_DIGITS,
				 known->scale);
}

void iceberg_narrow(struct column *declared, const struct column *table)
{
	for (size_t i = 0; i < declared->fields.count; i++) {
		struct column *field = &declared->fields.items[i];
		const struct column *known = known_field(table, field);

		if (known && known->type == field->type && field->type >= COLUMN_RANGE)
			iceberg_narrow(field, known);
		else if (known && (is_whole(known) || known->type == COLUMN_DECIMAL) &&
			 (is_whole(field) || field->type == COLUMN_DECIMAL ||
			  field->type == COLUMN_BIG_DECIMAL) &&
			 widen_check_stored(known, field, may_widen, &(struct error){0}) ==
				 WIDEN_CONFLICT) {
			bool required = field->required;

			column_replace(field, nearest_number(field, known));
			field->required = required;
		}
	}
}

bool iceberg_is_void(const struct column *column)
{
	return column_element(column)->type == COLUMN_NULL;
}

struct name_walk {
	const struct map *partition_names;
	struct map by_lower_path;
	struct buf path, lower;
	struct error *err;
};

static bool check_name(struct name_walk *walk, const struct column *column)
{
	walk->lower.len = 0;
	for (size_t i = 0; i < walk->path.len; i++)
		buf_add_char(&walk->lower, (char)tolower((unsigned char)walk->path.data[i]));
	struct map_entry *slot = map_entry(&walk->by_lower_path, buf_slice(&walk->lower));
	const struct column *twin = slot->value;
	bool is_twin = twin && (!twin->id || !column->id);

	slot->value = (void *)column;
	if (!is_twin && (column->id || !map_get(walk->partition_names, buf_slice(&walk->path))))
		return true;
	return fail(walk->err,
		    "other engines could not tell the column %s from %s of that name; "
		    "put field-edit --rename before the sink",
		    buf_str(&walk->path), is_twin ? "another" : "the partition field");
}

static bool check_names(struct name_walk *walk, const struct column *parent)
{
	size_t len = walk->path.len;
	bool fit = true;

	for (size_t i = 0; fit && i < parent->fields.count; i++) {
		const struct column *field = &parent->fields.items[i];

		buf_printf(&walk->path, "%s%s", len ? "." : "", field->name);
		fit = iceberg_is_void(field) ||
		      (check_name(walk, field) && check_names(walk, field));
		walk->path.len = len;
	}
	return fit;
}

bool iceberg_check_names(const struct column *table, const struct map *partition_names,
			 struct error *err)
{
	struct name_walk walk = {partition_names, .err = err};
	bool fit = check_names(&walk, table);

	map_free(&walk.by_lower_path, NULL);
	buf_free(&walk.path);
	buf_free(&walk.lower);
	return fit;
}

static void overlay(struct column *view, const struct column *known, bool is_shape)
{
	view->id = known->id;
	view->required = known->required;
	if (view->type == COLUMN_NULL || view->type == COLUMN_JSON ||
	    (view->type == COLUMN_BIG_DECIMAL && is_shape))
		return;
	view->type = known->type;
	view->precision = known->precision;
	view->scale = known->scale;
	if ((view->is_fixed = known->is_fixed))
		view->max_length = known->max_length;
	for (size_t i = 0; i < view->fields.count; i++) {
		struct column *field = &view->fields.items[i];

		overlay(field, known_field(known, field), is_shape);
	}
	/* A list without a column is stored as null, which would lose its null items. */
	if (iceberg_is_void(known))
		view->fields.items->required = true;
}

struct column iceberg_view(const struct column *table, const struct column *declared, bool is_shape)
{
	struct column view = column_copy(declared);

	overlay(&view, table, is_shape);
	return view;
}

bool iceberg_view_holds(const struct column *view, const struct column *table)
{
	for (size_t i = 0; i < view->fields.count; i++) {
		const struct column *field = &view->fields.items[i];
		const struct column *known = known_field(table, field);

		if (field->id > 0 && (!known || known->id != field->id))
			return false;
		if (known &&
		    ((known->is_fixed != field->is_fixed && field->type != COLUMN_NULL) ||
		     (known->required && !field->required) || !iceberg_view_holds(field, known)))
			return false;
	}
	return true;
}

/* Level by level, as catalogs number a new table. */
static void settle_fields(struct column *parent, int *last_id)
{
	for (size_t i = parent->fields.count; parent->type == COLUMN_STRUCT && i--;)
		if (iceberg_is_void(&parent->fields.items[i])) {
			struct column taken = column_take(parent, &parent->fields.items[i]);

			column_free(&taken);
		}
	if (parent->type == COLUMN_STRUCT && !parent->fields.count)
		column_add(parent, EMPTY_FIELD, column_of(COLUMN_BOOL));
	for (size_t i = 0; i < parent->fields.count; i++)
		if (parent->fields.items[i].id <= 0)
			parent->fields.items[i].id = ++*last_id;
}

void iceberg_settle(struct column *table, int *last_id)
{
	if (table->type == COLUMN_INT53)
		table->type = COLUMN_INT64;
	if (table->type == COLUMN_NULL)
		table->type = COLUMN_STRING;
	settle_fields(table, last_id);
	for (size_t i = 0; i < table->fields.count; i++)
		iceberg_settle(&table->fields.items[i], last_id);
}
