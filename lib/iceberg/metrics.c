#include "iceberg/metrics.h"

#include <strings.h>

#include "avro/binary.h"
#include "base/utf8.h"
#include "parquet/file_reader.h"
#include "parquet/table.h"

#define DEFAULT_LENGTH 16
#define DEFAULT_COLUMNS 100

/* Any mode above these is the length of bounds. */
enum { MODE_NONE = -1, MODE_COUNTS };

struct measuring {
	struct iceberg_file *file;
	const struct parquet_reader *reader;
	const json_t *properties;
	int64_t columns_left; /* that get the usual mode, unless the table names a default */
	struct buf name, bound;
};

static int64_t mode_of(struct measuring *m)
{
	const char *mode = document_text(m->properties, buf_str(&m->name));
	int64_t length;

	if (!mode && !(mode = document_text(m->properties, METRICS_PROPERTY "default")))
		return m->columns_left-- > 0 ? DEFAULT_LENGTH : MODE_NONE;
	if (strcasecmp(mode, "none") == 0 || strcasecmp(mode, "counts") == 0)
		return strcasecmp(mode, "none") == 0 ? MODE_NONE : MODE_COUNTS;
	if (strcasecmp(mode, "full") == 0)
		return INT32_MAX;
	struct slice digits =
		slice_without_suffix(slice_without_prefix(slice_of(mode), "truncate("), ")");

	return slice_to_int64(digits, &length) && length > 0 ? length : DEFAULT_LENGTH;
}

static void put_count(struct iceberg_items *counts, int id, int64_t count)
{
	avro_put_long(iceberg_items_add(counts), id);
	avro_put_long(&counts->avro, count);
}

static void put_bound(struct iceberg_items *bounds, int id, struct slice bound)
{
	avro_put_long(iceberg_items_add(bounds), id);
	avro_put_bytes(&bounds->avro, bound);
}

/* Takes the last character off valid text. */
static uint32_t pop_character(struct buf *text)
{
	uint32_t code = 0;
	int bits = 0;

	for (; (text->data[--text->len] & 0xc0) == 0x80; bits += 6)
		code |= (uint32_t)(text->data[text->len] & 0x3f) << bits;
	return code | (uint32_t)(text->data[text->len] & (bits ? 0x3f >> bits / 6 : 0x7f)) << bits;
}

/* Makes it greater than all that start with it. False if nothing so short is. */
static bool raise_bound(struct buf *bound, bool is_text)
{
	while (bound->len) {
		uint32_t last = is_text ? pop_character(bound) : (uint8_t)bound->data[--bound->len];

		if (last == (is_text ? 0x10ffff : 0xff))
			continue;
		if (is_text)
			utf8_add(bound, last == 0xd7ff ? 0xe000 : last + 1);
		else
			buf_add_char(bound, (char)(last + 1));
		return true;
	}
	return false;
}

static void put_bounds(struct measuring *m, const struct column *column, struct iceberg_value lower,
		       struct iceberg_value upper, int64_t length)
{
	bool is_text = column->type == COLUMN_STRING;
	size_t whole = upper.bytes.len;

	if ((is_text && !(utf8_valid(lower.bytes) && utf8_valid(upper.bytes))) ||
	    (column->type == COLUMN_UUID && uuid_bounds_mislead(lower.bytes, upper.bytes)))
		return;
	if (is_text || (column->type == COLUMN_BYTES && !column->is_fixed)) {
		lower.bytes = iceberg_prefix(lower.bytes, is_text, length);
		upper.bytes = iceberg_prefix(upper.bytes, is_text, length);
	}
	m->bound.len = 0;
	iceberg_put_bound(&m->bound, lower, column);
	put_bound(&m->file->lower_bounds, column->id, buf_slice(&m->bound));
	m->bound.len = 0;
	iceberg_put_bound(&m->bound, upper, column);
	if (upper.bytes.len == whole || raise_bound(&m->bound, is_text))
		put_bound(&m->file->upper_bounds, column->id, buf_slice(&m->bound));
}

