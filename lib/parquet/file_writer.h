/* The inside of a parquet_writer, and the two things that feed it: packed rows and merges. */
#pragma once

#include "parquet/entries.h"
#include "parquet/route.h"
#include "parquet/writer.h"

/* The schema of one of the packers that feed a writer. */
struct row_source {
	const struct parquet_schema *schema;
	struct leaf_routes routes;
	size_t *first_route; /* of each leaf, and then their count; NULL if the schema is the file's
			      */
};

struct parquet_writer {
	const struct parquet_schema *schema;
	struct parquet_schema *own_schema; /* the same, if the writer is to free it */
	LIST(struct row_source) sources;
	struct chunk_writer *chunks; /* one for each leaf */
	struct page_encoder encoder;
	int64_t group_rows, group_bytes; /* of the open row group, before encoding */
	int64_t rows, offset;		 /* of what has been given out */
	size_t group_count, max_held;
	struct buf groups;  /* their part of the footer */
	struct buf cut_row; /* the start of a packed row whose end is still to come */
	void (*relieve)(void *context);
	void *context;
};

/* Counts rows that were added to the chunks, and ends the row group if it is full. */
void parquet_writer_count_rows(struct parquet_writer *writer, int64_t rows, int64_t bytes,
			       struct buf *out);

/* Sources are numbered from 0. The writer's schema must hold this one, which must outlast it. */
void parquet_writer_add_source(struct parquet_writer *writer, const struct parquet_schema *schema);

/* Brings the route's targets up to the row that comes next. */
static inline void parquet_writer_pad(struct parquet_writer *writer, const struct leaf_route *route)
{
	for (size_t leaf = route->first; leaf < route->end; leaf++)
		if (writer->chunks[leaf].rows < writer->group_rows)
			chunk_pad(&writer->chunks[leaf], writer->group_rows);
}
