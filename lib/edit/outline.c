#include "edit/outline.h"

#include <stdlib.h>

#include "record/pipe_columns.h"

static struct column *held(struct column column)
{
	struct column *copy = tree_alloc(sizeof(*copy));

	*copy = column;
	return copy;
}

static struct node *node_for(enum column_type type)
{
	if (type == COLUMN_NULL)
		return node_empty(VALUE_NULL);
	if (type < COLUMN_RANGE)
		return node_of(tree_string(SLICE("")));
	return node_empty(type == COLUMN_LIST ? VALUE_ARRAY : VALUE_OBJECT);
}

static void add_member(struct node *parent, const struct column *field)
{
	node_insert(parent, NULL, tree_string(slice_of(field->name)), outline_node(field));
}

struct node *outline_node(const struct column *column)
{
	struct node *node = node_for(column->type);

	node->column = held(*column);
	if (column->type >= COLUMN_LIST)
		node_insert(node, NULL, NULL,
			    outline_node(&column->fields.items[column->fields.count - 1]));
	else
		for (size_t i = 0; i < column->fields.count; i++)
			add_member(node, &column->fields.items[i]);
	return node;
}

struct tree outline_of(const struct shape *shape)
{
	const struct column *known = pipe_columns(), *key = shape_key_column(shape);
	struct tree outline = {outline_node(&shape->table), node_empty(VALUE_OBJECT),
			       (struct shape *)shape, .is_outline = true,
			       .key_columns = column_count_key(&shape->table)};

	for (size_t i = 0; i < known->fields.count; i++)
		if (known->fields.items[i].type != COLUMN_JSON)
			add_member(outline.pipe, &known->fields.items[i]);
	if (key)
		add_member(outline.pipe, key);
	return outline;
}

void outline_retype(struct node *node, struct column type)
{
	if (node->column) {
		type.required = node->column->required;
		type.key_rank = node->column->key_rank;
	}
	node_become(node, outline_node(&type));
}

void outline_leave_key(struct node *node)
{
	if (node->column) {
		node->column = held(*node->column);
		node->column->key_rank = 0;
	}
}

static struct column column_at(struct node *node, bool may_be_key);

static struct column struct_at(struct node *node, bool is_table)
{
	struct column column = column_of(COLUMN_STRUCT);
	struct buf scratch = {0};

	node_each(member, node) {
		char *name = slice_dup(value_text(member->name, &scratch));

		column_add(&column, name, column_at(member, is_table));
		free(name);
	}
	buf_free(&scratch);
	return column;
}

static struct column collection_at(struct node *node)
{
	struct node *each = node_first(node);
	struct column inner = each ? column_at(each, false) : column_of(COLUMN_NULL);

	if (node_is(node, VALUE_ARRAY))
		return column_list_of(inner, each && !inner.required);
	struct column key = column_copy(node->column->fields.items);

	free(key.name);
	return column_map_of(key, inner);
}

static struct column column_at(struct node *node, bool may_be_key)
{
	struct column was = node->column ? *node->column : column_of(COLUMN_NULL), column = was;

	column.name = NULL;
	if (was.type >= COLUMN_LIST)
		column = collection_at(node);
	else if (node_is(node, VALUE_OBJECT))
		column = struct_at(node, false);
	column.required = was.required;
	column.key_rank = may_be_key ? was.key_rank : 0;
	return column;
}

struct shape *outline_shape(struct tree *outline, struct error *err)
{
	struct column table = struct_at(outline->root, true);
	struct node *key = node_member(outline->pipe, SLICE("key"));

	if (column_count_key(&table) != outline->key_columns)
		column_clear_key(&table);
	if (key && shape_key_column(outline->shape))
		column_add(&table, "_pipe", column_struct_of("key", column_at(key, false)));
	return shape_of(table, err);
}
