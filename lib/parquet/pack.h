/*
 * The first half of writing: a record is checked and converted, once, into a packed row. Packed
 * rows are plain bytes, about half the size of the JSON, to be held or spilled in any number until
 * a parquet_writer takes them. They mean nothing to another process.
 */
#pragma once

#include "table/binding.h"
#include "table/cell.h"

/*
 * NULL if Parquet cannot hold a column; under BIND_SHAPE it holds all. `table` and `converter` must
 * outlast the packer, which one thread uses.
 */
struct parquet_packer *parquet_packer_new(const struct column *table, enum binding_rule rule,
					  struct cell_converter *converter, struct error *err);
struct parquet_packer *parquet_packer_numbered(const struct column *table, enum binding_rule rule,
					       struct cell_converter *converter);
void parquet_packer_free(struct parquet_packer *packer);

/* For parquet_writer_new, on any thread. It belongs to the packer. */
const struct parquet_schema *parquet_packer_schema(const struct parquet_packer *packer);

const struct column *parquet_packer_table(const struct parquet_packer *packer);

#define NO_BLEND (-1)

/*
 * Appends the row for `object`, less the member whose value is `skip` (a record's `pipe`, or NULL).
 * `number` is what parquet_blend_add gave, or NO_BLEND. If the object does not fit, nothing is
 * appended and the error names the field.
 */
bool parquet_pack(struct parquet_packer *packer, const struct value *object,
		  const struct value *skip, int number, struct buf *out, struct error *err);
