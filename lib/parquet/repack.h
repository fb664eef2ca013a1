/*
 * The entries of one schema's packed rows as those of a wider one, so that a row can be put
 * together from the columns of several.
 */
#pragma once

#include "parquet/entries.h"
#include "parquet/route.h"

struct parquet_repacker {
	const struct parquet_schema *from, *to;
	struct leaf_routes routes;
	size_t *starts;
};

/* Columns that `to` lacks are left out. Both must outlast it. */
struct parquet_repacker parquet_repacker_of(const struct parquet_schema *from,
					    const struct parquet_schema *to);
void parquet_repacker_free(struct parquet_repacker *repacker);

/* `wanted` has a flag for each leaf of `to`, the same for all of one column; NULL wants all. */
void parquet_repack(const struct parquet_repacker *repacker, struct slice entries,
		    const bool *wanted, struct buf *out);

/* The same for one entry. */
static inline void parquet_repack_entry(const struct parquet_repacker *repacker,
					struct packed_entry entry, struct slice value,
					const bool *wanted, struct buf *out)
{
	for (size_t i = repacker->starts[entry.leaf]; i < repacker->starts[entry.leaf + 1]; i++)
		if (!wanted || wanted[repacker->routes.items[i].first])
			leaf_route_pack(&repacker->routes.items[i], repacker->to, entry.rep,
					entry.def, value, out);
}
