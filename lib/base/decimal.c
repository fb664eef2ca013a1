/* Decimals of any width, between two's-complement bytes and text. */
#include <math.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/digits.h"
#include "base/number.h"
#include "base/numeral.h"

static void negate(unsigned char *bytes, size_t len)
{
	unsigned carry = 1;

	while (len--) {
		carry += (unsigned char)~bytes[len];
		bytes[len] = (unsigned char)carry;
		carry >>= 8;
	}
}

/* Divides in place by 10^15 and returns the remainder. */
static uint64_t divide(unsigned char *bytes, size_t len)
{
	uint64_t rest = 0;

	for (size_t i = 0; i < len; i++) {
		rest = rest << 8 | bytes[i];
		bytes[i] = (unsigned char)(rest / 1000000000000000);
		rest %= 1000000000000000;
	}
	return rest;
}

/* Uses up `bytes`, and writes their digits so that they end at `end`. Zero has none. */
static struct slice spell(unsigned char *bytes, size_t len, char *end)
{
	char *start = end;

	while (len) {
		start -= 15;
		digits_put(start, divide(bytes, len), 15);
		for (; len && !*bytes; len--)
			bytes++;
	}
	while (start < end && *start == '0')
		start++;
	return (struct slice){start, end - start};
}

static void add_zeros(struct buf *out, int count)
{
	while (count-- > 0)
		buf_add_char(out, '0');
}

/* `size` has room for the bytes, and what lies before `end` for their digits and 15 more. */
static void format(struct buf *out, struct slice unscaled, int scale, unsigned char *size,
		   char *end)
{
	if (unscaled.len)
		memcpy(size, unscaled.data, unscaled.len);
	if (unscaled.len && size[0] & 0x80) {
		buf_add_char(out, '-');
		negate(size, unscaled.len);
	}
	struct slice digits = spell(size, unscaled.len, end);
	int whole = digits.len ? (int)digits.len - scale : 0;

	if (whole <= 0) {
		buf_add_char(out, '0');
	} else {
		buf_add(out, digits.data, scale > 0 ? (size_t)whole : digits.len);
		add_zeros(out, -scale);
	}
	if (scale > 0) {
		buf_add_char(out, '.');
		add_zeros(out, scale - (int)digits.len);
		buf_add_slice(out, slice_after(digits, whole > 0 ? whole : 0));
	}
}

bool decimal_format(struct buf *out, struct slice unscaled, int scale)
{
	unsigned char size[DECIMAL_MAX_BYTES];
	char text[3 * DECIMAL_MAX_BYTES];

	if (unscaled.len > sizeof(size) || scale > DECIMAL_MAX_SCALE || scale < -DECIMAL_MAX_SCALE)
		return false;
	format(out, unscaled, scale, size, text + sizeof(text));
	return true;
}

bool decimal_format_wide(struct buf *out, struct slice unscaled, int64_t scale)
{
	if (unscaled.len > DECIMAL_WIDE_BYTES || scale > DECIMAL_WIDE_SCALE ||
	    scale < -DECIMAL_WIDE_SCALE)
		return false;
	if (decimal_format(out, unscaled, (int)scale))
		return true;
	size_t room = 4 * unscaled.len + 16;
	char *memory = xcalloc(room, 1);

	format(out, unscaled, (int)scale, (unsigned char *)memory, memory + room);
	free(memory);
	return true;
}

bool decimal_parse(struct buf *out, struct slice text, int scale, int *digits)
{
	unsigned char bytes[DECIMAL_MAX_BYTES];
	struct numeral n;

	if (!numeral_parse(&n, text))
		return false;
	int64_t count = numeral_digits(&n) ? numeral_magnitude(&n) + scale : 0;

	if (count < numeral_digits(&n) || count > (DECIMAL_MAX_BYTES - 2) * 12 / 5)
		return false;
	/* A byte holds over 2.4 digits; two more leave room for rounding and the sign. */
	size_t len = count * 5 / 12 + 2, start = 0;

	memset(bytes, 0, len);
	/* A byte times 10^16 fits a word. */
	for (int64_t i = 0; i < count;) {
		uint64_t carry = 0, factor = 1;

		for (; i < count && factor < powers_of_ten[16]; factor *= 10)
			carry = carry * 10 + numeral_digit(&n, i++);
		for (size_t j = len; j--; carry >>= 8) {
			carry += bytes[j] * factor;
			bytes[j] = (unsigned char)carry;
		}
	}
	if (n.negative)
		negate(bytes, len);
	while (start + 1 < len && bytes[start] == (bytes[start + 1] & 0x80 ? 0xff : 0))
		start++;
	buf_add(out, bytes + start, len - start);
	if (digits)
		*digits = count ? (int)count : 1;
	return true;
}

int decimal_width(int precision)
{
	return (int)ceil((precision * (M_LN10 / M_LN2) + 1) / 8);
}
