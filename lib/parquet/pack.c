#include "parquet/pack.h"

#include <stdlib.h>

#include "base/uuid.h"
#include "parquet/file_writer.h"
#include "parquet/pack_usual.h"
#include "parquet/table.h"

#define MAX_ROW_BYTES ((size_t)256 << 20)

struct parquet_packer {
	struct pack_plan plan;
	struct buf *out;
	size_t start;	 /* of the row in `out` */
	const char *end; /* of its JSON */
	struct error *err;
	struct cell_converter *converter;
	bool is_exact;
	struct parquet_schema schema;
	struct binding binding; /* its fields and the schema's stand in the same order */
};

static struct parquet_packer *bind(const struct column *table, enum binding_rule rule,
				   struct cell_converter *converter)
{
	struct parquet_packer *packer = NEW(struct parquet_packer);

	packer->converter = converter;
	packer->is_exact = rule == BIND_SHAPE;
	binding_init(&packer->binding, table, rule);
	return packer;
}

struct parquet_packer *parquet_packer_numbered(const struct column *table, enum binding_rule rule,
					       struct cell_converter *converter)
{
	struct parquet_packer *packer = bind(table, rule, converter);

	parquet_schema_from_numbered(&packer->schema, table);
	return packer;
}

struct parquet_packer *parquet_packer_new(const struct column *table, enum binding_rule rule,
					  struct cell_converter *converter, struct error *err)
{
	struct parquet_packer *packer = bind(table, rule, converter);

	if (packer->is_exact)
		parquet_schema_from_shape(&packer->schema, table);
	if (packer->is_exact || parquet_schema_from_table(&packer->schema, table, err))
		return packer;
	parquet_packer_free(packer);
	return NULL;
}

void parquet_packer_free(struct parquet_packer *packer)
{
	if (!packer)
		return;
	parquet_schema_clear(&packer->schema);
	binding_free(&packer->binding);
	free(packer->plan.root);
	free(packer);
}

const struct parquet_schema *parquet_packer_schema(const struct parquet_packer *packer)
{
	return &packer->schema;
}

const struct column *parquet_packer_table(const struct parquet_packer *packer)
{
	return packer->binding.column;
}

/* An entry for each leaf under `node`. */
static void put_entries(struct buf *out, const struct parquet_node *node, uint8_t rep, uint8_t def)
{
	for (size_t leaf = node->first_leaf; leaf < node->end_leaf; leaf++)
		buf_add(out, &(struct packed_entry){leaf, rep, def}, sizeof(struct packed_entry));
}

/* Only a decimal can be short. */
static void put_fixed(struct buf *out, struct slice bytes, const struct leaf_type *type)
{
	uint8_t uuid[UUID_BYTES];

	if (type->logical == LOGICAL_UUID && uuid_parse(bytes, uuid))
		bytes = (struct slice){(const char *)uuid, UUID_BYTES};
	for (size_t i = bytes.len; i < (size_t)type->length; i++)
		buf_add_char(out, (char)(bytes.data[0] & 0x80 ? 0xff : 0));
	buf_add_slice(out, bytes);
}

static inline void put_cell(struct buf *out, const struct parquet_node *node,
			    const struct cell *cell, uint8_t rep)
{
	buf_add(out, &(struct packed_entry){node->first_leaf, rep, node->def},
		sizeof(struct packed_entry));
	switch (node->type.physical) {
	case PHYSICAL_BOOLEAN:
		buf_add_char(out, (char)cell->integer);
		break;
	case PHYSICAL_INT32:
		put32(out, (uint32_t)cell->integer);
		break;
	case PHYSICAL_INT64:
		buf_add(out, &cell->integer, sizeof(cell->integer));
		break;
	case PHYSICAL_FLOAT:
		buf_add(out, &(float){(float)cell->real}, sizeof(float));
		break;
	case PHYSICAL_DOUBLE:
		buf_add(out, &cell->real, sizeof(cell->real));
		break;
	case PHYSICAL_FIXED:
		put_fixed(out, cell->bytes, &node->type);
		break;
	default:
		put32(out, cell->bytes.len);
		buf_add_slice(out, cell->bytes);
	}
}

static bool pack_leaf(struct parquet_packer *packer, const struct pack_step *step,
		      const struct value *value, uint8_t rep)
{
	const struct column *column = step->binding->column;
	struct cell cell;

	if (!(packer->is_exact
		      ? cell_convert_exact(packer->converter, column, value, &cell, packer->err)
		      : cell_convert(packer->converter, column, value, &cell, packer->err)))
		return fail_in(packer->err, "field %s", step->binding->path);
	put_cell(packer->out, step->node, &cell, rep);
	return true;
}

static bool pack_struct(struct parquet_packer *packer, const struct pack_step *step,
			const struct value *object, const struct value *skip, uint8_t rep);

static bool pack_items(struct parquet_packer *packer, const struct pack_step *step,
		       const struct value *items, uint8_t rep);

