#include "iceberg/schema.h"

#include "base/set.h"

#define MAX_DEPTH 32
#define MAX_COLUMNS 30000
#define MAX_FIXED_BYTES (1 << 20)

static const char *const primitives[] = {
	[COLUMN_STRING] = "string",
	[COLUMN_BYTES] = "binary",
	[COLUMN_UUID] = "uuid",
	[COLUMN_BOOL] = "boolean",
	[COLUMN_INT32] = "int",
	[COLUMN_INT64] = "long",
	[COLUMN_FLOAT32] = "float",
	[COLUMN_FLOAT64] = "double",
	[COLUMN_TIMESTAMP] = "timestamptz",
	[COLUMN_DATETIME] = "timestamp",
	[COLUMN_DATE] = "date",
	[COLUMN_TIME] = "time",
};

/* What the JSON calls the members that describe a field, an element, a key or a value. */
struct member_names {
	const char *name, *id, *type, *required;
};

static const struct member_names of_field = {NULL, "id", "type", "required"};
static const struct member_names of_element = {"element", "element-id", "element",
					       "element-required"};
static const struct member_names of_key = {"key", "key-id", "key", NULL};
static const struct member_names of_value = {"value", "value-id", "value", "value-required"};

struct schema_parse {
	struct map ids;
	const json_t *key;
	struct error *err;
};

/* Takes a number from 0 to `most` that ends at `end`. */
static bool take_size(struct slice *rest, char end, int most, int *size)
{
	struct slice digits;
	int64_t number;

	if (!slice_split(rest, end, &digits) || !rest->data ||
	    !slice_to_int64(slice_trim(digits), &number) || number < 0 || number > most)
		return false;
	*size = (int)number;
	return true;
}

static bool read_primitive(struct column *column, struct slice text)
{
	int length;

	for (size_t type = 0; type < COUNT(primitives); type++)
		if (primitives[type] && slice_is(text, primitives[type])) {
			column->type = type;
			return true;
		}
	if (slice_starts(text, "decimal(")) {
		text = slice_without_prefix(text, "decimal(");
		column->type = COLUMN_DECIMAL;
		return take_size(&text, ',', DECIMAL_MAX_DIGITS, &column->precision) &&
		       take_size(&text, ')', column->precision, &column->scale) &&
		       column->precision;
	}
	if (!slice_starts(text, "fixed["))
		return false;
	text = slice_without_prefix(text, "fixed[");
	if (!take_size(&text, ']', MAX_FIXED_BYTES, &length) || !length)
		return false;
	column->type = COLUMN_BYTES;
	column->is_fixed = true;
	column->max_length = length;
	return true;
}

static bool read_type(struct schema_parse *parse, struct column *column, const json_t *type,
		      int depth);

static bool read_member(struct schema_parse *parse, struct column *parent, const json_t *json,
			const struct member_names *names, int depth)
{
	const char *name = names->name ? names->name : document_text(json, "name");
	const char *doc = document_text(json, "doc");
	int64_t id = document_integer(json, names->id, -1);

	if (!name || !*name || id < 0 || id > INT32_MAX ||
	    !set_add(&parse->ids, (struct slice){(const char *)&id, sizeof(id)}))
		return fail(parse->err, "a column lacks a name, or an id of its own");
	if (parse->ids.count > MAX_COLUMNS)
		return fail(parse->err, "more than %d columns are not supported", MAX_COLUMNS);
	struct column *column = column_add(
		parent, name,
		(struct column){.id = (int)id,
				.description = doc ? xstrdup(doc) : NULL,
				.required = !names->required ||
					    json_is_true(json_object_get(json, names->required))});

	for (size_t i = 0; i < json_array_size(parse->key); i++)
		if (json_integer_value(json_array_get(parse->key, i)) == id)
			column->key_rank = (int)i + 1;
	return read_type(parse, column, json_object_get(json, names->type), depth + 1) ||
	       fail_in(parse->err, "column %s", name);
}

