/*
 * The one rule by which a table follows change. A new column is added, and a number is widened to
 * a type that holds every value of both exactly. A column that is gone stays. Anything else is a
 * conflict.
 */
#pragma once

#include "base/error.h"
#include "table/column.h"
#include "json/value.h"

enum widening { WIDEN_NEEDLESS, WIDEN_POSSIBLE, WIDEN_CONFLICT };

/* What it takes for `column` to hold `other` too. A conflict's error names the column and types. */
enum widening widen_check(const struct column *column, const struct column *other,
			  struct error *err);

/* Writes into the empty `out` the command that mends the conflict, if there is one. */
void widen_put_mend(struct buf *out, const struct column *column, const struct column *other);

typedef bool widen_limit(const struct column *column, const struct column *wider);

/*
 * widen_check for a stored table, whose columns cannot take another type, and widen only as
 * `allows`, if not NULL, lets them. A conflict's error ends with the command that mends it.
 */
enum widening widen_check_stored(const struct column *table, const struct column *other,
				 widen_limit *allows, struct error *err);

/* Appends the command that gives a field of the top level another name. */
void widen_put_rename(struct buf *out, const char *name, const char *new_name);

/* The same for a field whose decimals have grown, which must have that size in every record. */
void widen_put_move(struct buf *out, const struct column *field, const char *new_name);

/*
 * Confines the command that `err` advises, if any, to the records with this `_pipe.table`, if any.
 * The other tables of a template may have a column of that name too.
 */
void widen_aim_advice(struct error *err, const struct value *table);

/* Appends the command that makes these columns the key. */
void widen_put_key(struct buf *out, const struct strings *key);

/* After WIDEN_POSSIBLE. New columns come last, and are no part of the key. */
void widen_apply(struct column *column, const struct column *other);

/* Both in one. False on a conflict, which leaves `column` as it was. */
bool widen_to_hold(struct column *column, const struct column *other, struct error *err);
