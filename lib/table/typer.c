#include "table/typer.h"

#include "table/value_type.h"
#include "table/widen.h"

/* A nested object with more names than this is a map, and becomes JSON. */
#define MAX_NAMES 1000
/* When room for shapes gets short, so is one that has had this many in all records together. */
#define MAX_NAMES_WHEN_SHORT 100
#define SHORT_OF_ROOM_BYTES (2 * SHAPES_MANY_BYTES)
#define KNOWN_SLOTS 32768
#define MAX_CHECKS ((size_t)8 * KNOWN_SLOTS)
#define MAX_SHAPES_BYTES (4 * SHAPES_MANY_BYTES)

struct known_shape {
	uint64_t signature;
	struct shape *shape;		   /* NULL if the slot is free */
	uint32_t first_check, check_count; /* in the typer's `checks` */
};

/*
 * A member whose column takes some values of their type and not others, as a timestamp does of
 * strings. Objects with one signature have it in the same place.
 */
struct member_check {
	uint32_t place;
	uint32_t inner; /* so many checks follow for its own members; if 0, it is checked whole */
	const struct column *column;
};

HOT bool takes_scalar(struct typer *typer, const struct column *column, const struct value *v)
{
	enum column_type type = value_column_type(v);
	struct error ignored;
	struct cell cell;

	if (type == column->type && type != COLUMN_DECIMAL)
		return true;
	if (type == COLUMN_INT53 &&
	    (column->type == COLUMN_INT64 || column->type == COLUMN_FLOAT64))
		return true;
	if (column->type == COLUMN_JSON)
		return true;
	typer->has_read_content = true;
	if (column->type == COLUMN_FLOAT64 && v->type == VALUE_NUMBER)
		return value_is_double(v); /* a decoder writes a large one as a whole number */
	return cell_convert_exact(&typer->converter, column, v, &cell, &ignored);
}

static bool takes_keys(struct typer *typer, const struct column *map, const struct value *object)
{
	struct error ignored;
	struct cell cell;

	json_each_member(name, object)
		if (!cell_convert_key(&typer->converter, map->fields.items, name, &cell, &ignored))
			return false;
	return true;
}

/* Whether the column is of the value's own kind, so that only what lies within them can differ. */
static bool holds_kind(struct typer *typer, const struct column *column, const struct value *v)
{
	if (v->type == VALUE_ARRAY)
		return column->type == COLUMN_LIST;
	return v->type == VALUE_OBJECT &&
	       (column->type == COLUMN_STRUCT ||
		(column->type == COLUMN_MAP && takes_keys(typer, column, v)));
}

/* Members mostly come in the order of the columns, so the search starts at `*next`. */
HOT struct column *field_for(struct typer *typer, const struct column *parent,
			     const struct value *name, size_t *next)
{
	struct slice text = value_text(name, &typer->name);
	struct column *field = *next < parent->fields.count ? &parent->fields.items[*next] : NULL;

	if (!field || !column_is_named(field, text))
		field = column_named(parent, text);
	if (field)
		*next = field - parent->fields.items + 1;
	return field;
}

static bool takes_within(struct typer *typer, const struct column *column, const struct value *v,
			 const struct value *skip);

HOT bool takes(struct typer *typer, const struct column *column, const struct value *v)
{
	if (v->type == VALUE_NULL)
		return !column->required;
	if (column->type < COLUMN_RANGE)
		return takes_scalar(typer, column, v);
	return holds_kind(typer, column, v) && takes_within(typer, column, v, NULL);
}

static bool takes_within(struct typer *typer, const struct column *column, const struct value *v,
			 const struct value *skip)
{
	size_t next = 0;

	if (column->type == COLUMN_LIST) {
		json_each_item(item, v)
			if (!takes(typer, column->fields.items, item))
				return false;
		return true;
	}
	json_each_member(name, v) {
		if (name + 1 == skip)
			continue;
		const struct column *field = column->type == COLUMN_MAP
						     ? &column->fields.items[1]
						     : field_for(typer, column, name, &next);

		if (!field || !takes(typer, field, name + 1))
			return false;
	}
	return true;
}

static void widen_or_give_up(struct column *column, struct column other)
{
	struct error ignored;

	if (!widen_to_hold(column, &other, &ignored) || column_count(column) > MAX_NAMES) {
		other.required &= column->required;
		column_retype(column, COLUMN_JSON);
		column->required = other.required;
	}
	column_free(&other);
}

/* A NUL would cut the name short. No column has the empty name, so that stands for it. */
static void add_field(struct typer *typer, struct column *parent, const struct value *name,
		      struct column field)
{
	typer->name.len = 0;
	value_unescape(&typer->name, name);
	bool is_cut = strlen(buf_str(&typer->name)) < typer->name.len;

	column_add(parent, is_cut ? "" : buf_str(&typer->name), field);
}

