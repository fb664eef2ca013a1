#include "bigquery/spared.h"

#include "proto/wire.h"
#include "sql/fold.h"

static struct buf text;

static void put_word(const struct bq_row_encoder *encoder, const char *sign, const char *word,
		     struct buf *out)
{
	text.len = 0;
	buf_add_str(&text, sign);
	buf_add_str(&text, word);
	wire_put_bytes(out, encoder->unchanged + 1, buf_slice(&text));
}

/* A listed column to which the shape gives no type may be of any kind. */
static uint32_t put_kinds(const struct bq_row_encoder *encoder, const struct shape *shape,
			  struct buf *out)
{
	uint32_t listed = 0, types = 0;

	json_each_item(name, encoder->binding.values[encoder->unchanged]) {
		struct slice spelt = value_text(name, &text);
		const struct column *own = column_named(&shape->table, spelt),
				    *column = column_named(&encoder->table, spelt);

		listed |= column && own && own->type != COLUMN_NULL ? COLUMN_TYPE_BIT(column->type)
								    : UINT32_MAX;
	}
	for (const struct large_kind *kind = large_kinds; kind->word; kind++)
		if (kind->types & listed) {
			types |= kind->types;
			put_word(encoder, FOLD_SPARES, kind->word, out);
		}
	return types;
}

static void put_columns(const struct bq_row_encoder *encoder, const struct shape *shape,
			uint32_t types, struct buf *out)
{
	const struct binding *row = &encoder->binding;
	/* An integer may yet be widened to a decimal. */
	uint32_t later =
		types & COLUMN_TYPE_BIT(COLUMN_DECIMAL) ? COLUMN_TYPE_BIT(COLUMN_INT64) : 0;

	for (size_t i = 0; i < encoder->stored; i++) {
		const struct column *column = &encoder->table.fields.items[i];
		const struct value *value = row->values[i];
		bool is_empty = !value || (column->type == COLUMN_LIST && value->span == 1);
		bool is_listed = false;

		if (!is_empty || !((types | later) & COLUMN_TYPE_BIT(column->type)) ||
		    i == encoder->snapshot || i == encoder->unchanged)
			continue;
		json_each_item(name, row->values[encoder->unchanged])
			is_listed |= value_equals(name, slice_of(column->name));
		if (is_listed)
			continue;
		bool is_old_name = !value && !binding_was_null(row, i) &&
				   shape_may_have_renamed(shape, column, types);

		put_word(encoder, is_old_name ? "" : FOLD_CLEARS, column->name, out);
	}
}

/* A field that has been empty so far has no column yet, and the change sets it all the same. */
static void put_columns_to_come(const struct bq_row_encoder *encoder, const struct shape *shape,
				struct buf *out)
{
	struct error ignored;

	for (size_t i = 0; i < shape->table.fields.count; i++) {
		const struct column *field = &shape->table.fields.items[i];

		if (field->type >= COLUMN_NULL &&
		    !column_named(&encoder->table, slice_of(field->name)) &&
		    bq_name_check(field->name, &ignored))
			put_word(encoder, FOLD_CLEARS, field->name, out);
	}
}

void bq_put_spared(const struct bq_row_encoder *encoder, const struct shape *shape, struct buf *out)
{
	uint32_t types = put_kinds(encoder, shape, out);

	if (!types)
		return;
	put_columns(encoder, shape, types, out);
	put_columns_to_come(encoder, shape, out);
}