/* A chunk with a NaN or with very long values has no bounds, and then the file has none. */
static void measure_leaf(struct measuring *m, const struct column *column,
			 const struct parquet_node *leaf)
{
	struct iceberg_value lower = {0}, upper = {0};
	int64_t mode = mode_of(m), size = 0, nulls = 0;
	bool is_bounded = true;

	if (mode == MODE_NONE)
		return;
	for (size_t i = 0; i < m->reader->groups.count; i++) {
		const struct chunk_place *chunk =
			&m->reader->groups.items[i].places[leaf->first_leaf];

		size += chunk->size;
		nulls += chunk->nulls;
		is_bounded &= chunk->min.data || chunk->nulls == chunk->entries;
		if (!chunk->min.data)
			continue;
		struct iceberg_value min = iceberg_value_of_plain(&leaf->type, chunk->min);
		struct iceberg_value max = iceberg_value_of_plain(&leaf->type, chunk->max);

		lower = !lower.kind || iceberg_value_less(min, lower) ? min : lower;
		upper = !upper.kind || iceberg_value_less(upper, max) ? max : upper;
	}
	put_count(&m->file->column_sizes, column->id, size);
	put_count(&m->file->value_counts, column->id, m->reader->rows);
	put_count(&m->file->null_counts, column->id, nulls);
	if (is_bounded && iceberg_kind_of(column) == ICEBERG_REAL)
		put_count(&m->file->nan_counts, column->id, 0);
	if (is_bounded && lower.kind && mode != MODE_COUNTS)
		put_bounds(m, column, lower, upper, mode);
}

/* No engine prunes by what is in a list or a map. */
static void measure_fields(struct measuring *m, const struct column *parent,
			   const struct parquet_node *node)
{
	size_t len = m->name.len;

	for (size_t i = 0; i < parent->fields.count; i++) {
		const struct column *field = &parent->fields.items[i];

		buf_printf(&m->name, ".%s", field->name);
		if (field->type == COLUMN_STRUCT)
			measure_fields(m, field, &node->children.items[i]);
		else if (field->type < COLUMN_STRUCT)
			measure_leaf(m, field, &node->children.items[i]);
		m->name.len = len;
	}
}

bool iceberg_file_measure(struct iceberg_file *file, struct body body, const struct column *table,
			  const json_t *properties, struct error *err)
{
	struct parquet_reader *reader = parquet_open(parquet_input_of(&body), err);
	struct measuring m = {file, reader, properties,
			      .columns_left = iceberg_number(
				      properties, METRICS_PROPERTY "max-inferred-column-defaults",
				      DEFAULT_COLUMNS)};

	if (!reader)
		return false;
	file->rows = reader->rows;
	file->size = body.size;
	for (size_t i = 0; i < reader->groups.count; i++)
		avro_put_long(iceberg_items_add(&file->split_offsets),
			      reader->groups.items[i].start);
	buf_add_str(&m.name, METRICS_PROPERTY "column");
	measure_fields(&m, table, &reader->schema.root);
	buf_free(&m.name);
	buf_free(&m.bound);
	parquet_close(reader);
	return true;
}

/* The bounds of an int stay as they are when its column becomes a long. */
static struct iceberg_value find_bound(const struct iceberg_items *bounds,
				       const struct column *column)
{
	struct leaf_type type = parquet_numbered_type(column);
	struct slice rest = buf_slice(&bounds->avro), bound;
	enum iceberg_kind kind = iceberg_kind_of(column);
	int64_t id;

	while (avro_take_long(&rest, &id) && avro_take_bytes(&rest, &bound)) {
		if (id != column->id)
			continue;
		if (kind == ICEBERG_BYTES)
			return (struct iceberg_value){kind, .bytes = bound};
		if (type.precision && bound.len && bound.len <= sizeof(__int128))
			type.physical = PHYSICAL_BYTES;
		else if (kind == ICEBERG_WHOLE && (bound.len == 4 || bound.len == 8))
			type.physical = bound.len == 4 ? PHYSICAL_INT32 : PHYSICAL_INT64;
		else
			break;
		return iceberg_value_of_plain(&type, bound);
	}
	return (struct iceberg_value){0};
}

struct iceberg_bounds iceberg_file_bounds(const struct iceberg_file *file,
					  const struct column *column)
{
	struct iceberg_bounds bounds = {find_bound(&file->lower_bounds, column),
					find_bound(&file->upper_bounds, column), true};
	struct slice rest = buf_slice(&file->null_counts.avro);
	int64_t id, nulls;

	while (avro_take_long(&rest, &id) && avro_take_long(&rest, &nulls))
		if (id == column->id)
			bounds.may_be_null = nulls != 0;
	if (column->type == COLUMN_UUID && bounds.upper.bytes.len &&
	    uuid_bounds_mislead(bounds.lower.bytes, bounds.upper.bytes))
		bounds.lower = bounds.upper = (struct iceberg_value){0};
	return bounds;
}
