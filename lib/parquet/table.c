#include "parquet/table.h"

#include "base/number.h"
#include "base/uuid.h"
#include "parquet/changes.h"
#include "table/bigquery.h"
#include "table/widen.h"

static struct leaf_type decimal_type(const struct column *column)
{
	struct decimal_size size = column_decimal_size(column);

	return (struct leaf_type){
		.physical = PHYSICAL_FIXED,
		.length = decimal_width(size.precision),
		.logical = LOGICAL_DECIMAL,
		.precision = size.precision,
		.scale = size.scale,
	};
}

static struct leaf_type time_type(enum parquet_logical logical, bool utc)
{
	return (struct leaf_type){
		.physical = PHYSICAL_INT64, .logical = logical, .unit = TIME_MICROS, .utc = utc};
}

static struct leaf_type text_type(enum leaf_content holds)
{
	return (struct leaf_type){
		.physical = PHYSICAL_BYTES, .logical = LOGICAL_STRING, .holds = holds};
}

static struct leaf_type table_leaf_type(const struct column *column)
{
	switch (column->type) {
	case COLUMN_BYTES:
		return (struct leaf_type){.physical = PHYSICAL_BYTES};
	case COLUMN_INT32:
		return (struct leaf_type){.physical = PHYSICAL_INT32};
	case COLUMN_INT53:
		return (struct leaf_type){.physical = PHYSICAL_INT64, .holds = HOLDS_INT53};
	case COLUMN_INT64:
		return (struct leaf_type){.physical = PHYSICAL_INT64};
	case COLUMN_FLOAT32:
		return (struct leaf_type){.physical = PHYSICAL_FLOAT};
	case COLUMN_FLOAT64:
		return (struct leaf_type){.physical = PHYSICAL_DOUBLE};
	case COLUMN_BOOL:
		return (struct leaf_type){.physical = PHYSICAL_BOOLEAN};
	case COLUMN_DECIMAL:
	case COLUMN_BIG_DECIMAL:
		return decimal_type(column);
	case COLUMN_TIMESTAMP:
	case COLUMN_DATETIME:
		return time_type(LOGICAL_TIMESTAMP, column->type == COLUMN_TIMESTAMP);
	case COLUMN_TIME:
		return time_type(LOGICAL_TIME, false);
	case COLUMN_DATE:
		return (struct leaf_type){.physical = PHYSICAL_INT32, .logical = LOGICAL_DATE};
	case COLUMN_NULL:
		return (struct leaf_type){.physical = PHYSICAL_INT32, .logical = LOGICAL_NULL};
	default:
		return text_type(column->type == COLUMN_JSON ? HOLDS_JSON : HOLDS_NO_MORE);
	}
}

static const enum column_type held_types[] = {
	[HOLDS_JSON] = COLUMN_JSON,	    [HOLDS_UUID] = COLUMN_UUID,
	[HOLDS_TIME] = COLUMN_TIME,	    [HOLDS_DECIMAL] = COLUMN_BIG_DECIMAL,
	[HOLDS_INTERVAL] = COLUMN_INTERVAL, [HOLDS_INT53] = COLUMN_INT53,
	[HOLDS_NOTHING] = COLUMN_NULL,
};

/* Spark opens no file that has a UUID, a TIME, an INTERVAL or a decimal of over 38 digits. */
static struct leaf_type shape_leaf_type(const struct column *column)
{
	for (enum leaf_content holds = HOLDS_JSON; holds <= HOLDS_INTERVAL; holds++)
		if (column->type == held_types[holds])
			return text_type(holds);
	return table_leaf_type(column);
}

/* As Iceberg's specification has it. */
struct leaf_type parquet_numbered_type(const struct column *column)
{
	struct leaf_type type = table_leaf_type(column);

	if (column->type == COLUMN_BIG_DECIMAL)
		return text_type(HOLDS_NO_MORE);
	if (column->type == COLUMN_UUID)
		return (struct leaf_type){PHYSICAL_FIXED, UUID_BYTES, .logical = LOGICAL_UUID};
	if (column->is_fixed)
		return (struct leaf_type){PHYSICAL_FIXED, .length = (int)column->max_length};
	if (column->type == COLUMN_DECIMAL && type.precision <= 18) {
		type.physical = type.precision <= 9 ? PHYSICAL_INT32 : PHYSICAL_INT64;
		type.length = 0;
	}
	type.holds = HOLDS_NO_MORE;
	return type;
}

