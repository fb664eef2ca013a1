/* The short cuts from JSON to Parquet's pages, each against the long way. */
#include <stdlib.h>

#include "base/map.h"
#include "parquet/entries.h"
#include "parquet/pack.h"
#include "tap.h"
#include "json/write.h"

static struct cell_converter converter;
static struct scanner scanner;
static struct error err;

/* From a copy of its own size, so that a sanitizer sees any read past the text. */
static bool pack(struct parquet_packer *packer, struct slice json, struct buf *row)
{
	char *copy = memcpy(xmalloc(json.len), json.data, json.len);
	const struct value *object = json_scan(&scanner, (struct slice){copy, json.len}, &err);

	if (!object)
		die("%.*s: %s", SLICE_ARG(json), err.message);
	row->len = 0;
	bool fits = parquet_pack(packer, object, NULL, 0, row, &err);

	free(copy);
	return fits;
}

static bool doubles_match_strtod(void)
{
	struct buf text = {0};
	bool same = true;

	for (int round = 0; round < 200000; round++) {
		double ours;

		text.len = 0;
		buf_add_str(&text, seeded_random() % 2 ? "-" : "");
		buf_add_uint(&text, seeded_random() >> seeded_random() % 64 >> 1);
		for (uint64_t places = seeded_random() % 18, i = 0; i < places; i++)
			buf_printf(&text, "%s%d", i ? "" : ".", (int)(seeded_random() % 10));
		buf_add_str(&text, round % 16 ? "" : round % 32 ? "e2" : "E-3");
		double theirs = strtod(buf_str(&text), NULL);

		same &= value_to_double(json_scan(&scanner, buf_slice(&text), &err), &ours) &&
			load_word(&ours) == load_word(&theirs);
	}
	buf_free(&text);
	return same;
}

/* clang-format off */
static const char *const spellings[] = {
	"true", "false", "\"true\"", "[]", "{}", "0", "-0", "7", "-7", "1.0", "1.5", "1e3", "1e999",
	"2147483647", "2147483648", "-2147483648", "-2147483649", "9007199254740991",
	"9007199254740992", "-9007199254740991", "-9007199254740992", "9223372036854775807",
	"9223372036854775808", "\"0\"", "\"7\"", "\"07\"", "\"-7\"", "\"-0\"", "\"-07\"", "\"7x\"",
	"\"1e3\"", "\"1.5\"", "\"\\u0037\"", "\"9223372036854775808\"", "\"NaN\"", "\"\"",
	"\"a\\\"b\\n\\ud83d\\ude00\"", "\"abcd\"", "\"a text of exactly thirty-two b.s\"",
	"\"a text of exactly thirty-three b.\"", "\"2024-02-29T01:02:03.004Z\"",
	"\"2024-02-29T01:02:03.004005006Z\"", "\"2024-02-29T01:02:03+09:00\"",
	"\"2024-02-29T01:02:03\"", "\"2023-02-29T01:02:03Z\"", "\"0001-01-01T00:00:00+01:00\"",
};
/* clang-format on */

static bool is_cell(struct slice plain, const struct cell *cell, const struct leaf_type *type)
{
	if (type->physical == PHYSICAL_BYTES)
		return slice_equal(plain, cell->bytes);
	const void *bits =
		type->physical == PHYSICAL_DOUBLE ? (const void *)&cell->real : &cell->integer;

	return slice_equal(plain, (struct slice){bits, leaf_type_width(type)});
}

static bool leaf_matches_cell(struct column column, enum binding_rule rule)
{
	struct column table = column_struct_of("v", column);
	struct parquet_packer *packer = parquet_packer_numbered(&table, rule, &converter);
	const struct parquet_schema *schema = parquet_packer_schema(packer);
	const struct parquet_node *leaf = schema->leaves.items[0].node;
	struct buf json = {0}, row = {0};
	bool same = true;

	for (size_t i = 0; i < 2 * COUNT(spellings); i++) {
		struct cell cell;

		json.len = 0;
		buf_printf(&json, "{\"v\":%s%*s}", spellings[i / 2], i % 2 ? 40 : 0, "");
		bool fits = pack(packer, buf_slice(&json), &row);
		const struct value *value = json_scan(&scanner, slice_of(spellings[i / 2]), &err);

		same &= fits == (rule == BIND_SHAPE ? cell_convert_exact : cell_convert)(
					&converter, table.fields.items, value, &cell, &err) &&
			(!fits || is_cell(entries_value(entries_of(buf_slice(&row)), schema, leaf),
					  &cell, &leaf->type));
	}
	parquet_packer_free(packer);
	column_free(&table);
	buf_free(&json);
	buf_free(&row);
	return same;
}

static bool leaves_match_cells(void)
{
	static const struct column columns[] = {
		{.type = COLUMN_STRING},    {.type = COLUMN_STRING, .max_length = 3},
		{.type = COLUMN_BOOL},	    {.type = COLUMN_INT32},
		{.type = COLUMN_INT64},	    {.type = COLUMN_FLOAT64},
		{.type = COLUMN_TIMESTAMP},
	};
	bool same = leaf_matches_cell(column_of(COLUMN_INT53), BIND_SHAPE);

	for (size_t i = 0; i < COUNT(columns); i++)
		same &= leaf_matches_cell(columns[i], BIND_SHAPE) &&
			leaf_matches_cell(columns[i], BIND_TABLE);
	return same;
}

