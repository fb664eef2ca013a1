#include "parquet/chunk_reader.h"

#include "parquet/bytes.h"
#include "parquet/runs.h"

/* The memory that one decoded entry may take. */
#define ENTRY_BYTES 16

struct page {
	enum page_type type;
	struct thrift header, details;
	struct slice body;
	size_t plain_size, entries;
};

struct page_parts {
	struct slice reps, defs, values;
};

static bool take_page(struct slice *pages, size_t limit, struct page *page, struct error *err)
{
	static const int details_id[] = {[DATA_PAGE] = HEADER_DATA,
					 [DICTIONARY_PAGE] = HEADER_DICTIONARY,
					 [DATA_PAGE_V2] = HEADER_DATA_V2};

	if (!thrift_read(pages, &page->header) ||
	    !take_bytes(pages, thrift_number(&page->header, HEADER_SIZE, -1), &page->body))
		return fail(err, "damaged: a page's header is invalid");
	int64_t type = thrift_number(&page->header, HEADER_TYPE, -1);

	if (type != DATA_PAGE && type != DICTIONARY_PAGE && type != DATA_PAGE_V2)
		return fail(err, "page type %lld is not supported", (long long)type);
	page->type = type;
	thrift_child(&page->header, details_id[type], &page->details);
	page->plain_size = thrift_number(&page->header, HEADER_PLAIN_SIZE, -1);
	page->entries = thrift_number(&page->details, PAGE_ENTRIES, -1);
	if (page->plain_size > INT32_MAX || page->entries > INT32_MAX || page->body.len > INT32_MAX)
		return fail(err, "damaged: a page's header is invalid");
	if (page->plain_size > limit || page->entries > limit / ENTRY_BYTES)
		return fail(err, "a page that decodes to more than %zu MiB is not supported",
			    limit >> 20);
	return true;
}

static bool check_crc(const struct page *page, struct error *err)
{
	int64_t crc = thrift_number(&page->header, HEADER_CRC, INT64_MIN);

	return crc == INT64_MIN || (uint32_t)crc == page_crc(page->body) ||
	       fail(err, "damaged: a page's checksum does not match");
}

static bool decompress(struct chunk_reader *chunk, struct slice *data, size_t size,
		       struct buf *scratch, struct error *err)
{
	return page_decompress(&chunk->decoder->compressor, chunk->place.codec, *data, size,
			       scratch, data) ||
	       fail(err, "damaged: a page does not decompress");
}

static bool decode_values(struct chunk_reader *chunk, int64_t encoding, struct slice data,
			  size_t count, struct page_values *values, struct error *err)
{
	if (encoding == ENCODING_ALP)
		return fail(err, "the encoding ALP is not supported");
	if ((uint64_t)encoding >= ENCODING_COUNT)
		return fail(err, "encoding %lld is not supported", (long long)encoding);
	if (!(chunk->place.encodings >> encoding & 1))
		return fail(err, "damaged: a page's encoding is not one that the footer lists");
	struct page_encoded_values encoded = {
		.type = &chunk->leaf->node->type,
		.encoding = encoding,
		.data = data,
		.count = count,
		.dictionary = &chunk->dictionary,
		.limit = chunk->decoder->limit,
	};

	return page_values_decode(values, &encoded, err);
}

static bool read_dictionary(struct chunk_reader *chunk, struct page *page, struct error *err)
{
	int64_t encoding = thrift_number(&page->details, PAGE_ENCODING, -1);

	if (encoding != ENCODING_PLAIN && encoding != ENCODING_PLAIN_DICTIONARY)
		return fail(err, "dictionary encoding %lld is not supported", (long long)encoding);
	return decompress(chunk, &page->body, page->plain_size, &chunk->dictionary_plain, err) &&
	       decode_values(chunk, ENCODING_PLAIN, page->body, page->entries, &chunk->dictionary,
			     err);
}

static bool take_levels(const struct page *page, int encoding_id, struct slice *rest,
			struct slice *levels, struct error *err)
{
	int64_t encoding = thrift_number(&page->details, encoding_id, -1);

	if (encoding == ENCODING_BIT_PACKED)
		return fail(err, "the encoding BIT_PACKED is not supported");
	return (encoding == ENCODING_RLE && take_prefixed(rest, levels)) ||
	       fail(err, "damaged: a page's levels cannot be found");
}

static bool split_page(struct chunk_reader *chunk, const struct page *page,
		       struct page_parts *parts, struct error *err)
{
	const struct parquet_node *node = chunk->leaf->node;
	const struct thrift *details = &page->details;
	struct slice *rest = &parts->values;

	*parts = (struct page_parts){.values = page->body};
	if (page->type == DATA_PAGE)
		return decompress(chunk, rest, page->plain_size, &chunk->plain, err) &&
		       (!node->rep ||
			take_levels(page, PAGE_REP_ENCODING, rest, &parts->reps, err)) &&
		       (!node->def ||
			take_levels(page, PAGE_DEF_ENCODING, rest, &parts->defs, err));
	if (!take_bytes(rest, thrift_number(details, V2_REP_SIZE, -1), &parts->reps) ||
	    !take_bytes(rest, thrift_number(details, V2_DEF_SIZE, -1), &parts->defs) ||
	    parts->reps.len + parts->defs.len > page->plain_size)
		return fail(err, "damaged: a page's levels cannot be found");
	return !thrift_number(details, V2_COMPRESSED, true) ||
	       decompress(chunk, rest, page->plain_size - parts->reps.len - parts->defs.len,
			  &chunk->plain, err);
}