HOT bool pack_value(struct parquet_packer *packer, const struct pack_step *step,
		    const struct value *value, uint8_t rep)
{
	if (step->kind == PACK_STRUCT)
		return pack_struct(packer, step, value, NULL, rep);
	if (step->kind == PACK_LIST || step->kind == PACK_MAP)
		return pack_items(packer, step, value, rep);
	return pack_usual_leaf(packer->out, step, value, packer->end, rep) ||
	       pack_leaf(packer, step, value, rep);
}

/* Items that are null or nearly empty objects can unfold to thousands of entries each. */
HOT bool has_room(const struct parquet_packer *packer, const struct pack_step *step)
{
	return likely(packer->out->len - packer->start <= MAX_ROW_BYTES) ||
	       fail(packer->err, "field %s: the row takes more than %zu MiB as columns",
		    step->binding->path, MAX_ROW_BYTES >> 20);
}

/* A list's item, or a map's value. */
HOT bool pack_item(struct parquet_packer *packer, const struct pack_step *step,
		   const struct value *value, uint8_t rep)
{
	if (value->type != VALUE_NULL)
		return pack_value(packer, step, value, rep);
	put_entries(packer->out, step->node, rep, step->def - 1);
	return has_room(packer, step);
}

/* The fields from `first` on, whose values the binding has found. */
static bool pack_matched(struct parquet_packer *packer, const struct pack_step *step, size_t first,
			 uint8_t rep)
{
	for (size_t i = first; i < step->count; i++) {
		const struct value *value = step->binding->values[i];
		const struct pack_step *field = &step->fields[i];

		if (!has_room(packer, field) || (value && !pack_value(packer, field, value, rep)))
			return false;
		if (!value && step->def)
			put_entries(packer->out, field->node, rep, step->def);
	}
	return true;
}

static bool pack_entry(struct parquet_packer *packer, const struct pack_step *step,
		       const struct value *name, uint8_t rep)
{
	const struct pack_step *parts = step->fields;
	struct cell key;

	if (step->kind == PACK_LIST)
		return binding_match_entry(parts->binding, name, packer->err) &&
		       pack_matched(packer, parts, 0, rep);
	if (!cell_convert_key(packer->converter, parts->binding->column, name, &key, packer->err))
		return fail_in(packer->err, "field %s", parts->binding->path);
	put_cell(packer->out, parts->node, &key, rep);
	return pack_item(packer, &parts[1], name + 1, rep);
}

static bool pack_items(struct parquet_packer *packer, const struct pack_step *step,
		       const struct value *items, uint8_t rep)
{
	bool is_list = step->kind == PACK_LIST && items->type == VALUE_ARRAY;

	if (!is_list && !binding_check_list(step->binding, items, packer->err))
		return false;
	if (items->span == 1)
		put_entries(packer->out, step->node, rep, step->def);
	if (items->type == VALUE_OBJECT) {
		json_each_member(name, items) {
			if (!pack_entry(packer, step, name, rep))
				return false;
			rep = step->rep;
		}
		return true;
	}
	json_each_item(item, items) {
		if (item->type == VALUE_NULL && step->fields->is_required)
			return binding_check_list(step->binding, items, packer->err);
		if (!pack_item(packer, step->fields, item, rep))
			return false;
		rep = step->rep;
	}
	return true;
}

/* Members are packed as they come for as long as each is the next field. The binding has the rest.
 */
static bool pack_struct(struct parquet_packer *packer, const struct pack_step *step,
			const struct value *object, const struct value *skip, uint8_t rep)
{
	const struct pack_step *field = step->fields, *last = field + step->count;
	const struct value *name = object + 1, *end = object + object->span;

	if (!step->count && step != packer->plan.root)
		put_entries(packer->out, step->node, rep, step->def);
	for (; object->type == VALUE_OBJECT && name < end; name = value_next(name + 1)) {
		if (name + 1 == skip)
			continue;
		if (field == last ||
		    !binding_is_spelt(name, (struct slice){field->name, field->name_len}) ||
		    name[1].type == VALUE_NULL)
			break;
		if (!has_room(packer, field) || !pack_value(packer, field++, name + 1, rep))
			return false;
	}
	if (object->type == VALUE_OBJECT && name == end && field == last)
		return true;
	return binding_match(step->binding, object, skip, packer->err) &&
	       pack_matched(packer, step, field - step->fields, rep);
}

bool parquet_pack(struct parquet_packer *packer, const struct value *object,
		  const struct value *skip, int number, struct buf *out, struct error *err)
{
	size_t start = packer->start = out->len;

	if (!packer->plan.root)
		packer->plan = pack_plan_of(&packer->binding, &packer->schema.root);
	pack_plan_prefetch(packer->plan);
	packer->out = out;
	packer->end = object->text + object->len;
	packer->err = err;
	put32(out, 0);
	if (number != NO_BLEND)
		put32(out, number);
	if (!pack_struct(packer, packer->plan.root, object, skip, 0)) {
		out->len = start;
		return false;
	}
	uint32_t len = out->len - start - sizeof(len);

	memcpy(out->data + start, &len, sizeof(len));
	return true;
}
