#include "parquet/pack.h"

#include <stdlib.h>

#include "base/uuid.h"
#include "parquet/file_writer.h"
#include "parquet/table.h"

#define MAX_ROW_BYTES ((size_t)256 << 20)

struct parquet_packer {
	struct parquet_schema schema;
	struct binding binding; /* its fields and the schema's stand in the same order */
	struct cell_converter *converter;
	bool is_exact;
	struct buf *out;
	size_t start; /* of the row in `out` */
	struct error *err;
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

static bool pack_leaf(struct parquet_packer *packer, const struct binding *binding,
		      const struct parquet_node *node, const struct value *value, uint8_t rep)
{
	const struct column *column = binding->column;
	struct cell cell;

	if (!cell_is_plain_text(column, value, &cell.bytes) &&
	    !(packer->is_exact
		      ? cell_convert_exact(packer->converter, column, value, &cell, packer->err)
		      : cell_convert(packer->converter, column, value, &cell, packer->err)))
		return fail_in(packer->err, "field %s", binding->path);
	put_cell(packer->out, node, &cell, rep);
	return true;
}

static bool pack_matched(struct parquet_packer *packer, const struct binding *binding,
			 const struct parquet_node *node, uint8_t rep);

static bool pack_items(struct parquet_packer *packer, struct binding *field,
		       const struct parquet_node *node, const struct value *items, uint8_t rep);

static inline bool pack_value(struct parquet_packer *packer, struct binding *binding,
			      const struct parquet_node *node, const struct value *value,
			      uint8_t rep)
{
	if (node->kind == NODE_LEAF)
		return pack_leaf(packer, binding, node, value, rep);
	if (node->kind != NODE_STRUCT)
		return pack_items(packer, binding, node, value, rep);
	if (!binding->field_count)
		put_entries(packer->out, node, rep, node->def);
	return binding_match(binding, value, NULL, packer->err) &&
	       pack_matched(packer, binding, node, rep);
}

/* Items that are null or nearly empty objects can unfold to thousands of entries each. */
static inline bool has_room(const struct parquet_packer *packer, const struct binding *field)
{
	return packer->out->len - packer->start <= MAX_ROW_BYTES ||
	       fail(packer->err, "field %s: the row takes more than %zu MiB as columns",
		    field->path, MAX_ROW_BYTES >> 20);
}

/* A list's item, or a map's value. */
static inline bool pack_item(struct parquet_packer *packer, struct binding *binding,
			     const struct parquet_node *node, const struct value *value,
			     uint8_t rep)
{
	if (value->type != VALUE_NULL)
		return pack_value(packer, binding, node, value, rep);
	put_entries(packer->out, node, rep, node->def - 1);
	return has_room(packer, binding);
}

static bool pack_entry(struct parquet_packer *packer, struct binding *field,
		       const struct parquet_node *node, const struct value *name, uint8_t rep)
{
	const struct parquet_node *parts = node->children.items;
	struct cell key;

	if (node->kind == NODE_LIST)
		return binding_match_entry(field->fields, name, packer->err) &&
		       pack_matched(packer, field->fields, parts, rep);
	if (!cell_convert_key(packer->converter, field->fields[0].column, name, &key, packer->err))
		return fail_in(packer->err, "field %s", field->fields[0].path);
	put_cell(packer->out, &parts[0], &key, rep);
	return pack_item(packer, &field->fields[1], &parts[1], name + 1, rep);
}

static bool pack_items(struct parquet_packer *packer, struct binding *field,
		       const struct parquet_node *node, const struct value *items, uint8_t rep)
{
	if (!binding_check_list(field, items, packer->err))
		return false;
	if (items->span == 1)
		put_entries(packer->out, node, rep, node->def);
	if (items->type == VALUE_OBJECT) {
		json_each_member(name, items) {
			if (!pack_entry(packer, field, node, name, rep))
				return false;
			rep = node->rep;
		}
		return true;
	}
	json_each_item(item, items) {
		if (!pack_item(packer, field->fields, node->children.items, item, rep))
			return false;
		rep = node->rep;
	}
	return true;
}

static bool pack_matched(struct parquet_packer *packer, const struct binding *binding,
			 const struct parquet_node *node, uint8_t rep)
{
	for (size_t i = 0; i < binding->field_count; i++) {
		const struct value *value = binding->values[i];
		const struct parquet_node *child = &node->children.items[i];
		struct binding *field = &binding->fields[i];

		if (!has_room(packer, field) ||
		    (value && !pack_value(packer, field, child, value, rep)))
			return false;
		if (!value && node->def)
			put_entries(packer->out, child, rep, node->def);
	}
	return true;
}

bool parquet_pack(struct parquet_packer *packer, const struct value *object,
		  const struct value *skip, int number, struct buf *out, struct error *err)
{
	size_t start = packer->start = out->len;

	packer->out = out;
	packer->err = err;
	put32(out, 0);
	if (number != NO_BLEND)
		put32(out, number);
	if (!binding_match(&packer->binding, object, skip, err) ||
	    !pack_matched(packer, &packer->binding, &packer->schema.root, 0)) {
		out->len = start;
		return false;
	}
	uint32_t len = out->len - start - sizeof(len);

	memcpy(out->data + start, &len, sizeof(len));
	return true;
}