static bool every_byte_of_a_name_counts(void)
{
	struct buf json = {0}, row = {0};
	char name[40] = {0};
	bool counts = true;

	for (size_t len = 1; len < sizeof(name); len++) {
		name[len - 1] = 'a';
		struct column table = column_struct_of(name, column_of(COLUMN_INT32));
		struct parquet_packer *packer =
			parquet_packer_new(&table, BIND_SHAPE, &converter, &err);

		for (size_t at = 0; at <= len; at++) {
			json.len = 0;
			buf_printf(&json, "{\"%s\":1}", name);
			if (at < len)
				json.data[2 + at] = 'b';
			counts &= pack(packer, buf_slice(&json), &row) == (at == len);
		}
		parquet_packer_free(packer);
		column_free(&table);
	}
	buf_free(&json);
	buf_free(&row);
	return counts;
}

/* Names that are spelled with an escape all go to the binding. */
static void put_members(struct buf *json, uint64_t choices, bool escapes, int depth)
{
	static const char *const values[] = {"1", "1", "1", "1", "null", "\"x\""};

	buf_add_char(json, '{');
	for (uint64_t i = 0, count = choices % 6; i < count; i++) {
		choices = choices * 6364136223846793005 + 1442695040888963407;
		int letter = 'a' + (int)((choices >> 60) < 12 ? i : (choices >> 50) % 5);

		json_put_comma(json);
		buf_printf(json, escapes ? "\"\\u%04x\":" : "\"%c\":", letter);
		if (letter == 'c' && !depth)
			put_members(json, choices >> 20, escapes, 1);
		else
			buf_add_str(json, values[(choices >> 40) % COUNT(values)]);
	}
	buf_add_char(json, '}');
}

static struct column lettered(struct column third)
{
	struct column table = column_struct_of("a", column_of(COLUMN_INT64));

	column_add(&table, "b", column_of(COLUMN_INT64))->required = third.fields.count;
	column_add(&table, "c", third);
	column_add(&table, "d", column_of(COLUMN_INT64));
	return table;
}

static bool order_matches_binding(enum binding_rule rule)
{
	struct column table = lettered(lettered(column_of(COLUMN_JSON)));
	struct parquet_packer *packer = parquet_packer_numbered(&table, rule, &converter);
	struct buf json = {0}, rows[2] = {0};
	int fitting = 0;
	bool same = true, fits[2];

	for (int round = 0; round < 20000; round++) {
		uint64_t choices = seeded_random();

		for (int escapes = 0; escapes < 2; escapes++) {
			json.len = 0;
			put_members(&json, choices, escapes, 0);
			fits[escapes] = pack(packer, buf_slice(&json), &rows[escapes]);
		}
		same &= fits[0] == fits[1] && slice_equal(buf_slice(rows), buf_slice(rows + 1));
		fitting += fits[0];
	}
	parquet_packer_free(packer);
	column_free(&table);
	buf_free(&json);
	buf_free(&rows[0]);
	buf_free(&rows[1]);
	return same && fitting > 1000;
}

/* Of any length up to 44, and differing in one byte. */
static void put_similar(struct buf *values, uint64_t choice)
{
	size_t len = choice % 45;

	put32(values, len);
	for (size_t i = 0; i < len; i++)
		buf_add_char(values, (char)(i == choice / 45 % 45));
}

static void put_number(struct buf *values, uint64_t choice)
{
	buf_add(values, &choice, sizeof(choice));
}

static void put_in_turn(struct buf *values, uint64_t unused)
{
	(void)unused;
	put_number(values, values->len / 8 % 3000);
}

/* 1 if the indices are those of a plain map, 0 if not, and -1 if there is no dictionary. */
static int index_page(void (*put)(struct buf *, uint64_t), size_t width, uint64_t kinds)
{
	static uint32_t indices[20000];
	struct chunk_dictionary dictionary = {0};
	struct buf values = {0};
	struct map known = {0};
	struct slice value;

	for (size_t i = 0; i < COUNT(indices); i++)
		put(&values, seeded_random() % kinds);
	memset(buf_reserve(&values, DICTIONARY_READS_AHEAD), 0xff, DICTIONARY_READS_AHEAD);
	struct slice rest = buf_slice(&values);
	int result =
		chunk_dictionary_encode(&dictionary, rest, width, COUNT(indices), indices) ? 1 : -1;

	for (size_t i = 0; result > 0 && take_plain(&rest, width, &value); i++) {
		const struct map_entry *entry = map_entry(&known, value);

		result = indices[i] == entry - known.entries;
	}
	chunk_dictionary_free(&dictionary);
	map_free(&known, NULL);
	buf_free(&values);
	return result;
}

int main(void)
{
	ok(doubles_match_strtod(), "a number becomes the double that strtod makes of it");
	ok(leaves_match_cells(),
	   "a packer takes the values that a cell takes, and stores the same");
	ok(every_byte_of_a_name_counts(), "a member is its column's only if every byte is");
	ok(order_matches_binding(BIND_SHAPE) && order_matches_binding(BIND_DROP_UNKNOWN),
	   "members that are out of order, absent, null, unknown or twice go as a binding has it");
	ok(index_page(put_similar, 0, 2025) == 1, "a dictionary tells values apart as a map does");
	ok(index_page(put_number, 8, 8000) == 1 && index_page(put_in_turn, 8, 1) == 1 &&
		   index_page(put_number, 8, 1000000) == -1,
	   "values get a dictionary if they repeat enough, however seldom at first");
	cell_converter_free(&converter);
	scanner_free(&scanner);
	return tap_done();
}