static struct parquet_node *add_node(struct parquet_node *parent, const char *name, bool optional)
{
	LIST_PUSH(&parent->children, (struct parquet_node){.name = xstrdup(name),
							   .optional = optional,
							   .field_id = NO_FIELD_ID});
	return &parent->children.items[parent->children.count - 1];
}

typedef struct leaf_type leaf_mapping(const struct column *column);

static void fill_node(struct parquet_node *node, const struct column *column, leaf_mapping *type_of)
{
	if (column->id)
		node->field_id = column->id;
	if (column->type == COLUMN_STRUCT) {
		node->kind = NODE_STRUCT;
	} else if (column->type >= COLUMN_LIST) {
		node->kind = column->type == COLUMN_LIST ? NODE_LIST : NODE_MAP;
		node->type.logical = column->type == COLUMN_LIST ? LOGICAL_LIST : LOGICAL_MAP;
		node->middle_name = xstrdup(column->type == COLUMN_LIST ? "list" : "key_value");
	} else {
		node->type = type_of(column);
	}
	for (size_t i = 0; i < column->fields.count; i++) {
		const struct column *field = &column->fields.items[i];

		fill_node(
			add_node(node, field->name, !field->required || field->type == COLUMN_NULL),
			field, type_of);
	}
	/* Only a leaf can tell whether the struct around it is there. */
	if (node->kind == NODE_STRUCT && !node->children.count)
		add_node(node, EMPTY_FIELD, true)->type =
			(struct leaf_type){.physical = PHYSICAL_BOOLEAN, .holds = HOLDS_NOTHING};
}

static void fill_schema(struct parquet_schema *schema, const struct column *table,
			leaf_mapping *type_of)
{
	schema->root = (struct parquet_node){.name = xstrdup("schema"), .field_id = NO_FIELD_ID};
	fill_node(&schema->root, table, type_of);
	parquet_schema_index(schema);
}

static bool check_no_range(const struct column *parent, struct error *err)
{
	for (size_t i = 0; i < parent->fields.count; i++) {
		const struct column *field = &parent->fields.items[i];

		if (column_element(field)->type == COLUMN_RANGE)
			return fail(err, "column %s: Parquet has no RANGE; make it a RECORD",
				    field->name);
		if (!check_no_range(column_element(field), err))
			return fail_in(err, "column %s", field->name);
	}
	return true;
}

bool parquet_schema_from_table(struct parquet_schema *schema, const struct column *table,
			       struct error *err)
{
	if (!check_no_range(table, err))
		return false;
	fill_schema(schema, table, table_leaf_type);
	return true;
}

void parquet_schema_from_shape(struct parquet_schema *schema, const struct column *table)
{
	fill_schema(schema, table, shape_leaf_type);
	parquet_schema_set_metadata(schema, SLICE(TYPED_KEY), SLICE("1"));
}

void parquet_schema_from_numbered(struct parquet_schema *schema, const struct column *table)
{
	fill_schema(schema, table, parquet_numbered_type);
}

/* By what the format says alone. */
static struct column stored_column(const struct leaf_type *type)
{
	static const enum column_type by_physical[] = {
		COLUMN_BOOL,	COLUMN_INT32,	COLUMN_INT64, COLUMN_TIMESTAMP,
		COLUMN_FLOAT32, COLUMN_FLOAT64, COLUMN_BYTES, COLUMN_BYTES,
	};
	static const enum column_type by_logical[] = {
		[LOGICAL_STRING] = COLUMN_STRING,     [LOGICAL_ENUM] = COLUMN_STRING,
		[LOGICAL_DATE] = COLUMN_DATE,	      [LOGICAL_TIME] = COLUMN_TIME,
		[LOGICAL_INTERVAL] = COLUMN_INTERVAL, [LOGICAL_NULL] = COLUMN_NULL,
		[LOGICAL_JSON] = COLUMN_JSON,	      [LOGICAL_BSON] = COLUMN_BYTES,
		[LOGICAL_UUID] = COLUMN_UUID,	      [LOGICAL_FLOAT16] = COLUMN_FLOAT32,
	};

