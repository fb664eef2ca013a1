/*
 * How a table follows its records: by table/widen.h, as far as format 2 allows. A column is planned
 * until it has an id above 0, and so long may have types that Iceberg lacks, and widen freely.
 */
#pragma once

#include "base/map.h"
#include "iceberg/schema.h"
#include "table/widen.h"

/*
 * Widens `table`, which may have no fields yet, to hold the columns of a shape or a --schema too.
 * Only WIDEN_POSSIBLE changes it. A conflict's error names the column.
 */
enum widening iceberg_follow(struct column *table, const struct column *declared,
			     struct error *err);

/*
 * Where `declared` has whole or decimal numbers that a stored column cannot be widened for, gives
 * it the nearest type that it can be, which holds some of the values.
 */
void iceberg_narrow(struct column *declared, const struct column *table);

/*
 * Java loads no table in which two columns have one path, or a column has the name of a partition
 * field, and most engines ignore case. Fails if a planned column would make it so.
 */
bool iceberg_check_names(const struct column *table, const struct map *partition_names,
			 struct error *err);

/* Whether a column of the first type can be read as one of the second. */
bool iceberg_promotes(const struct column *column, const struct column *wider);

/* After iceberg_follow: `declared` with the table's ids and types, for a packer. To be freed. */
struct column iceberg_view(const struct column *table, const struct column *declared,
			   bool is_shape);

/* Whether nobody has since renamed, dropped or required a column that matters to the view. */
bool iceberg_view_holds(const struct column *view, const struct column *table);

/* Whether it has held only nulls, and so has no type yet. */
bool iceberg_is_void(const struct column *column);

/* Numbers the planned columns from `*last_id` on, and leaves out those that are void. */
void iceberg_settle(struct column *table, int *last_id);
