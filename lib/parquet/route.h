/* How the entries of one schema's leaves fill those of a wider schema. */
#pragma once

#include "parquet/chunk_writer.h"

/*
 * From a leaf to the same one; or to a run of leaves that the narrower schema lacks, whose entries
 * follow from those of any leaf of the struct around them.
 */
struct leaf_route {
	size_t from;
	size_t first, end;
	const struct leaf_type *type; /* of the values; NULL if only the levels travel */
	bool widens;
	uint8_t max_rep;		   /* deeper repetitions are not the target's */
	uint8_t def[SCHEMA_MAX_DEPTH + 2]; /* the target's level for each of the source's */
};

struct leaf_routes {
	struct leaf_route *items;
	size_t count, capacity;
};

/* In the order of `from`. Top-level columns that `from` lacks have none, and need chunk_pad. */
struct leaf_routes leaf_routes_between(const struct parquet_schema *from,
				       const struct parquet_schema *to);

/* Where the routes of each of the source's leaves start, and then their count. To be freed. */
size_t *leaf_routes_starts(struct leaf_routes routes, size_t leaves);

/* Adds what one of the source's entries makes. `chunks` are the target's, padded up to its row. */
void leaf_route_follow(const struct leaf_route *route, struct chunk_writer *chunks, uint8_t rep,
		       uint8_t def, struct slice value);

/* The same as entries of a packed row of `to`. */
void leaf_route_pack(const struct leaf_route *route, const struct parquet_schema *to, uint8_t rep,
		     uint8_t def, struct slice value, struct buf *out);
