/* New rows on their way into a table, in an object for each partition. */
#pragma once

#include "batch/batch.h"
#include "lake/table.h"

/* Where the packed rows of one schema have what places them. Free `leaves` when done. */
struct lake_placing {
	const struct iceberg_spec *spec;
	const struct parquet_schema *schema;
	const struct parquet_node **leaves; /* of each partition field, or NULL */
};

struct lake_placing lake_placing_of(const struct iceberg_spec *spec,
				    const struct parquet_schema *schema);

/* Empty when zeroed. `format` has to be complete only once the batch is sealed. */
struct lake_objects {
	struct map by_tuple; /* of batch_objects */
	struct object_format format;
	struct batch_object *last; /* that of the last row, where the next mostly goes too */
	struct buf tuples;	   /* its tuple, and for a moment the next after that */
};

/* `entries` is the part of the packed `row` that holds its values. */
bool lake_objects_add(struct lake_objects *objects, struct batch *batch,
		      const struct lake_placing *placing, struct slice row, struct slice entries,
		      struct error *err);

/* Appends their entries, even when it fails. The batch must be sealed. */
bool lake_objects_upload(const struct lake_objects *objects, struct batch *batch,
			 const struct lake_table *table, const struct iceberg_spec *spec,
			 struct iceberg_files *files, struct error *err);

/* After batch_free. The format stays the caller's. */
void lake_objects_free(struct lake_objects *objects);

struct iceberg_value lake_value_in(struct slice entries, const struct parquet_schema *schema,
				   const struct parquet_node *leaf);
