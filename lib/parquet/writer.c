#include <stdlib.h>

#include "parquet/file_writer.h"
#include "parquet/merge.h"
#include "parquet/seal.h"

#define GROUP_MAX_BYTES ((int64_t)96 << 20)
/* Once compressed, which is what it takes in memory. */
#define GROUP_MAX_HELD_BYTES ((size_t)32 << 20)
#define GROUP_MAX_ROWS ((int64_t)1 << 20)
/* Of all open pages together. Every leaf has one, even a leaf that few rows have a value for. */
#define OPEN_MAX_ENTRIES ((size_t)8 << 20)

struct parquet_writer *parquet_writer_new(const struct parquet_schema *schema,
					  enum parquet_compression compression)
{
	static const enum page_codec codecs[] = {
		[PARQUET_ZSTD] = PAGE_ZSTD,
		[PARQUET_SNAPPY] = PAGE_SNAPPY,
		[PARQUET_GZIP] = PAGE_GZIP,
		[PARQUET_UNCOMPRESSED] = PAGE_UNCOMPRESSED,
	};
	struct parquet_writer *writer = NEW(struct parquet_writer);

	writer->schema = schema;
	writer->max_held = GROUP_MAX_HELD_BYTES;
	writer->encoder.codec = codecs[compression];
	writer->encoder.max_entries = PAGE_MAX_ENTRIES;
	while (writer->encoder.max_entries * schema->leaves.count > OPEN_MAX_ENTRIES)
		writer->encoder.max_entries /= 2;
	writer->chunks = xcalloc(schema->leaves.count + 1, sizeof(*writer->chunks));
	for (size_t i = 0; i < schema->leaves.count; i++)
		chunk_writer_init(&writer->chunks[i], &schema->leaves.items[i], &writer->encoder);
	return writer;
}

void parquet_writer_limit_groups(struct parquet_writer *writer, size_t bytes)
{
	writer->max_held = bytes;
}

void parquet_writer_relieve_by(struct parquet_writer *writer, void (*relieve)(void *context),
			       void *context)
{
	writer->relieve = relieve;
	writer->context = context;
}

static bool is_identity(struct leaf_routes routes, const struct parquet_schema *from,
			const struct parquet_schema *to)
{
	for (size_t i = 0; i < routes.count; i++) {
		const struct leaf_route *route = &routes.items[i];

		if (!route->type || route->widens || route->from != i || route->first != i ||
		    from->leaves.items[i].node->def != to->leaves.items[i].node->def)
			return false;
	}
	return routes.count == from->leaves.count;
}

void parquet_writer_add_source(struct parquet_writer *writer, const struct parquet_schema *schema)
{
	struct row_source source = {schema, .routes = leaf_routes_between(schema, writer->schema)};

	if (!is_identity(source.routes, schema, writer->schema))
		source.first_route = leaf_routes_starts(source.routes, schema->leaves.count);
	LIST_PUSH(&writer->sources, source);
}

void parquet_writer_free(struct parquet_writer *writer)
{
	if (!writer)
		return;
	for (size_t i = 0; i < writer->schema->leaves.count; i++)
		chunk_writer_free(&writer->chunks[i]);
	for (size_t i = 0; i < writer->sources.count; i++) {
		free(writer->sources.items[i].routes.items);
		free(writer->sources.items[i].first_route);
	}
	free(writer->sources.items);
	free(writer->chunks);
	parquet_schema_free(writer->own_schema);
	page_encoder_free(&writer->encoder);
	buf_free(&writer->groups);
	buf_free(&writer->cut_row);
	free(writer);
}

static void start_file(struct parquet_writer *writer, struct buf *out)
{
	if (writer->offset)
		return;
	buf_add_str(out, PARQUET_MAGIC);
	writer->offset = (int64_t)strlen(PARQUET_MAGIC);
}

static void close_group(struct parquet_writer *writer, struct buf *out)
{
	struct thrift_out group = {.buf = &writer->groups};
	int64_t plain_size = 0, size = 0;

	start_file(writer, out);
	if (!writer->group_rows)
		return;
	thrift_put_list(&group, GROUP_CHUNKS, THRIFT_STRUCT, writer->schema->leaves.count);
	for (size_t i = 0; i < writer->schema->leaves.count; i++) {
		size_t start = out->len;

		chunk_pad(&writer->chunks[i], writer->group_rows);
		plain_size +=
			chunk_finish(&writer->chunks[i], writer->offset + size, out, group.buf);
		size += (int64_t)(out->len - start);
		if (writer->relieve)
			writer->relieve(writer->context);
	}
	thrift_put_i64(&group, GROUP_PLAIN_SIZE, plain_size);
	thrift_put_i64(&group, GROUP_ROWS, writer->group_rows);
	thrift_put_i64(&group, GROUP_OFFSET, writer->offset);
	thrift_put_i64(&group, GROUP_SIZE, size);
	thrift_end(&group);
	writer->group_count++;
	writer->offset += size;
	writer->rows += writer->group_rows;
	writer->group_rows = writer->group_bytes = 0;
	writer->encoder.held = 0;
}

