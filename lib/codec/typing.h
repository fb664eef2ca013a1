/* What the decoders share under --typed. */
#pragma once

#include "record/record.h"

/* Private. */
bool typing_join_shapes(struct record *rec, struct shape *value, struct shape *key,
			struct error *err);

/*
 * Gives a decoded record its shape, from those of its value and its key. A value without one, which
 * is NULL, is typed by what it holds.
 */
HOT bool typing_set_shape(struct record *rec, struct shape *value, struct shape *key,
			  struct error *err)
{
	if (unlikely(!value || key))
		return typing_join_shapes(rec, value, key, err);
	record_set_shape(rec, value);
	return true;
}

/* For a record that came with fields: gives it a shape, or mends the one it has. */
bool typing_mend_shape(struct record *rec, struct error *err);
