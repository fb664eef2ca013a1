/* What a manifest says of a Parquet file: its counts and bounds. */
#pragma once

#include "bytes/body.h"
#include "iceberg/manifest.h"

#define METRICS_PROPERTY "write.metadata.metrics."

/* From the footer of a file that we have written with these columns, as the properties ask. */
bool iceberg_file_measure(struct iceberg_file *file, struct body body, const struct column *table,
			  const json_t *properties, struct error *err);

/* All of a column's values lie within these. A bound that is not known is ICEBERG_NULL. */
struct iceberg_bounds {
	struct iceberg_value lower, upper; /* borrowed from the file */
	bool may_be_null;
};

struct iceberg_bounds iceberg_file_bounds(const struct iceberg_file *file,
					  const struct column *column);
