#include "json/value.h"

#include <math.h>
#include <stdlib.h>

#include "base/digits.h"
#include "base/numeral.h"
#include "base/utf8.h"
#include "json/escape.h"

/* A string between its quotes, or a number. No numeral needs an escape. */
static struct slice content(const struct value *v)
{
	return v->type == VALUE_STRING ? (struct slice){v->text + 1, v->len - 2} : value_json(v);
}

void value_unescape(struct buf *out, const struct value *string)
{
	struct slice rest = content(string);
	const char *backslash;
	uint32_t code_point;

	while ((backslash = memchr(rest.data, '\\', rest.len))) {
		buf_add(out, rest.data, backslash - rest.data);
		rest = slice_after(rest, backslash - rest.data);
		/* Most escapes are those of JSON within a string, as in a message's key. */
		if (backslash[1] == '"') {
			buf_add_char(out, '"');
			rest = slice_after(rest, 2);
			continue;
		}
		rest = slice_after(rest, escape_read(rest, &code_point));
		utf8_add(out, code_point);
	}
	buf_add_slice(out, rest);
}

bool value_equals_escaped(const struct value *string, struct slice text)
{
	struct buf plain = {0};

	/* An escape takes two to six times the room of what it stands for. */
	if (text.len >= string->len - 2 || 6 * text.len < string->len - 2)
		return false;
	bool equal = slice_equal(value_text(string, &plain), text);

	buf_free(&plain);
	return equal;
}

size_t value_count(const struct value *container)
{
	size_t count = 0;

	json_each_item(item, container)
		count++;
	return container->type == VALUE_OBJECT ? count / 2 : count;
}

static bool is_scalar_text(const struct value *v)
{
	return value_is(v, VALUE_NUMBER) || value_is(v, VALUE_STRING);
}

static bool to_integer(const struct value *v, bool *negative, uint64_t *size)
{
	struct numeral n;

	if (!numeral_parse(&n, content(v)))
		return false;
	*negative = n.negative;
	return n.exponent >= 0 && numeral_whole(&n, size);
}

bool value_to_int64(const struct value *v, int64_t *number)
{
	bool negative;
	uint64_t size;

	if (!is_scalar_text(v))
		return false;
	if (slice_to_int64(content(v), number))
		return true;
	if (!to_integer(v, &negative, &size) || size > (uint64_t)INT64_MAX + negative)
		return false;
	*number = (int64_t)(negative ? -size : size);
	return true;
}

bool value_to_uint64(const struct value *v, uint64_t *number)
{
	bool negative;

	return is_scalar_text(v) && (slice_to_uint64(content(v), number) ||
				     (to_integer(v, &negative, number) && !negative));
}

/* With few digits and a small exponent, one exact operation rounds correctly. */
static bool short_numeral_to_double(struct numeral n, double *size)
{
	int64_t exponent = n.exponent;
	uint64_t digits;

	if (numeral_digits(&n) > 15 || exponent < -19 || exponent > 19)
		return false;
	n.exponent = 0;
	numeral_whole(&n, &digits);
	*size = exponent < 0 ? (double)digits / (double)powers_of_ten[-exponent]
			     : (double)digits * (double)powers_of_ten[exponent];
	return true;
}

/* The same for a JSON number without an exponent, in one pass. */
static bool plain_number_to_double(const struct value *v, double *number)
{
	const char *at = v->text + (*v->text == '-'), *end = v->text + v->len, *places = end;
	int64_t digits = 0;

	if (end - at > 15)
		return false;
	for (; at < end; at++) {
		if ((unsigned char)(*at - '0') <= 9)
			digits = digits * 10 + (*at - '0');
		else if (*at == '.')
			places = at + 1;
		else
			return false;
	}
	double size = (double)digits / (double)(int64_t)powers_of_ten[end - places];

	*number = *v->text == '-' ? -size : size;
	return true;
}

static bool text_to_double(struct slice text, double *number)
{
	struct buf copy = {0};
	struct numeral n;

	if (!numeral_parse(&n, text)) {
		*number = slice_starts(text, "-") ? -INFINITY : INFINITY;
		if (slice_is(text, "NaN"))
			*number = NAN;
		return isnan(*number) || slice_is(text, "Infinity") || slice_is(text, "-Infinity");
	}
	if (short_numeral_to_double(n, number)) {
		if (text.data[0] == '-')
			*number = -*number;
		return true;
	}
	buf_add_slice(&copy, text);
	*number = strtod(buf_str(&copy), NULL);
	buf_free(&copy);
	return isfinite(*number);
}

bool value_to_double(const struct value *v, double *number)
{
	return (value_is(v, VALUE_NUMBER) && plain_number_to_double(v, number)) ||
	       (is_scalar_text(v) && text_to_double(content(v), number));
}

const char *value_kind(const struct value *v)
{
	static const char *const kinds[] = {"null",	"false",    "true",	"a number",
					    "a string", "an array", "an object"};

	return v ? kinds[v->type] : "missing";
}
