/* One file for the rows of several shapes. Its columns are their union, by table/widen.h. */
#pragma once

#include "parquet/pack.h"
#include "parquet/writer.h"

/* Empty when zeroed. */
struct parquet_blend {
	LIST(const struct parquet_packer *) packers;
	struct column wider; /* the union, unless that is still the first packer's table */
	size_t wider_columns;
	/* If set, the file's in place of the union. Then push packers that it is known to hold. */
	const struct parquet_schema *schema;
	/* For parquet/changes.h; both must outlast the blend. The first is a packer's table, or
	 * NULL. */
	const struct column *keyed;
	struct slice source;
};

/*
 * Takes a packer of a shape, which must outlast the blend, and returns the number that its rows are
 * to be packed with. -1 if its columns conflict with the others, or would be too many.
 */
int parquet_blend_add(struct parquet_blend *blend, const struct parquet_packer *packer,
		      struct error *err);

/* The union so far. There must be a packer. */
const struct column *parquet_blend_table(const struct parquet_blend *blend);

/* On any thread, once the last packer has been added. */
struct parquet_writer *parquet_blend_writer(const struct parquet_blend *blend,
					    enum parquet_compression compression);

void parquet_blend_free(struct parquet_blend *blend);
