#include "parquet/chunk_writer.h"

#include "parquet/runs.h"

void chunk_writer_init(struct chunk_writer *chunk, const struct parquet_leaf *leaf,
		       struct page_encoder *encoder)
{
	*chunk = (struct chunk_writer){
		.leaf = leaf,
		.encoder = encoder,
		.width = leaf_type_width(&leaf->node->type),
		.max_entries = encoder->max_entries,
		.max_def = leaf->node->def,
		.max_rep = leaf->node->rep,
		.dictionary.closed = leaf->node->type.physical == PHYSICAL_BOOLEAN,
	};
}

void chunk_writer_free(struct chunk_writer *chunk)
{
	buf_free(&chunk->reps);
	buf_free(&chunk->defs);
	buf_free(&chunk->values);
	buf_free(&chunk->pages);
	chunk_dictionary_free(&chunk->dictionary);
	chunk_statistics_free(&chunk->statistics);
}

void page_encoder_free(struct page_encoder *encoder)
{
	page_compressor_free(&encoder->compressor);
	buf_free(&encoder->plain);
	buf_free(&encoder->compressed);
	buf_free(&encoder->indices);
}

static void write_page(struct chunk_writer *chunk, enum page_type type,
		       enum parquet_encoding encoding, size_t entries, struct slice plain,
		       struct buf *out)
{
	struct page_encoder *encoder = chunk->encoder;
	struct thrift_out header = {.buf = out};
	size_t start = out->len;

	encoder->compressed.len = 0;
	page_compress(&encoder->compressor, encoder->codec, plain, &encoder->compressed);
	thrift_put_i32(&header, HEADER_TYPE, (int32_t)type);
	thrift_put_i32(&header, HEADER_PLAIN_SIZE, (int32_t)plain.len);
	thrift_put_i32(&header, HEADER_SIZE, (int32_t)encoder->compressed.len);
	thrift_put_i32(&header, HEADER_CRC, (int32_t)page_crc(buf_slice(&encoder->compressed)));
	struct thrift_out page =
		thrift_put_struct(&header, type == DATA_PAGE ? HEADER_DATA : HEADER_DICTIONARY);

	thrift_put_i32(&page, PAGE_ENTRIES, (int32_t)entries);
	thrift_put_i32(&page, PAGE_ENCODING, (int32_t)encoding);
	if (type == DATA_PAGE) {
		thrift_put_i32(&page, PAGE_DEF_ENCODING, ENCODING_RLE);
		thrift_put_i32(&page, PAGE_REP_ENCODING, ENCODING_RLE);
	}
	thrift_end(&page);
	thrift_end(&header);
	chunk->plain_size += (int64_t)(out->len - start + plain.len);
	encoder->held += encoder->compressed.len;
	buf_add_slice(out, buf_slice(&encoder->compressed));
}

static void encode_levels(struct buf *out, const struct buf *levels, uint8_t most)
{
	if (!most)
		return;
	put32(out, 0);
	size_t start = out->len;

	runs_encode_levels(out, (const uint8_t *)levels->data, levels->len, bit_width(most));
	uint32_t len = out->len - start;

	memcpy(out->data + start - sizeof(len), &len, sizeof(len));
}

static enum parquet_encoding encode_values(struct chunk_writer *chunk, struct buf *out)
{
	const struct leaf_type *type = &chunk->leaf->node->type;

	memset(buf_reserve(&chunk->values, DICTIONARY_READS_AHEAD), 0, DICTIONARY_READS_AHEAD);
	struct slice values = buf_slice(&chunk->values);
	size_t count = chunk->value_count;
	uint32_t *indices = (void *)buf_reserve(&chunk->encoder->indices, count * sizeof(*indices));

	if (count &&
	    chunk_dictionary_encode(&chunk->dictionary, values, chunk->width, count, indices)) {
		/* Not every reader takes indices of no bits. */
		int width = bit_width((chunk->dictionary.count - 1) | 1);

		buf_add_char(out, (char)width);
		runs_encode_indices(out, indices, count, width);
		return ENCODING_RLE_DICTIONARY;
	}
	chunk_statistics_add(&chunk->statistics, type, values);
	if (type->physical == PHYSICAL_BOOLEAN)
		bits_encode(out, (const uint8_t *)values.data, count);
	else
		buf_add_slice(out, values);
	return ENCODING_PLAIN;
}

