/*
 * A hash of a value's structure: the names in it, and the kind of each value. A run of like items
 * counts once. Two structures with one signature would cost a dead letter, since the sink checks
 * every value.
 */
#pragma once

#include "json/scan.h"

enum signature_kind {
	SIGN_NULL = 1,
	SIGN_BOOL,
	SIGN_STRING,
	SIGN_WHOLE,
	SIGN_FRACTION,
	SIGN_ARRAY,
	SIGN_OBJECT,
	SIGN_OTHER_NUMBER, /* and those after it */
};

/* Up to this many digits, a number without an exponent is SIGN_WHOLE or SIGN_FRACTION. */
#define SIGNATURE_SHORT_DIGITS 15

/* Tells the kind of any number. It need not be asked about short ones. */
typedef unsigned number_kind(const struct value *number);

/* Of an object, less the member whose value is `skip`. */
uint64_t signature_of(const struct value *object, const struct value *skip, number_kind *kind_of);

/* json_scan. For an object it gives signature_of as well, for much less than a second pass. */
const struct value *json_scan_signed(struct scanner *scanner, struct slice text,
				     number_kind *kind_of, uint64_t *signature, struct error *err);
