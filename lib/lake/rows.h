/*
 * One table's rows in a batch. They are packed as they come, each by its own shape, and get the
 * table's ids only when they are encoded. So a batch changes the schema once, at its end.
 */
#pragma once

#include "lake/objects.h"
#include "record/record.h"
#include "sink/rows.h"

struct lake_row_options {
	const struct column *schema; /* of --schema, or NULL */
	const char *partition_by;    /* for a new table, or NULL */
	bool drop_unknown;
	struct cell_converter converter;
};

/* Empty when zeroed. */
struct lake_rows {
	struct lake_objects objects;
	struct column planned;	    /* the table's columns, and those that the rows add */
	struct column own;	    /* what the table is to get besides, after those */
	struct iceberg_spec spec;   /* that the rows are placed by */
	struct parquet_blend blend; /* the packers, by number */
	bool is_new;		    /* there was no table when they began */
	size_t weight;		    /* of what is kept, in columns */

	/* Private. */
	struct lake_row_options *options;
	struct column live;
	struct map views, partition_names;
	struct lake_view *last_view;
};

/* `metadata` is empty if there is no table yet. It need not last. */
void lake_rows_begin(struct lake_rows *rows, const struct iceberg_metadata *metadata,
		     struct lake_row_options *options);

enum row_fate lake_rows_append(struct lake_rows *rows, struct batch *batch,
			       const struct record *rec, struct error *err);

/*
 * Appends the row to `row`, with its packer's number, and places it nowhere. The columns of
 * `passed` are packed and not planned, and no other is planned as required.
 */
enum row_fate lake_rows_pack(struct lake_rows *rows, const struct record *rec,
			     const struct column *passed, struct buf *row, struct error *err);

/* Gives `table` the columns of `own` that it lacks. */
void lake_rows_add_own(const struct lake_rows *rows, struct column *table);

/* Widens a copy of the table's columns for the rows. Fails if it has changed so that it cannot. */
bool lake_rows_widen(struct lake_rows *rows, const struct iceberg_metadata *metadata,
		     struct column *table, struct error *err);

/* Whether the table has all their columns as it is. */
bool lake_rows_fit(struct lake_rows *rows, const struct iceberg_metadata *metadata,
		   struct error *err);

/* Once the table holds them: lets them be encoded. Fails if it is partitioned otherwise. */
bool lake_rows_settle(struct lake_rows *rows, const struct iceberg_metadata *metadata,
		      struct error *err);

/* After batch_free. Leaves them empty. */
void lake_rows_free(struct lake_rows *rows);
