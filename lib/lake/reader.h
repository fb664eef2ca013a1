/* Reading a table's file by the ids of its columns. A thread may have only one open at a time. */
#pragma once

#include "lake/table.h"
#include "parquet/pick.h"

#define STORED_OTHERWISE "it stores a column otherwise than Iceberg does"

struct lake_reader {
	struct parquet_reader *parquet;

	/* Private. */
	struct parquet_picker *picker;
	struct store *store;
	const char *path, *name;
	bool is_large;
};

/* Projects it on `schema`. `reader` must stay in place. Close it even after a failure. */
bool lake_reader_open(struct lake_reader *reader, const struct lake_table *table,
		      const struct iceberg_file *file, const struct parquet_schema *schema,
		      struct error *err);
void lake_reader_close(struct lake_reader *reader);

/* The same for lake_pick, which is as parquet/pick.h says. */
bool lake_picker_open(struct lake_reader *reader, const struct lake_table *table,
		      const struct iceberg_file *file, const struct parquet_schema *schema,
		      const bool *wanted, struct error *err);
bool lake_pick(struct lake_reader *reader, int64_t row, const bool *wanted, struct buf *out,
	       struct error *err);
