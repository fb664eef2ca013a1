/*
 * Writes one Parquet file the way a compressor works: each call appends what is ready to `out`,
 * which the caller may empty at any time. A writer holds one compressed row group, and a page for
 * each column. Writers share nothing, so each may run on a thread of its own.
 */
#pragma once

#include "base/buf.h"

struct parquet_schema;

enum parquet_compression { PARQUET_ZSTD, PARQUET_SNAPPY, PARQUET_GZIP, PARQUET_UNCOMPRESSED };
#define PARQUET_COMPRESSION_CHOICES "zstd|snappy|gzip|none"

/* `schema` comes from a packer or a union, and must outlast the writer. */
struct parquet_writer *parquet_writer_new(const struct parquet_schema *schema,
					  enum parquet_compression compression);

/* Ends each row group at about this compressed size, in place of the default. */
void parquet_writer_limit_groups(struct parquet_writer *writer, size_t bytes);

/* Has `relieve` called after each column of a row group, so that `out` need never hold it all. */
void parquet_writer_relieve_by(struct parquet_writer *writer, void (*relieve)(void *context),
			       void *context);

/* Takes the bytes that parquet_pack made, cut anywhere. */
void parquet_writer_add(struct parquet_writer *writer, struct slice packed, struct buf *out);

/* Ends the file and returns its number of rows. */
int64_t parquet_writer_finish(struct parquet_writer *writer, struct buf *out);

void parquet_writer_free(struct parquet_writer *writer);
