/*
 * Parquet by the records' shapes. A folder gets one object in a batch, and a further one only for
 * shapes that conflict with it, or for changes of another table or key.
 */
#pragma once

#include "base/map.h"
#include "sink/rows.h"
#include "table/typer.h"

/* Zero it, then set `format`, `keep_pipe` and `converter`. */
struct shaped_rows {
	struct object_format format;
	bool keep_pipe;
	struct cell_converter *converter;
	size_t weight; /* of what is kept for this batch, in columns and seats */

	/* Private. */
	struct map packers; /* by their shapes */
	struct map objects; /* as the batch names them */
	struct map seats;   /* by kind of row and folder */
	struct map notices;
	struct typer typer;
	struct shape *pipe_shape;
	struct buf key, scratch;
};

enum row_fate shaped_rows_append(struct shaped_rows *rows, struct batch *batch, struct slice folder,
				 struct record *rec, struct batch_object **object,
				 struct error *err);

void shaped_rows_end_batch(struct shaped_rows *rows);
