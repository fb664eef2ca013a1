/*
 * Merging Parquet files without loss. Values are copied as they are stored, and only among files
 * that were written from shapes is a number widened. Add each file to a union, make a writer for
 * the union, then copy each file.
 */
#pragma once

#include "base/alloc.h"
#include "parquet/reader.h"
#include "parquet/writer.h"

/*
 * Widens `*schema`, NULL at first, to hold this file's rows too: new columns come last, and a
 * column that any file lacks or leaves optional is optional. If that cannot be, says why and leaves
 * `*schema` as it was. The reader may be closed afterwards.
 */
bool parquet_union_add(struct parquet_schema **schema, const struct parquet_reader *reader,
		       struct error *err);

/* Files that differ in this have no union. */
uint64_t parquet_metadata_hash(const struct parquet_reader *reader);

void parquet_schema_free(struct parquet_schema *schema);

/* In rising order, and counting from 1. */
struct row_numbers {
	int64_t *items;
	size_t count, capacity;
};

/* Moves `*next`, an index that starts at 0, past `row` if that is listed. Rows must rise too. */
static inline bool row_numbers_take(const struct row_numbers *rows, size_t *next, int64_t row)
{
	bool listed = *next < rows->count && rows->items[*next] == row;

	*next += listed;
	return listed;
}

/* Has parquet_writer_copy leave these rows out. It borrows their numbers. */
void parquet_leave_out(struct parquet_reader *reader, struct row_numbers rows);

/*
 * Copies all rows of a file that was added to the writer's union, or projected on its schema.
 * After a failure, such as a damaged page, the writer can only be freed.
 */
bool parquet_writer_copy(struct parquet_writer *writer, struct parquet_reader *reader,
			 struct buf *out, struct error *err);