/* By the value alone. */
static struct column column_for(struct typer *typer, const struct value *v)
{
	struct column column = column_of(value_column_type(v));

	if (column.type == COLUMN_DECIMAL) {
		column = column_decimal_of(DECIMAL_MAX_DIGITS, 0);
	} else if (column.type == COLUMN_LIST) {
		column = column_list_of(column_of(COLUMN_NULL), false);
		json_each_item(item, v) {
			struct column own = column_for(typer, item);

			own.required = item->type != VALUE_NULL;
			widen_or_give_up(column.fields.items, own);
		}
	} else if (column.type == COLUMN_STRUCT && value_count(v) > MAX_NAMES) {
		column.type = COLUMN_JSON;
	} else if (column.type == COLUMN_STRUCT) {
		json_each_member(name, v)
			add_field(typer, &column, name, column_for(typer, name + 1));
	}
	return column;
}

/* A column that other values of the record share must go on taking them. */
static void retype(struct typer *typer, struct column *column, const struct value *v,
		   bool is_shared)
{
	struct column own = column_for(typer, v);

	typer->has_retyped |= column->type != COLUMN_NULL;
	own.required = column->required;
	if (is_shared)
		widen_or_give_up(column, own);
	else
		column_replace(column, own);
}

static void cover(struct typer *typer, struct column *column, const struct value *v,
		  bool is_shared);

/* A field that has been renamed in case alone cannot stand beside its old column. */
static void drop_former_spelling(struct typer *typer, struct column *parent,
				 const struct value *object, const struct value *name)
{
	const struct column *twin = column_find(parent, value_text(name, &typer->name));

	if (twin && !value_get(object, twin->name))
		shape_drop_named(parent, twin->name);
}

/* Stops at one field too many, which shape_of will not take. */
static void cover_members(struct typer *typer, struct column *parent, const struct value *object,
			  const struct value *skip, bool is_shared)
{
	size_t next = 0;

	json_each_member(name, object) {
		if (name + 1 == skip || parent->fields.count > SHAPE_MAX_COLUMNS)
			continue;
		struct column *field = field_for(typer, parent, name, &next);

		if (field) {
			cover(typer, field, name + 1, is_shared);
			continue;
		}
		if (!is_shared)
			drop_former_spelling(typer, parent, object, name);
		add_field(typer, parent, name, column_for(typer, name + 1));
	}
}

/* Makes a declared column take the value. */
static void cover(struct typer *typer, struct column *column, const struct value *v, bool is_shared)
{
	if (v->type == VALUE_NULL) {
		column->required = false;
	} else if (column->type < COLUMN_RANGE ? !takes_scalar(typer, column, v)
					       : !holds_kind(typer, column, v)) {
		retype(typer, column, v, is_shared);
	} else if (column->type == COLUMN_LIST) {
		json_each_item(item, v)
			cover(typer, column->fields.items, item, true);
	} else if (column->type == COLUMN_MAP) {
		json_each_member(name, v)
			cover(typer, &column->fields.items[1], name + 1, true);
	} else if (column->type == COLUMN_STRUCT) {
		cover_members(typer, column, v, NULL, is_shared);
	}
}

/* Makes JSON of the inner objects whose names seem to be data, by what `family` has had of them. */
static void give_up_maps(struct column *parent, const struct column *family)
{
	for (size_t i = 0; i < parent->fields.count; i++) {
		struct column *field = &parent->fields.items[i];
		const struct column *known = column_named(family, slice_of(field->name));

		if (!known)
			continue;
		if (field->type == COLUMN_STRUCT &&
		    (known->type == COLUMN_JSON || known->fields.count > MAX_NAMES_WHEN_SHORT))
			column_retype(field, COLUMN_JSON);
		give_up_maps(field, known);
	}
}

static bool merge_with(struct column *table, const struct shape *family)
{
	struct error ignored;

	if (shapes_memory() > SHORT_OF_ROOM_BYTES)
		give_up_maps(table, &family->table);

	return column_count(table) + column_count(&family->table) <= SHAPE_MAX_COLUMNS &&
	       widen_to_hold(table, &family->table, &ignored);
}

/* Fields that come and go make shapes without end. Merged ones only grow, and so come to rest. */
static struct shape *join_family(struct typer *typer, struct column table, struct error *err)
{
	size_t i = 0;

	if (!typer->families.count)
		report("the records have very many combinations of fields; from here on, a shape "
		       "may list columns that its record lacks");
	while (i < typer->families.count && !merge_with(&table, typer->families.items[i]))
		i++;
	struct shape *shape = shape_of(table, err);

	if (shape && i == typer->families.count)
		LIST_PUSH(&typer->families, shape);
	else if (shape)
		typer->families.items[i] = shape;
	return shape;
}

