/* Which columns are the key of a change, and whether its table can go by them. */
#pragma once

#include "upsert/changes.h"

/* Once the record's columns have been planned. The first to pass gives a new mirror its key. */
enum row_fate keying_settle(struct changes *changes, const struct record *rec, struct error *err);

/*
 * A delete without the columns that it can do without, good until the next call. NULL if there is
 * none, and then `err` may be as it was.
 */
const struct record *keying_strip(const struct changes *changes, const struct record *rec,
				  struct error *err);

/* Rewords a refusal if it is for the key's type, since a key cannot move to a new column. */
void keying_explain_conflict(struct changes *changes, const struct shape *shape, struct error *err);