	switch (type->logical) {
	case LOGICAL_NONE:
		return column_of(by_physical[type->physical]);
	case LOGICAL_DECIMAL:
		return column_decimal_of(type->precision, type->scale);
	case LOGICAL_TIMESTAMP:
		return column_of(type->utc ? COLUMN_TIMESTAMP : COLUMN_DATETIME);
	case LOGICAL_INTEGER:
		if (type->bits == 64)
			return column_decimal_of(UINT64_DIGITS, 0);
		return column_of(type->bits == 32 ? COLUMN_INT64 : COLUMN_INT32);
	default:
		return column_of(by_logical[type->logical]);
	}
}

static struct column table_leaf(const struct leaf_type *type)
{
	if (type->holds == HOLDS_JSON)
		return column_of(COLUMN_JSON);
	if (type->logical == LOGICAL_DECIMAL)
		return (struct column){
			.type = COLUMN_DECIMAL, .precision = type->precision, .scale = type->scale};
	return column_of(stored_column(type).type);
}

/* A list's nulls are passed over, and BigQuery bounds the depth. */
static struct column table_column(const struct parquet_node *node, int depth)
{
	struct column column = column_of(COLUMN_STRUCT);

	if (node->kind == NODE_LEAF)
		return table_leaf(&node->type);
	if (node->kind != NODE_STRUCT || depth >= BQ_MAX_DEPTH)
		return column_of(COLUMN_JSON);
	for (size_t i = 0; i < node->children.count; i++) {
		const struct parquet_node *child = &node->children.items[i];
		bool is_list = child->kind == NODE_LIST;
		struct column field =
			table_column(is_list ? child->children.items : child, depth + 1);

		field.required = !child->optional;
		column_add(&column, child->name, is_list ? column_list_of(field, false) : field);
	}
	return column;
}

struct column parquet_schema_to_table(const struct parquet_schema *schema)
{
	return table_column(&schema->root, 0);
}

/* A null member is left out of a row, so one that a JSON column gives is its value. */
static struct column shape_leaf(const struct leaf_type *type)
{
	struct column column =
		type->holds ? column_of(held_types[type->holds]) : stored_column(type);

	column.keeps_null = column.type == COLUMN_JSON;
	return column;
}

static struct column shape_column(const struct parquet_node *node);

static struct column shape_map(const struct parquet_node *node)
{
	const struct parquet_node *parts = node->children.items;

	if (parts[0].kind != NODE_LEAF || shape_leaf(&parts[0].type).type >= COLUMN_JSON)
		return column_of(COLUMN_JSON);
	return column_map_of(shape_leaf(&parts[0].type), node->children.count == 2
								 ? shape_column(&parts[1])
								 : column_of(COLUMN_NULL));
}

static struct column shape_column(const struct parquet_node *node)
{
	const struct parquet_node *children = node->children.items;
	struct column column = column_of(COLUMN_STRUCT);

	if (node->kind == NODE_LEAF)
		return shape_leaf(&node->type);
	if (node->kind == NODE_VARIANT)
		return column_of_any();
	if (node->kind == NODE_LIST)
		return column_list_of(shape_column(children), children->optional);
	if (node->kind == NODE_MAP)
		return shape_map(node);
	for (size_t i = 0; i < node->children.count; i++)
		if (children[i].type.holds != HOLDS_NOTHING)
			column_add(&column, children[i].name, shape_column(&children[i]));
	return column;
}

struct column parquet_schema_to_shape(const struct parquet_schema *schema)
{
	struct column table = shape_column(&schema->root);

	parquet_restore_key(schema, &table);
	return table;
}

/* Another writer may store the same column otherwise, and its values are not for us to convert. */
static bool is_ours(const struct leaf_type *type)
{
	struct column column = shape_leaf(type);
	struct leaf_type ours = shape_leaf_type(&column);

	return leaf_type_equal(type, &ours);
}

bool parquet_leaf_widen(const struct leaf_type *a, const struct leaf_type *b,
			struct leaf_type *common)
{
	struct column column = shape_leaf(a), other = shape_leaf(b);
	struct error ignored;

	if (!is_ours(a) || !is_ours(b) || !widen_to_hold(&column, &other, &ignored))
		return false;
	*common = shape_leaf_type(&column);
	return true;
}