static struct shape *work_out(struct typer *typer, const struct shape *declared,
			      const struct value *object, const struct value *pipe,
			      struct error *err)
{
	if (shapes_memory() > MAX_SHAPES_BYTES) {
		error_set(
			err,
			"the records have ever new fields, and their shapes are past the limit of "
			"%zu MiB; an object whose names are data needs a JSON Schema",
			MAX_SHAPES_BYTES >> 20);
		return NULL;
	}
	struct column table = declared ? shape_copy_table(declared) : column_of(COLUMN_STRUCT);

	cover_members(typer, &table, object, pipe, false);
	return shapes_memory() > SHAPES_MANY_BYTES ? join_family(typer, table, err)
						   : shape_of(table, err);
}

/* The signature's slot, or a free one. A signature is a hash already. */
HOT struct known_shape *slot_for(struct typer *typer, uint64_t signature)
{
	if (unlikely(!typer->known))
		typer->known = xcalloc(KNOWN_SLOTS, sizeof(*typer->known));
	for (size_t i = signature;; i++) {
		struct known_shape *slot = &typer->known[i % KNOWN_SLOTS];

		if (likely(slot->signature == signature) || !slot->shape)
			return slot;
	}
}

static void list_checks(struct typer *typer, const struct column *parent,
			const struct value *object, const struct value *skip)
{
	size_t next = 0;
	uint32_t place = 0;

	json_each_member(name, object) {
		if (name + 1 == skip)
			continue;
		const struct column *field = field_for(typer, parent, name, &next);
		size_t own = typer->checks.count;

		LIST_PUSH(&typer->checks, (struct member_check){place++, 0, field});
		if (field && field->type == COLUMN_STRUCT && name[1].type == VALUE_OBJECT) {
			list_checks(typer, field, name + 1, NULL);
			typer->checks.items[own].inner = typer->checks.count - own - 1;
			if (typer->checks.items[own].inner)
				continue;
		} else if (field) {
			typer->has_read_content = false;
			if (!takes(typer, field, name + 1) || typer->has_read_content)
				continue;
		}
		typer->checks.count = own;
	}
}

static bool passes(struct typer *typer, const struct member_check *check, size_t count,
		   const struct value *object, const struct value *skip)
{
	const struct member_check *end = check + count;
	uint32_t place = 0;

	json_each_member(name, object) {
		if (name + 1 == skip || place++ != check->place)
			continue;
		if (check->inner ? name[1].type != VALUE_OBJECT ||
					   !passes(typer, check + 1, check->inner, name + 1, NULL)
				 : !takes(typer, check->column, name + 1))
			return false;
		check += 1 + check->inner;
		if (check == end)
			return true;
	}
	return false;
}

static void remember(struct typer *typer, uint64_t signature, struct shape *shape,
		     const struct value *object, const struct value *pipe)
{
	if (typer->known_count == KNOWN_SLOTS / 2 || typer->checks.count > MAX_CHECKS) {
		memset(typer->known, 0, KNOWN_SLOTS * sizeof(*typer->known));
		typer->known_count = typer->checks.count = 0;
	}
	size_t first = typer->checks.count;

	if (typer->has_read_content)
		list_checks(typer, &shape->table, object, pipe);
	*slot_for(typer, signature) =
		(struct known_shape){signature, shape, first, typer->checks.count - first};
	typer->known_count++;
}

static struct shape *look_at_values(struct typer *typer, struct shape *declared,
				    const struct value *object, const struct value *pipe,
				    uint64_t signature, struct error *err)
{
	const struct known_shape *known = slot_for(typer, signature);

	if (known->shape && passes(typer, &typer->checks.items[known->first_check],
				   known->check_count, object, pipe))
		return known->shape;
	typer->has_retyped = typer->has_read_content = false;
	struct shape *shape = declared && takes_within(typer, &declared->table, object, pipe)
				      ? declared
				      : work_out(typer, declared, object, pipe, err);

	/* The next value may well fit the column that this one did not. */
	if (shape && !known->shape && !typer->has_retyped)
		remember(typer, signature, shape, object, pipe);
	return shape;
}

HOT struct shape *shape_by(struct typer *typer, struct shape *declared, const struct value *object,
			   const struct value *pipe, uint64_t signature, struct error *err)
{
	signature += declared ? declared->number + 1 : 0;
	const struct known_shape *known = slot_for(typer, signature);

	return likely(known->shape && !known->check_count)
		       ? known->shape
		       : look_at_values(typer, declared, object, pipe, signature, err);
}

struct shape *typer_shape(struct typer *typer, struct shape *declared, const struct value *object,
			  const struct value *pipe, struct error *err)
{
	return shape_by(typer, declared, object, pipe,
			signature_of(object, pipe, value_number_kind), err);
}

struct shape *typer_signed_shape(struct typer *typer, struct shape *declared,
				 const struct value *object, uint64_t signature, struct error *err)
{
	return shape_by(typer, declared, object, NULL, signature, err);
}
