/* What the tools cannot show cheaply: rows cut at every byte, and files damaged at every bit. */
#include <stdlib.h>

#include "parquet/merge.h"
#include "parquet/pack.h"
#include "parquet/table.h"
#include "table/bigquery.h"
#include "tap.h"

#define ROWS 40

static const char schema_text[] =
	"[{\"name\":\"id\",\"type\":\"INT64\",\"mode\":\"REQUIRED\"},"
	" {\"name\":\"kind\",\"type\":\"STRING\"},"
	" {\"name\":\"at\",\"type\":\"TIMESTAMP\"},"
	" {\"name\":\"items\",\"type\":\"RECORD\",\"mode\":\"REPEATED\",\"fields\":["
	"   {\"name\":\"price\",\"type\":\"NUMERIC\",\"precision\":6,\"scale\":2},"
	"   {\"name\":\"flags\",\"type\":\"BOOL\",\"mode\":\"REPEATED\"}]}]";

/* Spelled as the reader spells it. */
static void put_row(struct buf *out, int n)
{
	buf_printf(out, "{\"id\":%d,\"kind\":\"kind %d\"", n * 7919, n % 3);
	if (n % 4)
		buf_printf(out, ",\"at\":\"2024-02-29T00:00:%02dZ\"", n);
	if (n % 5)
		buf_printf(
			out,
			",\"items\":[{\"price\":\"-%d.25\",\"flags\":[true,%s]},{\"flags\":[]},{}]",
			n, n % 2 ? "true" : "false");
	buf_add_char(out, '}');
}

static void pack_rows(struct parquet_packer *packer, struct buf *json, struct buf *packed)
{
	struct scanner scanner = {0};
	struct error err;

	for (int n = 0; n < ROWS; n++) {
		size_t start = json->len;

		put_row(json, n);
		const struct value *row =
			json_scan(&scanner, slice_after(buf_slice(json), start), &err);

		if (!row || !parquet_pack(packer, row, NULL, NO_BLEND, packed, &err))
			die("%s", err.message);
	}
	scanner_free(&scanner);
}

static struct buf write_file(const struct parquet_packer *packer, struct slice packed, size_t step,
			     enum parquet_compression compression)
{
	struct parquet_writer *writer =
		parquet_writer_new(parquet_packer_schema(packer), compression);
	struct buf file = {0};

	for (size_t at = 0; at < packed.len; at += step) {
		size_t len = packed.len - at < step ? packed.len - at : step;

		parquet_writer_add(writer, (struct slice){packed.data + at, len}, &file);
	}
	parquet_writer_finish(writer, &file);
	parquet_writer_free(writer);
	return file;
}

enum outcome { ALL_ROWS, REFUSED, WRONG_ROWS };

static enum outcome read_file(struct slice file, struct slice expected)
{
	struct error err;
	struct body body = body_of(file);
	struct parquet_reader *reader = parquet_open(parquet_input_of(&body), &err);
	enum parquet_event event = PARQUET_FAILED;
	struct buf rows = {0};

	while (reader && (event = parquet_next(reader, &rows, &err)) == PARQUET_ROW)
		;
	if (event == PARQUET_FAILED && rows.len < expected.len)
		expected.len = rows.len;
	bool right = slice_equal(buf_slice(&rows), expected);

	parquet_close(reader);
	buf_free(&rows);
	return !right ? WRONG_ROWS : event == PARQUET_END ? ALL_ROWS : REFUSED;
}

static bool any_cut_gives_the_same_file(const struct parquet_packer *packer, struct slice packed)
{
	struct buf whole = write_file(packer, packed, packed.len, PARQUET_SNAPPY);
	bool same = true;

	for (size_t step = 1; step < 100; step++) {
		struct buf file = write_file(packer, packed, step, PARQUET_SNAPPY);

		same &= slice_equal(buf_slice(&file), buf_slice(&whole));
		buf_free(&file);
	}
	buf_free(&whole);
	return same;
}

static bool no_flip_gives_wrong_rows(struct buf *file, struct slice rows)
{
	size_t refused = 0;

	for (size_t bit = 0; bit < 8 * file->len; bit++) {
		uint8_t *byte = (uint8_t *)file->data + bit / 8;

		*byte ^= 1 << bit % 8;
		enum outcome outcome = read_file(buf_slice(file), rows);

		*byte ^= 1 << bit % 8;
		if (outcome == WRONG_ROWS)
			return false;
		refused += outcome == REFUSED;
	}
	/* Only a few bytes, such as the first four, are of no consequence. */
	return refused > 7 * file->len;
}

static bool every_truncation_is_refused(struct slice file, struct slice rows)
{
	while (file.len--)
		if (read_file(file, rows) != REFUSED)
			return false;
	return true;
}

/* Of a file with the columns a and b, whose metadata may be stale or another writer's. */
static size_t count_key_columns(const char *noted)
{
	struct column table = column_struct_of("a", column_of(COLUMN_INT64));
	struct parquet_schema schema = {0};

	column_add(&table, "b", column_of(COLUMN_STRING));
	parquet_schema_from_shape(&schema, &table);
	parquet_schema_set_metadata(&schema, SLICE("millrace.key"), slice_of(noted));
	column_free(&table);
	table = parquet_schema_to_shape(&schema);
	size_t count = column_count_key(&table);

	column_free(&table);
	parquet_schema_clear(&schema);
	return count;
}

static bool only_a_whole_key_counts(void)
{
	static const char *const unsound[] = {"[\"a\",\"c\"]", "[\"a\",\"a\"]", "[\"a\",1]",
					      "[\"a\"", "\"a\""};
	size_t count = 0;

	for (size_t i = 0; i < COUNT(unsound); i++)
		count += count_key_columns(unsound[i]);
	return count == 0 && count_key_columns("[\"b\",\"a\"]") == 2;
}

int main(void)
{
	struct buf rows = {0}, packed = {0};
	struct cell_converter converter = {0};
	struct column table;
	struct error err;
	json_t *schema = document_parse(slice_of(schema_text), &err);

	if (!schema || !bq_table_from_json(&table, schema, &err))
		die("%s", err.message);
	struct parquet_packer *packer = parquet_packer_new(&table, BIND_TABLE, &converter, &err);

	pack_rows(packer, &rows, &packed);
	ok(any_cut_gives_the_same_file(packer, buf_slice(&packed)),
	   "packed rows may be cut anywhere");
	struct buf file = write_file(packer, buf_slice(&packed), packed.len, PARQUET_UNCOMPRESSED);

	ok(read_file(buf_slice(&file), buf_slice(&rows)) == ALL_ROWS, "rows come back as written");
	ok(no_flip_gives_wrong_rows(&file, buf_slice(&rows)), "no flipped bit gives a wrong row");
	ok(every_truncation_is_refused(buf_slice(&file), buf_slice(&rows)),
	   "a file that is cut short is refused");
	ok(only_a_whole_key_counts(), "a noted key that the columns do not bear out is none");
	buf_free(&file);
	buf_free(&packed);
	buf_free(&rows);
	parquet_packer_free(packer);
	buf_free(&converter.text);
	buf_free(&converter.bytes);
	column_free(&table);
	json_decref(schema);
	return tap_done();
}
