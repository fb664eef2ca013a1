/* The type that a JSON value has by itself. Every record of JSON under --typed comes through here.
 */
#pragma once

#include "table/column.h"
#include "json/signature.h"
#include "json/value.h"

/* Text is never taken for a time. A number that no type holds is JSON, which keeps every digit. */
enum column_type value_column_type(const struct value *v);

/* Whether a number is one that a double prints as, so that float64 keeps it. */
bool value_is_double(const struct value *number);

/* The number_kind by which values with one signature have the same types. */
unsigned value_number_kind(const struct value *number);
