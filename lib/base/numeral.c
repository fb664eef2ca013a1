#include "base/numeral.h"

static inline struct slice take_digits(struct slice *text)
{
	struct slice digits = {text->data, 0};

	while (digits.len < text->len && (unsigned char)(text->data[digits.len] - '0') <= 9)
		digits.len++;
	*text = slice_after(*text, digits.len);
	return digits;
}

static bool take_char(struct slice *text, char c)
{
	if (!text->len || text->data[0] != c)
		return false;
	*text = slice_after(*text, 1);
	return true;
}

/* True for a minus. */
static bool take_sign(struct slice *text)
{
	return !take_char(text, '+') && take_char(text, '-');
}

static void drop_leading_zeros(struct slice *digits)
{
	while (take_char(digits, '0'))
		continue;
}

static int64_t drop_trailing_zeros(struct slice *digits)
{
	int64_t count = 0;

	for (; digits->len && digits->data[digits->len - 1] == '0'; count++)
		digits->len--;
	return count;
}

bool numeral_parse(struct numeral *n, struct slice text)
{
	if (!text.len)
		return false;
	*n = (struct numeral){.negative = take_sign(&text)};
	n->before = take_digits(&text);
	if (take_char(&text, '.'))
		n->after = take_digits(&text);
	if (!numeral_digits(n))
		return false;
	if (take_char(&text, 'e') || take_char(&text, 'E')) {
		bool negative = take_sign(&text);

		if (!slice_to_int64(take_digits(&text), &n->exponent) ||
		    n->exponent > INT64_MAX / 4)
			return false;
		if (negative)
			n->exponent = -n->exponent;
	}
	drop_trailing_zeros(&n->after);
	n->exponent -= (int64_t)n->after.len;
	if (!n->after.len)
		n->exponent += drop_trailing_zeros(&n->before);
	drop_leading_zeros(&n->before);
	if (!n->before.len)
		drop_leading_zeros(&n->after);
	if (!numeral_digits(n))
		*n = (struct numeral){0};
	return text.len == 0;
}

bool numeral_whole(const struct numeral *n, uint64_t *size)
{
	*size = 0;
	for (int64_t i = 0; i < numeral_magnitude(n); i++)
		if (__builtin_mul_overflow(*size, 10, size) ||
		    __builtin_add_overflow(*size, numeral_digit(n, i), size))
			return false;
	return true;
}

static int sign_of(const struct numeral *n)
{
	return n->negative ? -1 : numeral_digits(n) > 0;
}

int numeral_compare(const struct numeral *a, const struct numeral *b)
{
	int sign = sign_of(a);

	if (sign != sign_of(b))
		return sign - sign_of(b);
	if (numeral_magnitude(a) != numeral_magnitude(b))
		return numeral_magnitude(a) > numeral_magnitude(b) ? sign : -sign;
	for (int64_t i = 0; i < numeral_digits(a) || i < numeral_digits(b); i++)
		if (numeral_digit(a, i) != numeral_digit(b, i))
			return numeral_digit(a, i) > numeral_digit(b, i) ? sign : -sign;
	return 0;
}