static bool read_type(struct schema_parse *parse, struct column *column, const json_t *type,
		      int depth)
{
	const json_t *fields = json_object_get(type, "fields");

	if (json_is_string(type))
		return read_primitive(column, slice_of(json_string_value(type))) ||
		       fail(parse->err, "the type %s is not supported", json_string_value(type));
	if (depth > MAX_DEPTH)
		return fail(parse->err, "nesting beyond %d levels is not supported", MAX_DEPTH);
	if (document_text_is(type, "type", "list")) {
		column->type = COLUMN_LIST;
		return read_member(parse, column, type, &of_element, depth);
	}
	if (document_text_is(type, "type", "map")) {
		column->type = COLUMN_MAP;
		return read_member(parse, column, type, &of_key, depth) &&
		       read_member(parse, column, type, &of_value, depth);
	}
	column->type = COLUMN_STRUCT;
	for (size_t i = 0; i < json_array_size(fields); i++)
		if (!read_member(parse, column, json_array_get(fields, i), &of_field, depth))
			return false;
	return json_is_array(fields) || fail(parse->err, "it has no valid type");
}

bool iceberg_schema_from_json(struct iceberg_schema *schema, const json_t *json, struct error *err)
{
	struct schema_parse parse = {.key = json_object_get(json, "identifier-field-ids"),
				     .err = err};

	*schema = (struct iceberg_schema){.id = (int)document_integer(json, "schema-id", 0)};
	bool done = read_type(&parse, &schema->table, json, 0) &&
		    (schema->table.type == COLUMN_STRUCT || fail(err, "it is no struct"));

	map_free(&parse.ids, NULL);
	if (!done)
		column_free(&schema->table);
	return done;
}

static json_t *type_to_json(const struct column *column, json_t *key);

static json_t *with_member(json_t *json, const struct column *column,
			   const struct member_names *names, json_t *key)
{
	json_object_set_new(json, names->id, json_integer(column->id));
	if (!names->name)
		json_object_set_new(json, "name", json_string(column->name));
	if (names->required)
		json_object_set_new(json, names->required, json_boolean(column->required));
	json_object_set_new(json, names->type, type_to_json(column, key));
	if (!names->name && column->description)
		json_object_set_new(json, "doc", json_string(column->description));
	if (column->key_rank)
		json_array_append_new(key, json_integer(column->id));
	return json;
}

static json_t *type_to_json(const struct column *column, json_t *key)
{
	const struct column *fields = column->fields.items;

	if (column->type == COLUMN_DECIMAL)
		return json_sprintf("decimal(%d, %d)", column->precision, column->scale);
	if (column->is_fixed)
		return json_sprintf("fixed[%lld]", (long long)column->max_length);
	if (column->type == COLUMN_LIST)
		return with_member(json_pack("{ss}", "type", "list"), fields, &of_element, key);
	if (column->type == COLUMN_MAP)
		return with_member(
			with_member(json_pack("{ss}", "type", "map"), fields, &of_key, key),
			fields + 1, &of_value, key);
	if (column->type != COLUMN_STRUCT)
		return json_string(primitives[column->type]);
	json_t *list = json_array();

	for (size_t i = 0; i < column->fields.count; i++)
		json_array_append_new(list, with_member(json_object(), &fields[i], &of_field, key));
	return json_pack("{ss so}", "type", "struct", "fields", list);
}

json_t *iceberg_schema_to_json(const struct iceberg_schema *schema)
{
	json_t *key = json_array(), *json = type_to_json(&schema->table, key);

	json_object_set_new(json, "schema-id", json_integer(schema->id));
	if (json_array_size(key))
		json_object_set(json, "identifier-field-ids", key);
	json_decref(key);
	return json;
}

const struct column *iceberg_column_of_id(const struct column *parent, int id, struct buf *path)
{
	size_t len = path ? path->len : 0;

	for (size_t i = 0; parent->type == COLUMN_STRUCT && i < parent->fields.count; i++) {
		const struct column *field = &parent->fields.items[i];

		if (path)
			buf_printf(path, field->id == id ? "%s" : "%s.", field->name);
		if (field->id == id || (field = iceberg_column_of_id(field, id, path)))
			return field;
		if (path)
			path->len = len;
	}
	return NULL;
}

struct column *iceberg_column_at(const struct column *parent, struct slice path)
{
	struct slice name;

	if (!parent || parent->type != COLUMN_STRUCT)
		return NULL;
	struct column *whole = column_named(parent, path);

	if (whole || !slice_split(&path, '.', &name) || !path.data)
		return whole;
	return iceberg_column_at(column_named(parent, name), path);
}

bool iceberg_schema_equal(const struct iceberg_schema *a, const struct iceberg_schema *b)
{
	json_t *first = iceberg_schema_to_json(a), *second = iceberg_schema_to_json(b);
	bool is_same = json_equal(first, second);

	json_decref(first);
	json_decref(second);
	return is_same;
}