/* `*at_most` gets the number of levels that equal `most`. */
static bool decode_levels(struct chunk_reader *chunk, struct slice data, uint8_t most,
			  struct buf *out, size_t *at_most)
{
	size_t count = chunk->entries;
	uint8_t *levels = scratch_array(out, count, 1);

	if (!most) {
		memset(levels, 0, count);
		*at_most = count;
		return true;
	}
	uint32_t *numbers = scratch_array(&chunk->decoder->levels, count, sizeof(*numbers));

	if (!runs_decode(data, bit_width(most), numbers, count))
		return false;
	*at_most = 0;
	for (size_t i = 0; i < count; i++) {
		if (numbers[i] > most)
			return false;
		levels[i] = numbers[i];
		if (numbers[i] == most)
			++*at_most;
	}
	return true;
}

static bool read_entries(struct chunk_reader *chunk, const struct page *page, struct error *err)
{
	int encoding_id = page->type == DATA_PAGE ? PAGE_ENCODING : V2_ENCODING;
	const struct parquet_node *node = chunk->leaf->node;
	struct page_parts parts;
	size_t count;

	chunk->entries = page->entries;
	chunk->entry = chunk->value = 0;
	if (!split_page(chunk, page, &parts, err))
		return false;
	if (!decode_levels(chunk, parts.reps, node->rep, &chunk->reps, &count) ||
	    !decode_levels(chunk, parts.defs, node->def, &chunk->defs, &count))
		return fail(err, "damaged: a page's levels cannot be decoded");
	chunk->rep = chunk->reps.data[0];
	chunk->def = chunk->defs.data[0];
	return decode_values(chunk, thrift_number(&page->details, encoding_id, -1), parts.values,
			     count, &chunk->values, err);
}

static bool next_page(struct chunk_reader *chunk, struct error *err)
{
	struct page page;

	while (chunk->pages.len) {
		if (!take_page(&chunk->pages, chunk->decoder->limit, &page, err) ||
		    !check_crc(&page, err))
			return false;
		if (page.type != DICTIONARY_PAGE && page.entries)
			return read_entries(chunk, &page, err);
		if (page.type == DICTIONARY_PAGE && !read_dictionary(chunk, &page, err))
			return false;
	}
	chunk->rep = 0;
	chunk->def = CHUNK_END;
	return true;
}

bool chunk_next_page(struct chunk_reader *chunk, struct error *err)
{
	return next_page(chunk, err) || fail_in(err, "column %s", chunk->leaf->name);
}

/* No checksum covers the headers, and a wrong count in one would shift values to other rows. */
static bool count_entries(struct chunk_reader *chunk, struct error *err)
{
	struct slice rest = chunk->pages;
	int64_t entries = 0;
	struct page page;

	while (rest.len && entries < chunk->place.entries) {
		if (!take_page(&rest, chunk->decoder->limit, &page, err))
			return false;
		if (page.type != DICTIONARY_PAGE)
			entries += (int64_t)page.entries;
	}
	chunk->pages.len -= rest.len;
	return entries == chunk->place.entries ||
	       fail(err, "damaged: its pages hold %lld values, and the footer says %lld",
		    (long long)entries, (long long)chunk->place.entries);
}

bool chunk_start(struct chunk_reader *chunk, const struct chunk_place *place, struct slice pages,
		 struct error *err)
{
	chunk->place = *place;
	chunk->pages = pages;
	chunk->dictionary.count = 0;
	if (!count_entries(chunk, err))
		return fail_in(err, "column %s", chunk->leaf->name);
	return chunk_next_page(chunk, err) && (!chunk->rep || chunk_out_of_step(chunk, err));
}

/* Outside lists, an entry is a row. */
static bool skip_pages(struct chunk_reader *chunk, int64_t *rows, struct error *err)
{
	struct page page;

	*rows -= (int64_t)(chunk->entries - chunk->entry);
	for (struct slice rest = chunk->pages; rest.len; chunk->pages = rest) {
		if (!take_page(&rest, chunk->decoder->limit, &page, err))
			return fail_in(err, "column %s", chunk->leaf->name);
		if (page.type == DICTIONARY_PAGE || (int64_t)page.entries > *rows)
			break;
		*rows -= (int64_t)page.entries;
	}
	return chunk_next_page(chunk, err);
}

bool chunk_skip_rows(struct chunk_reader *chunk, int64_t rows, struct error *err)
{
	if (!chunk->leaf->node->rep && rows >= (int64_t)(chunk->entries - chunk->entry) &&
	    !skip_pages(chunk, &rows, err))
		return false;
	for (; rows; rows -= !chunk->rep)
		if (chunk->def == CHUNK_END ? !chunk_out_of_step(chunk, err)
					    : !chunk_next(chunk, err))
			return false;
	return true;
}

bool chunk_out_of_step(const struct chunk_reader *chunk, struct error *err)
{
	return fail(err, "column %s: damaged: its values do not line up with the rows",
		    chunk->leaf->name);
}

void chunk_reader_free(struct chunk_reader *chunk)
{
	buf_free(&chunk->reps);
	buf_free(&chunk->defs);
	buf_free(&chunk->plain);
	buf_free(&chunk->dictionary_plain);
	page_values_free(&chunk->values);
	page_values_free(&chunk->dictionary);
}