void parquet_writer_count_rows(struct parquet_writer *writer, int64_t rows, int64_t bytes,
			       struct buf *out)
{
	writer->group_rows += rows;
	writer->group_bytes += bytes;
	if (writer->group_rows >= GROUP_MAX_ROWS || writer->group_bytes >= GROUP_MAX_BYTES ||
	    writer->encoder.held >= writer->max_held)
		close_group(writer, out);
}

static _Noreturn void die_of_damage(void)
{
	die("rows were damaged while they waited to be written");
}

static void add_entries(struct parquet_writer *writer, struct slice rest)
{
	struct chunk_writer *chunks = writer->chunks;
	size_t leaves = writer->schema->leaves.count;
	int64_t rows = writer->group_rows;
	struct packed_entry entry;
	struct slice head;

	while (take_bytes(&rest, sizeof(entry), &head)) {
		memcpy(&entry, head.data, sizeof(entry));
		if (entry.leaf >= leaves)
			die_of_damage();
		struct chunk_writer *chunk = &chunks[entry.leaf];

		if (chunk->rows < rows)
			chunk_pad(chunk, rows);
		if (!chunk_take(chunk, entry.rep, entry.def, &rest))
			die_of_damage();
	}
}

static void route_entries(struct parquet_writer *writer, const struct row_source *source,
			  struct slice rest)
{
	struct slice head, value = {0};
	struct packed_entry entry;

	while (take_bytes(&rest, sizeof(entry), &head)) {
		memcpy(&entry, head.data, sizeof(entry));
		if (entry.leaf >= source->schema->leaves.count)
			die_of_damage();
		const struct parquet_node *leaf = source->schema->leaves.items[entry.leaf].node;

		if (entry.def > leaf->def ||
		    (entry.def == leaf->def &&
		     !take_plain(&rest, leaf_type_width(&leaf->type), &value)))
			die_of_damage();
		for (size_t i = source->first_route[entry.leaf];
		     i < source->first_route[entry.leaf + 1]; i++) {
			parquet_writer_pad(writer, &source->routes.items[i]);
			leaf_route_follow(&source->routes.items[i], writer->chunks, entry.rep,
					  entry.def, value);
		}
	}
}

static void add_row(struct parquet_writer *writer, struct slice row, struct buf *out)
{
	const struct row_source *source = NULL;
	struct slice number;

	if (writer->sources.count) {
		if (!take_bytes(&row, 4, &number) || load32(number.data) >= writer->sources.count)
			die_of_damage();
		source = &writer->sources.items[load32(number.data)];
	}
	if (source && source->first_route)
		route_entries(writer, source, row);
	else
		add_entries(writer, row);
	parquet_writer_count_rows(writer, 1, (int64_t)row.len, out);
}

/* The bytes that the row's length, or else the row, still lacks. */
static size_t lacking(const struct buf *cut_row)
{
	return (cut_row->len < 4 ? 4 : 4 + (size_t)load32(cut_row->data)) - cut_row->len;
}

void parquet_writer_add(struct parquet_writer *writer, struct slice packed, struct buf *out)
{
	struct buf *cut = &writer->cut_row;

	while (packed.len) {
		struct slice rest = packed, row;

		if (!cut->len && take_prefixed(&rest, &row)) {
			add_row(writer, row, out);
			packed = rest;
			continue;
		}
		size_t len = lacking(cut) < packed.len ? lacking(cut) : packed.len;

		buf_add(cut, packed.data, len);
		packed = slice_after(packed, len);
		if (!lacking(cut)) {
			add_row(writer, slice_after(buf_slice(cut), 4), out);
			cut->len = 0;
		}
	}
}

static void write_footer(const struct parquet_writer *writer, struct buf *out)
{
	const struct parquet_schema *schema = writer->schema;
	struct thrift_out footer = {.buf = out};

	thrift_put_i32(&footer, FOOTER_VERSION, 1);
	parquet_schema_write_elements(schema, &footer);
	thrift_put_i64(&footer, FOOTER_ROWS, writer->rows);
	thrift_put_list(&footer, FOOTER_GROUPS, THRIFT_STRUCT, writer->group_count);
	buf_add_slice(out, buf_slice(&writer->groups));
	parquet_schema_write_metadata(schema, &footer);
	thrift_put_bytes(&footer, FOOTER_CREATED_BY, SLICE("millrace version " MILLRACE_VERSION));
	/* Without these, readers ignore the statistics. */
	thrift_put_list(&footer, FOOTER_COLUMN_ORDERS, THRIFT_STRUCT, schema->leaves.count);
	for (size_t i = 0; i < schema->leaves.count; i++) {
		struct thrift_out order = {.buf = out};

		thrift_put_empty(&order, ORDER_BY_TYPE);
		thrift_end(&order);
	}
	thrift_end(&footer);
}

int64_t parquet_writer_finish(struct parquet_writer *writer, struct buf *out)
{
	struct buf footer = {0};

	if (writer->cut_row.len)
		die("rows were cut short while they waited to be written");
	close_group(writer, out);
	write_footer(writer, &footer);
	buf_add_str(out, SEAL_MAGIC);
	put32(out, footer.len);
	put32(out, page_crc(buf_slice(&footer)));
	buf_add_slice(out, buf_slice(&footer));
	put32(out, footer.len);
	buf_add_str(out, PARQUET_MAGIC);
	buf_free(&footer);
	return writer->rows;
}
