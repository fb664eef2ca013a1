/* One leaf's part of a row group: entries gather plain, and are encoded page by page. */
#pragma once

#include "parquet/compression.h"
#include "parquet/dictionary.h"
#include "parquet/schema.h"
#include "parquet/statistics.h"

#define PAGE_MAX_ENTRIES ((size_t)32 << 10)
#define PAGE_MAX_VALUE_BYTES ((size_t)1 << 20)

/* What the chunks of one file share. */
struct page_encoder {
	enum page_codec codec;
	size_t max_entries; /* of a page */
	size_t held;	    /* the bytes of closed pages */
	struct page_compressor compressor;
	struct buf plain, compressed, indices;
};

struct chunk_writer {
	const struct parquet_leaf *leaf;
	struct page_encoder *encoder;
	size_t width, max_entries;
	uint8_t max_def, max_rep;
	int64_t rows;

	/* The open page. */
	struct buf reps, defs, values;
	size_t value_count;

	/* The closed ones. */
	struct buf pages;
	int64_t entries, plain_size;
	struct chunk_dictionary dictionary;
	struct chunk_statistics statistics;
};

void chunk_writer_init(struct chunk_writer *chunk, const struct parquet_leaf *leaf,
		       struct page_encoder *encoder);
void chunk_writer_free(struct chunk_writer *chunk);

void chunk_close_page(struct chunk_writer *chunk);

/* Private. A page ends between rows. */
HOT void chunk_add_levels(struct chunk_writer *chunk, uint8_t rep, uint8_t def)
{
	if (unlikely(chunk->defs.len >= chunk->max_entries ||
		     chunk->values.len >= PAGE_MAX_VALUE_BYTES) &&
	    !rep)
		chunk_close_page(chunk);
	chunk->rows += !rep;
	if (chunk->max_rep)
		buf_add_char(&chunk->reps, (char)rep);
	buf_add_char(&chunk->defs, (char)def);
}

/* `value` counts only at `max_def`. */
static inline void chunk_add(struct chunk_writer *chunk, uint8_t rep, uint8_t def,
			     struct slice value)
{
	chunk_add_levels(chunk, rep, def);
	if (def < chunk->max_def)
		return;
	if (!chunk->width)
		put32(&chunk->values, value.len);
	buf_add_slice(&chunk->values, value);
	chunk->value_count++;
}

/* The same for a value that is yet to be taken off `rest`, in PLAIN form. False if it is cut short.
 */
HOT bool chunk_take(struct chunk_writer *chunk, uint8_t rep, uint8_t def, struct slice *rest)
{
	struct slice plain;

	chunk_add_levels(chunk, rep, def);
	if (def < chunk->max_def)
		return true;
	if (!take_whole_plain(rest, chunk->width, &plain))
		return false;
	char *to = buf_reserve(&chunk->values, plain.len + COPY_AHEAD);

	chunk->values.len += plain.len;
	chunk->value_count++;
	if (plain.len == 8)
		memcpy(to, plain.data, 8);
	else
		copy_ahead(to, plain, rest->data + rest->len);
	return true;
}

/*
 * Adds rows that lack the leaf's top-level column until there are `rows`. Adding them late and in
 * bulk makes the unused members of a wide union cost next to nothing.
 */
void chunk_pad(struct chunk_writer *chunk, int64_t rows);

/*
 * Appends the pages to `out`, where they start at byte `offset` of the file, and their ColumnChunk
 * to `footer`. Returns their size before compression, and leaves the writer empty.
 */
int64_t chunk_finish(struct chunk_writer *chunk, int64_t offset, struct buf *out,
		     struct buf *footer);

void page_encoder_free(struct page_encoder *encoder);
