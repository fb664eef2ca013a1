#include "parquet/blend.h"

#include <stdlib.h>

#include "parquet/changes.h"
#include "parquet/file_writer.h"
#include "parquet/table.h"
#include "table/shape.h"
#include "table/widen.h"

const struct column *parquet_blend_table(const struct parquet_blend *blend)
{
	return blend->wider.type == COLUMN_STRUCT ? &blend->wider
						  : parquet_packer_table(blend->packers.items[0]);
}

static bool widen_for(struct parquet_blend *blend, const struct column *table, struct error *err)
{
	enum widening widening = widen_check(parquet_blend_table(blend), table, err);

	if (widening != WIDEN_POSSIBLE)
		return widening == WIDEN_NEEDLESS;
	if (blend->wider_columns >= SHAPE_MAX_COLUMNS)
		return fail(err, "the records have more than %d columns in all", SHAPE_MAX_COLUMNS);
	if (parquet_blend_table(blend) != &blend->wider)
		blend->wider = column_copy(parquet_blend_table(blend));
	widen_apply(&blend->wider, table);
	blend->wider_columns = column_count(&blend->wider);
	return true;
}

int parquet_blend_add(struct parquet_blend *blend, const struct parquet_packer *packer,
		      struct error *err)
{
	if (blend->packers.count && !widen_for(blend, parquet_packer_table(packer), err))
		return -1;
	LIST_PUSH(&blend->packers, packer);
	return (int)blend->packers.count - 1;
}

/*
 * A column that has held only nulls gets no type, so that none is wrong in the files to come. One
 * of the key has to stay.
 */
static void drop_null_fields(struct column *parent)
{
	for (size_t i = parent->fields.count; i--;) {
		struct column *field = &parent->fields.items[i];

		drop_null_fields(field);
		if (field->type == COLUMN_NULL && parent->type == COLUMN_STRUCT &&
		    !field->key_rank) {
			struct column dropped = column_take(parent, field);

			column_free(&dropped);
		}
	}
}

static struct parquet_schema *schema_of_union(const struct parquet_blend *blend)
{
	struct parquet_schema *schema = NEW(struct parquet_schema);
	struct column table = column_copy(parquet_blend_table(blend));

	column_clear_key(&table);
	for (size_t i = 0; blend->keyed && i < blend->keyed->fields.count; i++) {
		const struct column *field = &blend->keyed->fields.items[i];

		if (field->key_rank)
			column_named(&table, slice_of(field->name))->key_rank = field->key_rank;
	}
	drop_null_fields(&table);
	parquet_schema_from_shape(schema, &table);
	parquet_note_key(schema, &table);
	parquet_note_source(schema, blend->source);
	column_free(&table);
	return schema;
}

struct parquet_writer *parquet_blend_writer(const struct parquet_blend *blend,
					    enum parquet_compression compression)
{
	struct parquet_schema *own = blend->schema ? NULL : schema_of_union(blend);
	struct parquet_writer *writer = parquet_writer_new(own ? own : blend->schema, compression);

	writer->own_schema = own;
	for (size_t i = 0; i < blend->packers.count; i++)
		parquet_writer_add_source(writer, parquet_packer_schema(blend->packers.items[i]));
	return writer;
}

void parquet_blend_free(struct parquet_blend *blend)
{
	free(blend->packers.items);
	column_free(&blend->wider);
}
