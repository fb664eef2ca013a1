#include "parquet/route.h"

#include <stdlib.h>

#include "base/name_index.h"
#include "parquet/entries.h"

static bool has_values(const struct parquet_node *from, const struct parquet_node *to)
{
	if (leaf_type_is_void(&from->type))
		return to->kind == NODE_LEAF && leaf_type_equal(&from->type, &to->type);
	return from->kind == NODE_LEAF;
}

/* `route` has the levels down to `around`. */
static void add_absent(struct leaf_routes *routes, const struct parquet_node *absent,
		       const struct parquet_node *around, struct leaf_route route)
{
	struct leaf_route *last = routes->count ? &routes->items[routes->count - 1] : NULL;

	if (!route.def[around->def])
		return;
	memset(route.def + around->def, route.def[around->def], sizeof(route.def) - around->def);
	route.from = around->first_leaf;
	route.first = absent->first_leaf;
	route.end = absent->end_leaf;
	route.max_rep = around->rep;
	if (last && !last->type && last->from == route.from && last->end == route.first &&
	    last->max_rep == route.max_rep && memcmp(last->def, route.def, sizeof(route.def)) == 0)
		last->end = route.end;
	else
		LIST_PUSH(routes, route);
}

/* Writers differ in what they call a list's item. */
static const struct parquet_node *source_of(struct name_index *sources,
					    const struct parquet_node *to, size_t child)
{
	const char *name = to->children.items[child].name;

	if (to->kind != NODE_STRUCT)
		return (const struct parquet_node *)sources->items + child;
	const struct parquet_node *source = name_index_find(sources, child, name);

	return source && strcmp(source->name, name) == 0 ? source : NULL;
}

static void add_routes(struct leaf_routes *routes, const struct parquet_node *from,
		       const struct parquet_node *to, struct leaf_route route)
{
	if (from->kind == NODE_LEAF && !has_values(from, to)) {
		if (from->optional)
			route.def[from->def] = route.def[from->def - 1];
		add_absent(routes, to, from, route);
		return;
	}
	route.def[from->def] = to->def;
	if (to->kind == NODE_LEAF) {
		route.from = from->first_leaf;
		route.first = to->first_leaf;
		route.end = to->end_leaf;
		route.type = &from->type;
		route.widens = !leaf_type_stores_alike(&from->type, &to->type);
		route.max_rep = from->rep;
		LIST_PUSH(routes, route);
	}
	struct name_index sources = NAME_INDEX(from->children);

	for (size_t i = 0; i < to->children.count; i++) {
		const struct parquet_node *source = source_of(&sources, to, i);

		/* An item that may be null stands a level above that of the item's presence. */
		if (to->kind != NODE_STRUCT)
			route.def[from->def + 1] = to->def + 1;
		if (source)
			add_routes(routes, source, &to->children.items[i], route);
		else
			add_absent(routes, &to->children.items[i], from, route);
	}
	name_index_free(&sources);
}

static int compare_sources(const void *a, const void *b)
{
	const struct leaf_route *first = a, *second = b;

	return (first->from > second->from) - (first->from < second->from);
}

struct leaf_routes leaf_routes_between(const struct parquet_schema *from,
				       const struct parquet_schema *to)
{
	struct leaf_routes routes = {0};

	add_routes(&routes, &from->root, &to->root, (struct leaf_route){0});
	if (routes.count)
		qsort(routes.items, routes.count, sizeof(*routes.items), compare_sources);
	return routes;
}

size_t *leaf_routes_starts(struct leaf_routes routes, size_t leaves)
{
	size_t *starts = xcalloc(leaves + 1, sizeof(size_t));

	for (size_t i = 0; i < routes.count; i++)
		starts[routes.items[i].from + 1]++;
	for (size_t leaf = 0; leaf < leaves; leaf++)
		starts[leaf + 1] += starts[leaf];
	return starts;
}

/* Writes the value as the wider type stores it. */
static void widen(const struct leaf_type *from, struct slice value, const struct leaf_type *to,
		  char *out)
{
	if (from->physical == PHYSICAL_FLOAT) {
		memcpy(out, &(double){leaf_real(value)}, sizeof(double));
		return;
	}
	unsigned __int128 bits = leaf_integer(from, value);

	for (int scale = from->scale; scale < to->scale; scale++)
		bits *= 10;
	if (to->physical == PHYSICAL_DOUBLE) {
		memcpy(out, &(double){(double)(int64_t)bits}, sizeof(double));
	} else if (to->physical != PHYSICAL_FIXED) {
		store_word(out, (uint64_t)bits);
	} else {
		for (int i = to->length; i--; bits >>= 8)
			out[i] = (char)bits;
	}
}

void leaf_route_follow(const struct leaf_route *route, struct chunk_writer *chunks, uint8_t rep,
		       uint8_t def, struct slice value)
{
	struct chunk_writer *chunk = &chunks[route->first];
	char wide[sizeof(__int128)];

	if (rep > route->max_rep)
		return;
	if (route->widens && route->def[def] == chunk->max_def) {
		widen(route->type, value, &chunk->leaf->node->type, wide);
		value = (struct slice){wide, chunk->width};
	}
	for (; chunk < chunks + route->end; chunk++)
		chunk_add(chunk, rep, route->def[def], value);
}

void leaf_route_pack(const struct leaf_route *route, const struct parquet_schema *to, uint8_t rep,
		     uint8_t def, struct slice value, struct buf *out)
{
	char wide[sizeof(__int128)];

	for (size_t leaf = route->first; leaf < route->end && rep <= route->max_rep; leaf++) {
		const struct parquet_node *node = to->leaves.items[leaf].node;

		if (route->widens && route->def[def] == node->def) {
			widen(route->type, value, &node->type, wide);
			value = (struct slice){wide, leaf_type_width(&node->type)};
		}
		entries_add(out, node, rep, route->def[def], value);
	}
}
