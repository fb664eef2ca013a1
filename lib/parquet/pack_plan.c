#include "parquet/pack_plan.h"

static enum pack_kind kind_of(const struct column *column, const struct parquet_node *node)
{
	static const struct {
		enum column_type type;
		enum parquet_physical physical;
		enum pack_kind kind;
	} usual[] = {
		{COLUMN_STRING, PHYSICAL_BYTES, PACK_TEXT},
		{COLUMN_BOOL, PHYSICAL_BOOLEAN, PACK_BOOL},
		{COLUMN_INT32, PHYSICAL_INT32, PACK_INT32},
		{COLUMN_INT53, PHYSICAL_INT64, PACK_INT53},
		{COLUMN_INT64, PHYSICAL_INT64, PACK_INT64},
		{COLUMN_FLOAT64, PHYSICAL_DOUBLE, PACK_DOUBLE},
		{COLUMN_TIMESTAMP, PHYSICAL_INT64, PACK_TIMESTAMP},
	};

	if (node->kind == NODE_STRUCT)
		return PACK_STRUCT;
	if (node->kind != NODE_LEAF)
		return node->kind == NODE_LIST ? PACK_LIST : PACK_MAP;
	for (size_t i = 0; i < COUNT(usual) && !column->max_length; i++)
		if (column->type == usual[i].type && node->type.physical == usual[i].physical)
			return usual[i].kind;
	return PACK_OTHER;
}

static size_t count_fields(const struct binding *binding, const struct parquet_node *node)
{
	return node->kind == NODE_LEAF ? 0 : binding->field_count;
}

/* Of the steps below this one, and of all the names. */
static size_t size_below(const struct binding *binding, const struct parquet_node *node)
{
	size_t count = count_fields(binding, node);
	size_t size = count * sizeof(struct pack_step) + binding->name.len;

	for (size_t i = 0; i < count; i++)
		size += size_below(&binding->fields[i], &node->children.items[i]);
	return size;
}

/* Steps are taken from its start, and names from its end. */
struct plan_room {
	struct pack_step *steps;
	char *names;
};

static struct pack_step plan(struct plan_room *room, struct binding *binding,
			     const struct parquet_node *node)
{
	struct pack_step *fields = room->steps;
	struct pack_step step = {
		.name = memcpy(room->names -= binding->name.len, binding->name.data,
			       binding->name.len),
		.fields = fields,
		.binding = binding,
		.node = node,
		.name_len = binding->name.len,
		.count = count_fields(binding, node),
		.leaf = node->first_leaf,
		.kind = kind_of(binding->column, node),
		.rep = node->rep,
		.def = node->def,
		.is_required = binding->column->required,
	};

	room->steps += step.count;
	for (size_t i = 0; i < step.count; i++)
		fields[i] = plan(room, &binding->fields[i], &node->children.items[i]);
	return step;
}

struct pack_plan pack_plan_of(struct binding *binding, const struct parquet_node *root)
{
	size_t size = sizeof(struct pack_step) + size_below(binding, root);
	struct pack_step *first = xmalloc(size);

	*first = plan(&(struct plan_room){first + 1, (char *)first + size}, binding, root);
	return (struct pack_plan){first, size};
}
