/* Short cuts past table/cell.h, for a value that is of its column's own kind and plainly spelled.
 */
#pragma once

#include "parquet/pack_plan.h"
#include "json/write.h"

HOT struct slice usual_content(const struct value *string)
{
	return (struct slice){string->text + 1, string->len - 2};
}

/* In a string, only the spelling that a decoder gives a number. */
HOT bool usual_integer(enum pack_kind kind, const struct value *value, int64_t *number)
{
	if (value->type == VALUE_STRING)
		return kind == PACK_INT64 && value->text[1] > '0' &&
		       slice_to_int64(usual_content(value), number);
	if (!slice_to_int64(value_json(value), number))
		return false;
	if (kind == PACK_INT32)
		return *number == (int32_t)*number;
	return kind == PACK_INT64 ||
	       (*number >= -JSON_SAFE_INTEGER && *number <= JSON_SAFE_INTEGER);
}

/* Nanoseconds that are cut off have to be counted. */
HOT bool usual_micros(const struct value *value, int64_t *micros)
{
	struct instant t;
	bool zoned;

	if (value->type != VALUE_STRING || value->escaped ||
	    !instant_parse(usual_content(value), &t, &zoned) || !zoned || t.nanos % 1000)
		return false;
	*micros = instant_to_micros(t);
	return true;
}

/* The width of the value that it has put in `bits`, or 0. */
HOT size_t usual_scalar(enum pack_kind kind, const struct value *value, int64_t *bits)
{
	double real;

	switch (kind) {
	case PACK_BOOL:
		*bits = value->type == VALUE_TRUE;
		return value->type == VALUE_TRUE || value->type == VALUE_FALSE;
	case PACK_DOUBLE:
		if (value->type != VALUE_NUMBER || !value_to_double(value, &real))
			return 0;
		memcpy(bits, &real, sizeof(real));
		return sizeof(real);
	case PACK_TIMESTAMP:
		return usual_micros(value, bits) ? 8 : 0;
	case PACK_INT32:
		return usual_integer(kind, value, bits) ? 4 : 0;
	case PACK_INT53:
	case PACK_INT64:
		return usual_integer(kind, value, bits) ? 8 : 0;
	default:
		return 0;
	}
}

HOT void usual_text(struct buf *out, struct packed_entry entry, const struct value *string,
		    const char *end)
{
	size_t head = sizeof(entry) + sizeof(uint32_t), start = out->len;
	char *to = buf_reserve(out, head + string->len + COPY_AHEAD);
	uint32_t len = string->len - 2;

	if (likely(!string->escaped)) {
		out->len = start + head + len;
		copy_ahead(to + head, usual_content(string), end);
	} else {
		out->len = start + head;
		value_unescape(out, string);
		len = out->len - start - head;
		to = out->data + start;
	}
	memcpy(to, &entry, sizeof(entry));
	memcpy(to + sizeof(entry), &len, sizeof(len));
}

/* Appends the value's entry, or returns false. The text around the value goes on to `end`. */
HOT bool pack_usual_leaf(struct buf *out, const struct pack_step *step, const struct value *value,
			 const char *end, uint8_t rep)
{
	struct packed_entry entry = {step->leaf, rep, step->def};
	int64_t bits;

	if (step->kind == PACK_TEXT && value->type == VALUE_STRING) {
		usual_text(out, entry, value, end);
		return true;
	}
	size_t width = usual_scalar(step->kind, value, &bits);

	if (!width)
		return false;
	char *to = buf_reserve(out, sizeof(entry) + sizeof(bits));

	out->len += sizeof(entry) + width;
	memcpy(to, &entry, sizeof(entry));
	memcpy(to + sizeof(entry), &bits, sizeof(bits));
	return true;
}
