/* Makes one object from rows. The result stays in memory while small, then in a temporary file. */
#pragma once

#include "bytes/compress.h"
#include "bytes/scratch.h"
#include "parquet/blend.h"
#include "parquet/merge.h"

/* NDJSON, unless there is a `parquet` schema or a `blend`. */
struct object_format {
	const char *suffix;
	enum compression compression;
	const struct parquet_schema *parquet;
	const struct parquet_blend *blend;
	enum parquet_compression parquet_compression;
	size_t group_bytes; /* of a row group; 0 for the default */
};

/* With NULL for `shared`, the temporary file is its own, and goes when it is freed. */
struct object_encoder *object_encoder_new(const struct object_format *format,
					  struct scratch *shared);

/* Takes lines, or packed Parquet rows, cut anywhere. */
struct receiver object_encoder_input(struct object_encoder *encoder);

/*
 * Takes all rows of a Parquet file. After a failure the encoder can only be freed. `copy` is
 * parquet_writer_copy, passed in so that a tool which only writes links no reader.
 */
bool object_encoder_copy(struct object_encoder *encoder, __typeof__(parquet_writer_copy) *copy,
			 struct parquet_reader *reader, struct error *err);

/* Whether a failure was that of the temporary file, and so no fault of the rows. */
bool object_encoder_lacks_room(const struct object_encoder *encoder);

/* Ends the object. `body` is good until the encoder is freed. */
bool object_encoder_finish(struct object_encoder *encoder, struct body *body, struct error *err);

/* NULL is allowed. */
void object_encoder_free(struct object_encoder *encoder);
