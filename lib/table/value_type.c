#include "table/value_type.h"

#include <float.h>
#include <math.h>

#include "base/number.h"
#include "base/numeral.h"
#include "base/word.h"
#include "json/write.h"

/* Of the characters in a number, only digits have the first bit, and only "e" and "E" the second.
 */
#define DIGIT_BIT 0x10
#define LETTER_BIT 0x40

#define MONEY_DECIMALS 4

/* Eight bytes that together show every byte of a text of one to eight. */
HOT uint64_t load_short(const char *text, size_t len)
{
	if (len >= 4)
		return load32(text) | (uint64_t)load32(text + len - 4) << 32;
	uint64_t three =
		(uint8_t)text[0] | (uint8_t)text[len / 2] << 8 | (uint8_t)text[len - 1] << 16;

	return three | three << 24 | three << 48;
}

static bool prints_as(const struct numeral *numeral, const struct buf *text)
{
	struct numeral printed;

	return numeral_parse(&printed, buf_slice(text)) && numeral_compare(numeral, &printed) == 0;
}

bool value_is_double(const struct value *number)
{
	static struct buf text;
	struct numeral numeral;
	double real;

	if (!numeral_parse(&numeral, value_json(number)) || !value_to_double(number, &real) ||
	    numeral_digits(&numeral) > DBL_DECIMAL_DIG)
		return false;
	/* Printers of doubles disagree on the last of many decimals, so that one is let go. */
	if (isnormal(real) &&
	    (numeral_digits(&numeral) <= DBL_DIG || -numeral.exponent > MONEY_DECIMALS))
		return true;
	text.len = 0;
	double_format(&text, real);
	if (prints_as(&numeral, &text))
		return true;
	text.len = 0;
	buf_printf(&text, "%.*g", (int)numeral_digits(&numeral), real);
	return prints_as(&numeral, &text);
}

static enum column_type long_number_type(const struct value *number, bool is_whole)
{
	struct numeral numeral;
	int64_t integer;

	if (!is_whole)
		return value_is_double(number) ? COLUMN_FLOAT64 : COLUMN_JSON;
	if (!numeral_parse(&numeral, value_json(number)))
		return COLUMN_JSON;
	if (!value_to_int64(number, &integer))
		return numeral_magnitude(&numeral) <= DECIMAL_MAX_DIGITS ? COLUMN_DECIMAL
									 : COLUMN_JSON;
	return integer >= -JSON_SAFE_INTEGER && integer <= JSON_SAFE_INTEGER ? COLUMN_INT53
									     : COLUMN_INT64;
}

HOT enum column_type number_type(const struct value *number)
{
	const char *text = number->text + (*number->text == '-');
	size_t len = number->text + number->len - text;
	uint64_t all = len > 8 ? load_word(text + len - 8) : load_short(text, len), any = all;

	for (size_t i = 0; i + 8 < len; i += 8) {
		all &= load_word(text + i);
		any |= load_word(text + i);
	}
	bool is_whole = (all & EACH_BYTE(DIGIT_BIT)) == EACH_BYTE(DIGIT_BIT);

	if (is_whole && len <= DBL_DIG)
		return COLUMN_INT53;
	if (!is_whole && len <= DBL_DIG + 1 && !(any & EACH_BYTE(LETTER_BIT)))
		return COLUMN_FLOAT64;
	return long_number_type(number, is_whole);
}

enum column_type value_column_type(const struct value *v)
{
	static const uint8_t types[] = {
		[VALUE_NULL] = COLUMN_NULL,  [VALUE_FALSE] = COLUMN_BOOL,
		[VALUE_TRUE] = COLUMN_BOOL,  [VALUE_STRING] = COLUMN_STRING,
		[VALUE_ARRAY] = COLUMN_LIST, [VALUE_OBJECT] = COLUMN_STRUCT,
	};

	return v->type == VALUE_NUMBER ? number_type(v) : types[v->type];
}

_Static_assert(SIGNATURE_SHORT_DIGITS <= DBL_DIG, "a short number fits a double");

unsigned value_number_kind(const struct value *number)
{
	enum column_type type = number_type(number);

	if (type == COLUMN_INT53)
		return SIGN_WHOLE;
	return type == COLUMN_FLOAT64 ? SIGN_FRACTION : SIGN_OTHER_NUMBER + type;
}
