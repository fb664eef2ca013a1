/* One leaf's part of a row group, entry by entry. A page is checked whole before it shows. */
#pragma once

#include "parquet/compression.h"
#include "parquet/schema.h"
#include "parquet/values.h"

/* The definition level of the entry after the last. */
#define CHUNK_END UINT8_MAX

/* What the footer says of a chunk. */
struct chunk_place {
	int64_t offset, size, entries;
	enum page_codec codec;
	uint32_t encodings;    /* a bit for each that its pages may have */
	int64_t nulls;	       /* -1 if it does not say */
	struct slice min, max; /* PLAIN, and not checked; `data` is NULL if it does not say */
};

/* What the chunks of one file share. */
struct page_decoder {
	struct page_compressor compressor;
	struct buf levels;
	size_t limit;
};

/* Ready when zeroed but for `leaf` and `decoder`. */
struct chunk_reader {
	const struct parquet_leaf *leaf;
	struct page_decoder *decoder;
	uint8_t rep, def; /* of the current entry */

	/* Private. */
	struct chunk_place place;
	struct slice pages; /* those not yet read */
	struct buf reps, defs, plain, dictionary_plain;
	struct page_values values, dictionary;
	size_t entry, entries, value;
};

/* Moves to the first entry. `pages` must last while the chunk is read. Errors name the column. */
bool chunk_start(struct chunk_reader *chunk, const struct chunk_place *place, struct slice pages,
		 struct error *err);

bool chunk_next_page(struct chunk_reader *chunk, struct error *err);

static inline bool chunk_has_value(const struct chunk_reader *chunk)
{
	return chunk->def == chunk->leaf->node->def;
}

/* Good until the next entry. */
static inline struct slice chunk_value(const struct chunk_reader *chunk)
{
	return chunk->values.items[chunk->value];
}

/* Not to be called at CHUNK_END. */
static inline bool chunk_next(struct chunk_reader *chunk, struct error *err)
{
	chunk->value += chunk_has_value(chunk);
	if (++chunk->entry == chunk->entries)
		return chunk_next_page(chunk, err);
	chunk->rep = chunk->reps.data[chunk->entry];
	chunk->def = chunk->defs.data[chunk->entry];
	return true;
}

/* From the start of a row to that of a later one. It decodes no page that it can pass whole. */
bool chunk_skip_rows(struct chunk_reader *chunk, int64_t rows, struct error *err);

/* Fails, saying that the chunk's entries are not those which the rest of the file calls for. */
bool chunk_out_of_step(const struct chunk_reader *chunk, struct error *err);

void chunk_reader_free(struct chunk_reader *chunk);
