/* Makes one object from rows. The result stays in memory while small, then in a temporary file. */
#pragma once

#include "parquet/merge.h"
#include "sink/scratch.h"
#include "store/compress.h"

/* NDJSON, unless there is a `parquet` schema. */
struct object_format {
	const char *suffix;
	enum compression compression;
	const struct parquet_schema *parquet;
	enum parquet_compression parquet_compression;
};

/* With NULL for `shared`, the temporary file is its own, and goes when it is freed. */
struct encoder *encoder_new(const struct object_format *format, struct scratch *shared);

/* Takes lines, or packed Parquet rows, cut anywhere. */
struct receiver encoder_input(struct encoder *encoder);

/* Takes all rows of a Parquet file. After a failure the encoder can only be freed. */
bool encoder_copy(struct encoder *encoder, struct parquet_reader *reader, struct error *err);

/* Whether a failure was that of the temporary file, and so no fault of the rows. */
bool encoder_lacks_room(const struct encoder *encoder);

/* Ends the object. `body` is good until the encoder is freed. */
bool encoder_finish(struct encoder *encoder, struct body *body, struct error *err);

/* NULL is allowed. */
void encoder_free(struct encoder *encoder);
