#include "sql/fold.h"

#include "sql/text.h"

const char *fold_read(const struct mirror *mirror, struct column_list columns, const char *more,
		      const char *rows)
{
	const char *list = columns_each(columns, ", ", "S.{c}");

	return sql("SELECT\n"
		   "  {list},\n"
		   "  {more}\n"
		   "  {seq} AS _seq, {op} AS _op, {arrival} AS _arrived_at,\n"
		   "  {unchanged} AS _unchanged\n"
		   "FROM {rows}",
		   list, more, mirror->seq, mirror->op, mirror->arrival, mirror->unchanged, rows);
}

const char *fold_by_age(const struct mirror *mirror, const char *changes, const char *filter)
{
	const char *key = columns_each(mirror->keys, ", ", "C.{c}");

	/* An arrival time that is not set yet is the latest. */
	return sql("SELECT C.*, ROW_NUMBER() OVER (\n"
		   "  PARTITION BY {key}\n"
		   "  ORDER BY C._seq DESC, C._arrived_at IS NULL DESC, C._arrived_at DESC\n"
		   ") AS _age\n"
		   "FROM (\n"
		   "  {changes}\n"
		   ") AS C\n"
		   "{filter}",
		   key, changes, filter);
}

const struct large_kind large_kinds[] = {
	{"string", COLUMN_TYPE_BIT(COLUMN_STRING)},
	{"bytes", COLUMN_TYPE_BIT(COLUMN_BYTES)},
	{"decimal", COLUMN_TYPE_BIT(COLUMN_DECIMAL) | COLUMN_TYPE_BIT(COLUMN_BIG_DECIMAL)},
	{"geography", COLUMN_TYPE_BIT(COLUMN_GEOGRAPHY)},
	{"json", COLUMN_TYPE_BIT(COLUMN_JSON)},
	{"struct", COLUMN_TYPE_BIT(COLUMN_STRUCT)},
	{"array", COLUMN_TYPE_BIT(COLUMN_LIST)},
	{0},
};

/* A condition: the change C leaves the column alone. */
static const char *is_spared(const struct mirror *mirror, const struct column *column)
{
	const char *c = column_quoted(column), *name = column_name_text(column);
	const struct large_kind *kind = large_kinds;

	while (kind->word && !(kind->types & COLUMN_TYPE_BIT(column->type)))
		kind++;
	if (!kind->word || !mirror->spares_kinds)
		return sql("{name} IN UNNEST(C._unchanged)", name);
	const char *cleared =
		column_name_text(&(struct column){.name = xformat(FOLD_CLEARS "%s", column->name)});
	const char *is_empty = column->type == COLUMN_LIST
				       ? sql("IFNULL(ARRAY_LENGTH(C.{c}), 0) = 0", c)
				       : sql("C.{c} IS NULL", c);

	return sql("({name} IN UNNEST(C._unchanged) OR ({is_empty}\n"
		   "  AND '{FOLD_SPARES}{word}' IN UNNEST(C._unchanged)"
		   " AND NOT ({cleared} IN UNNEST(C._unchanged))))",
		   name, is_empty, FOLD_SPARES, kind->word, cleared);
}

/* What a delete has in its columns is filler. It clears a row that goes, not one that stays. */
static const char *last_value(const struct mirror *mirror, const struct column *column)
{
	const char *c = column_quoted(column);

	if (mirror->style == MIRROR_CURRENT)
		return sql(
			"LAST_VALUE(IF({is_spared} AND C._op != 'delete', NULL,\n"
			"  STRUCT(IF(C._op = 'delete', NULL, C.{c}) AS value)) IGNORE NULLS) OVER in_order AS {c},",
			is_spared(mirror, column), c);
	return sql("LAST_VALUE(IF({is_spared} OR C._op = 'delete', NULL,\n"
		   "  STRUCT(C.{c} AS value)) IGNORE NULLS) OVER in_order AS {c},",
		   is_spared(mirror, column), c);
}

static const char *last_values(const struct mirror *mirror)
{
	struct buf list = {0};

	for (size_t i = 0; i < mirror->values.count; i++)
		sql_append(&list, "\n", last_value(mirror, mirror->values.items[i]));
	return buf_str(&list);
}

const char *fold_changes(const struct mirror *mirror, const char *source, const char *more)
{
	const char *key = columns_each(mirror->keys, ", ", "C.{c}");
	const char *plain = columns_each(columns_join(mirror->keys, mirror->meta), ", ", "C.{c}");

	return sql("SELECT\n"
		   "  {plain},\n"
		   "  {last_values}\n"
		   "  {more}\n"
		   "  C._seq, C._op, C._age\n"
		   "FROM {source} AS C\n"
		   "WINDOW in_order AS (PARTITION BY {key} ORDER BY C._seq, C._age DESC)",
		   plain, last_values(mirror), more, source, key);
}
