/* Some columns of some rows of a file, as packed entries. It fetches little more than these. */
#pragma once

#include "parquet/entries.h"
#include "parquet/reader.h"

/*
 * `reader` must have been projected on `schema`, and be copyable. Both must outlast the picker.
 * `wanted` is as in parquet/repack.h.
 */
struct parquet_picker *parquet_picker_new(struct parquet_reader *reader,
					  const struct parquet_schema *schema, const bool *wanted);
void parquet_picker_free(struct parquet_picker *picker);

/* Appends a row's entries, or with `wanted` fewer of them. Rows count from 1, and must rise. */
bool parquet_pick(struct parquet_picker *picker, int64_t row, const bool *wanted, struct buf *out,
		  struct error *err);