void chunk_close_page(struct chunk_writer *chunk)
{
	struct buf *plain = &chunk->encoder->plain;
	size_t entries = chunk->defs.len;

	if (!entries)
		return;
	plain->len = 0;
	encode_levels(plain, &chunk->reps, chunk->max_rep);
	encode_levels(plain, &chunk->defs, chunk->max_def);
	enum parquet_encoding encoding = encode_values(chunk, plain);

	write_page(chunk, DATA_PAGE, encoding, entries, buf_slice(plain), &chunk->pages);
	chunk->entries += (int64_t)entries;
	chunk->statistics.nulls += (int64_t)(entries - chunk->value_count);
	chunk->reps.len = chunk->defs.len = chunk->values.len = chunk->value_count = 0;
}

static void add_zeros(struct buf *levels, size_t count)
{
	memset(buf_reserve(levels, count), 0, count);
	levels->len += count;
}

void chunk_pad(struct chunk_writer *chunk, int64_t rows)
{
	while (chunk->rows < rows) {
		if (chunk->defs.len >= chunk->max_entries)
			chunk_close_page(chunk);
		size_t missing = rows - chunk->rows, room = chunk->max_entries - chunk->defs.len;
		size_t count = missing < room ? missing : room;

		if (chunk->max_rep)
			add_zeros(&chunk->reps, count);
		add_zeros(&chunk->defs, count);
		chunk->rows += (int64_t)count;
	}
}

static void write_path(struct thrift_out *out, const struct buf *path)
{
	const char *end = path->data + path->len;
	size_t count = 0;

	for (const char *step = path->data; step < end; step += strlen(step) + 1)
		count++;
	thrift_put_list(out, CHUNK_PATH, THRIFT_BINARY, count);
	for (const char *step = path->data; step < end; step += strlen(step) + 1)
		thrift_item_bytes(out->buf, slice_of(step));
}

static void describe(struct chunk_writer *chunk, int64_t offset, int64_t dictionary_size,
		     struct buf *footer)
{
	const struct leaf_type *type = &chunk->leaf->node->type;
	struct thrift_out place = {.buf = footer};

	thrift_put_i64(&place, PLACE_OFFSET, 0);
	struct thrift_out out = thrift_put_struct(&place, PLACE_CHUNK);

	thrift_put_i32(&out, CHUNK_PHYSICAL, (int32_t)type->physical);
	thrift_put_list(&out, CHUNK_ENCODINGS, THRIFT_I32, dictionary_size ? 3 : 2);
	thrift_item_number(footer, ENCODING_PLAIN);
	thrift_item_number(footer, ENCODING_RLE);
	if (dictionary_size)
		thrift_item_number(footer, ENCODING_RLE_DICTIONARY);
	write_path(&out, &chunk->leaf->path);
	thrift_put_i32(&out, CHUNK_CODEC, (int32_t)chunk->encoder->codec);
	thrift_put_i64(&out, CHUNK_ENTRIES, chunk->entries);
	thrift_put_i64(&out, CHUNK_PLAIN_SIZE, chunk->plain_size);
	thrift_put_i64(&out, CHUNK_SIZE, dictionary_size + (int64_t)chunk->pages.len);
	thrift_put_i64(&out, CHUNK_DATA_OFFSET, offset + dictionary_size);
	if (dictionary_size)
		thrift_put_i64(&out, CHUNK_DICTIONARY_OFFSET, offset);
	chunk_statistics_write(&chunk->statistics, type, &out);
	thrift_end(&out);
	thrift_end(&place);
}

int64_t chunk_finish(struct chunk_writer *chunk, int64_t offset, struct buf *out,
		     struct buf *footer)
{
	size_t start = out->len;

	chunk_close_page(chunk);
	if (chunk->dictionary.count) {
		struct slice values = buf_slice(&chunk->dictionary.plain);

		chunk_statistics_add(&chunk->statistics, &chunk->leaf->node->type, values);
		write_page(chunk, DICTIONARY_PAGE, ENCODING_PLAIN, chunk->dictionary.count, values,
			   out);
	}
	describe(chunk, offset, (int64_t)(out->len - start), footer);
	buf_add_slice(out, buf_slice(&chunk->pages));
	int64_t plain_size = chunk->plain_size;

	chunk_writer_free(chunk);
	chunk_writer_init(chunk, chunk->leaf, chunk->encoder);
	return plain_size;
}
