#include "parquet/statistics.h"

#include <math.h>

#include "parquet/dictionary.h"

/* Longer bounds would only swell the footer. */
#define MAX_BOUND_BYTES 512

enum order { ORDER_NONE, ORDER_SIGNED, ORDER_UNSIGNED, ORDER_REAL, ORDER_BYTES, ORDER_DECIMAL };

static enum order order_of(const struct leaf_type *type)
{
	switch (type->physical) {
	case PHYSICAL_INT32:
	case PHYSICAL_INT64:
		return type->is_unsigned ? ORDER_UNSIGNED : ORDER_SIGNED;
	case PHYSICAL_FLOAT:
	case PHYSICAL_DOUBLE:
		return ORDER_REAL;
	case PHYSICAL_INT96:
		return ORDER_NONE;
	default:
		if (type->logical == LOGICAL_INTERVAL || type->logical == LOGICAL_FLOAT16)
			return ORDER_NONE;
		return type->logical == LOGICAL_DECIMAL ? ORDER_DECIMAL : ORDER_BYTES;
	}
}

static bool is_negative(struct slice decimal)
{
	return decimal.len && decimal.data[0] & 0x80;
}

/* Byte `place` from the end, with the sign extended as far as needed. */
static uint8_t decimal_byte(struct slice decimal, size_t place)
{
	if (place < decimal.len)
		return decimal.data[decimal.len - 1 - place];
	return is_negative(decimal) ? 0xff : 0;
}

static bool decimal_less(struct slice a, struct slice b)
{
	if (is_negative(a) != is_negative(b))
		return is_negative(a);
	for (size_t place = a.len > b.len ? a.len : b.len; place--;)
		if (decimal_byte(a, place) != decimal_byte(b, place))
			return decimal_byte(a, place) < decimal_byte(b, place);
	return false;
}

HOT bool less(enum order order, struct slice a, struct slice b)
{
	switch (order) {
	case ORDER_SIGNED:
		return a.len == 8 ? (int64_t)load_word(a.data) < (int64_t)load_word(b.data)
				  : (int32_t)load32(a.data) < (int32_t)load32(b.data);
	case ORDER_UNSIGNED:
		return a.len == 8 ? load_word(a.data) < load_word(b.data)
				  : load32(a.data) < load32(b.data);
	case ORDER_REAL:
		return leaf_real(a) < leaf_real(b);
	case ORDER_DECIMAL:
		return decimal_less(a, b);
	default:
		/* The first bytes mostly decide. */
		if (a.len >= 8 && b.len >= 8 && load_word(a.data) != load_word(b.data))
			return __builtin_bswap64(load_word(a.data)) <
			       __builtin_bswap64(load_word(b.data));
		return slice_compare(a, b) < 0;
	}
}

static void keep(struct buf *bound, struct slice value)
{
	if (value.data == buf_slice(bound).data)
		return;
	bound->len = 0;
	buf_add_slice(bound, value);
}

HOT void add_bounds(struct chunk_statistics *statistics, enum order order, size_t width,
		    struct slice values)
{
	struct slice min = buf_slice(&statistics->min), max = buf_slice(&statistics->max), value;
	struct slice rest = values;

	if (!statistics->seen && take_plain(&rest, width, &value)) {
		min = max = value;
		statistics->seen = true;
	}
	while (take_plain(&values, width, &value)) {
		if (unlikely(less(order, value, min)))
			min = value;
		else if (unlikely(less(order, max, value)))
			max = value;
		if (order == ORDER_REAL && isnan(leaf_real(value)))
			statistics->unusable = true;
	}
	keep(&statistics->min, min);
	keep(&statistics->max, max);
}

void chunk_statistics_add(struct chunk_statistics *statistics, const struct leaf_type *type,
			  struct slice values)
{
	enum order order = order_of(type);
	size_t width = leaf_type_width(type);

	/* The commonest get a loop of their own. */
	if (order == ORDER_SIGNED && width == 8)
		add_bounds(statistics, ORDER_SIGNED, 8, values);
	else if (order == ORDER_REAL && width == 8)
		add_bounds(statistics, ORDER_REAL, 8, values);
	else if (order == ORDER_BYTES)
		add_bounds(statistics, ORDER_BYTES, width, values);
	else if (order != ORDER_NONE)
		add_bounds(statistics, order, width, values);
}

/* The two zeros are equal, so the format wants the bounds to include both. */
static void sign_zero(struct buf *bound, bool negative)
{
	if (leaf_real(buf_slice(bound)) == 0)
		bound->data[bound->len - 1] = (char)(negative ? 0x80 : 0);
}

void chunk_statistics_write(struct chunk_statistics *statistics, const struct leaf_type *type,
			    struct thrift_out *chunk)
{
	struct thrift_out out = thrift_put_struct(chunk, CHUNK_STATISTICS);

	thrift_put_i64(&out, STATISTICS_NULLS, statistics->nulls);
	if (type->logical == LOGICAL_UUID)
		statistics->unusable = uuid_bounds_mislead(buf_slice(&statistics->min),
							   buf_slice(&statistics->max));
	if (statistics->seen && !statistics->unusable && statistics->min.len <= MAX_BOUND_BYTES &&
	    statistics->max.len <= MAX_BOUND_BYTES) {
		if (order_of(type) == ORDER_REAL) {
			sign_zero(&statistics->min, true);
			sign_zero(&statistics->max, false);
		}
		thrift_put_bytes(&out, STATISTICS_MAX, buf_slice(&statistics->max));
		thrift_put_bytes(&out, STATISTICS_MIN, buf_slice(&statistics->min));
	}
	thrift_end(&out);
}

void chunk_statistics_free(struct chunk_statistics *statistics)
{
	buf_free(&statistics->min);
	buf_free(&statistics->max);
}
