#include "parquet/repack.h"

#include <stdlib.h>

struct parquet_repacker parquet_repacker_of(const struct parquet_schema *from,
					    const struct parquet_schema *to)
{
	struct leaf_routes routes = leaf_routes_between(from, to);

	return (struct parquet_repacker){from, to, routes,
					 leaf_routes_starts(routes, from->leaves.count)};
}

void parquet_repacker_free(struct parquet_repacker *repacker)
{
	free(repacker->routes.items);
	free(repacker->starts);
}

void parquet_repack(const struct parquet_repacker *repacker, struct slice entries,
		    const bool *wanted, struct buf *out)
{
	struct packed_entry entry;
	struct slice value;

	while (entries_take(&entries, repacker->from, &entry, &value))
		parquet_repack_entry(repacker, entry, value, wanted, out);
}
