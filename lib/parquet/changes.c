#include "parquet/changes.h"

#include <stdlib.h>

#include "json/value.h"
#include "json/write.h"

#define KEY_ENTRY "millrace.key" /* a JSON array of names */
#define SOURCE_ENTRY "millrace.table"

static struct slice entry_of(const struct parquet_schema *schema, struct slice name)
{
	const struct buf *value = map_get(&schema->metadata, name);

	return value ? buf_slice(value) : SLICE("");
}

void parquet_note_key(struct parquet_schema *schema, const struct column *table)
{
	struct strings key = column_key(table);
	struct buf text = {0};

	buf_add_char(&text, '[');
	for (size_t i = 0; i < key.count; i++) {
		json_put_comma(&text);
		json_put_text(&text, slice_of(key.items[i]));
	}
	buf_add_char(&text, ']');
	if (key.count)
		parquet_schema_set_metadata(schema, SLICE(KEY_ENTRY), buf_slice(&text));
	buf_free(&text);
	free((void *)key.items);
}

static bool rank_columns(struct column *table, const struct value *names, struct buf *scratch)
{
	int rank = 0;

	json_each_item(name, names) {
		struct column *column = column_named(table, value_text(name, scratch));

		if (name->type != VALUE_STRING || !column || column->key_rank)
			return false;
		column->key_rank = ++rank;
	}
	return true;
}

void parquet_restore_key(const struct parquet_schema *schema, struct column *table)
{
	struct scanner scanner = {0};
	struct buf scratch = {0};
	struct error ignored;
	const struct value *names =
		json_scan(&scanner, entry_of(schema, SLICE(KEY_ENTRY)), &ignored);

	if (value_is(names, VALUE_ARRAY) && !rank_columns(table, names, &scratch))
		column_clear_key(table);
	scanner_free(&scanner);
	buf_free(&scratch);
}

void parquet_note_source(struct parquet_schema *schema, struct slice name)
{
	if (name.len)
		parquet_schema_set_metadata(schema, SLICE(SOURCE_ENTRY), name);
}

struct slice parquet_noted_source(const struct parquet_schema *schema)
{
	return entry_of(schema, SLICE(SOURCE_ENTRY));
}
