/*
 * From changes to rows. A change may leave a column out, which is not the same as setting it to
 * NULL, so a folded column is a STRUCT<value>, itself NULL if no change has set it.
 */
#pragma once

#include "sql/mirror.h"
#include "table/shape.h"

/*
 * Beside names, `_unchanged` may hold words with a sign that no name can have. "*string" spares
 * every column of that kind in which the change has no value, but for those named as in "!note".
 */
#define FOLD_SPARES "*"
#define FOLD_CLEARS "!"

/* The types that have large values. A column keeps its kind when it is widened. */
extern const struct large_kind {
	const char *word; /* NULL at the end */
	uint32_t types;
} large_kinds[];

/*
 * A query: `rows` of staging, called S, in one shape whoever wrote them. It has `columns`, `more`
 * (select items with their commas, or ""), _seq, _op, _arrived_at and _unchanged.
 */
const char *fold_read(const struct mirror *mirror, struct column_list columns, const char *more,
		      const char *rows);

/*
 * A query: those of such `changes`, called C, that the clauses in `filter` pick, with _age, which
 * is 1 for the newest of each key.
 */
const char *fold_by_age(const struct mirror *mirror, const char *changes, const char *filter);

/*
 * A query: each change of `source`, which has _age, with the columns that it and the earlier
 * changes of its key have set. `more` is as above, over C and the window `in_order`.
 */
const char *fold_changes(const struct mirror *mirror, const char *source, const char *more);
