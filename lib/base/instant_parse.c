#include "base/digits.h"
#include "base/hints.h"
#include "base/instant.h"
#include "base/numeral.h"

static bool at_digit(struct slice text)
{
	return text.len && text.data[0] >= '0' && text.data[0] <= '9';
}

/* Inlined, so that the word's length is a constant. */
HOT bool take(struct slice *text, const char *word)
{
	if (!slice_starts(*text, word))
		return false;
	*text = slice_after(*text, strlen(word));
	return true;
}

static inline bool take_number(struct slice *text, int digits, int largest, int *number)
{
	int sum = 0;

	if (text->len < (size_t)digits)
		return false;
	for (int i = 0; i < digits; i++) {
		if (!at_digit(slice_after(*text, i)))
			return false;
		sum = sum * 10 + text->data[i] - '0';
	}
	*text = slice_after(*text, digits);
	*number = sum;
	return sum <= largest;
}

static int days_in_month(struct date date)
{
	static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
	bool leap = date.year % 4 == 0 && (date.year % 100 != 0 || date.year % 400 == 0);

	return date.month == 2 && leap ? 29 : days[date.month - 1];
}

bool date_exists(struct date date)
{
	return date.month >= 1 && date.month <= 12 && date.day >= 1 &&
	       date.day <= days_in_month(date);
}

static bool take_date(struct slice *text, int64_t *days)
{
	struct date date;

	if (!take_number(text, 4, 9999, &date.year))
		return false;
	bool dashes = take(text, "-");

	if (!take_number(text, 2, 12, &date.month) || date.month == 0 ||
	    (dashes && !take(text, "-")) || !take_number(text, 2, days_in_month(date), &date.day) ||
	    date.day == 0)
		return false;
	*days = date_to_days(date);
	return true;
}

/* Digits past the ninth are cut off. */
static inline bool take_fraction(struct slice *text, int32_t *nanos)
{
	struct slice rest = *text;
	uint64_t sum = 0;
	int digits = 0;

	if (!take(&rest, ".") && !take(&rest, ","))
		return true;
	for (; at_digit(rest); rest = slice_after(rest, 1)) {
		if (digits < 9) {
			sum = sum * 10 + (rest.data[0] - '0');
			digits++;
		}
	}
	*nanos = (int32_t)(sum * powers_of_ten[9 - digits]);
	*text = rest;
	return digits > 0;
}

/* Hours, then optional minutes and seconds. A leap second counts as the one before it. */
static bool take_time(struct slice *text, struct instant *time)
{
	int hour, minute = 0, second = 0;

	*time = (struct instant){0};
	if (!take_number(text, 2, 24, &hour))
		return false;
	if (take(text, ":") || at_digit(*text)) {
		if (!take_number(text, 2, 59, &minute))
			return false;
		if ((take(text, ":") || at_digit(*text)) &&
		    !(take_number(text, 2, 60, &second) && take_fraction(text, &time->nanos)))
			return false;
	}
	time->seconds = hour * 3600 + minute * 60 + (second == 60 ? 59 : second);
	return hour < 24 || (time->seconds == SECONDS_PER_DAY && !time->nanos);
}

static bool take_zone(struct slice *text, int64_t *offset)
{
	struct instant time;

	take(text, " ");
	if (take(text, "Z") || take(text, "z") || take(text, "UTC") || take(text, "GMT"))
		return true;
	bool west = take(text, "-");

	if (!(west || take(text, "+")) || !take_time(text, &time) || time.nanos)
		return false;
	*offset = west ? -time.seconds : time.seconds;
	return true;
}

/*
 * Whether eight bytes have digits where `pattern` has zeros, and else equal it. Then each byte of
 * `pairs` is the number that the two digits from there on make.
 */
static inline bool read_pairs(const char *text, const char *pattern, uint8_t pairs[8])
{
	uint64_t word = load_word(text) ^ load_word(pattern), is_separator = 0;

#pragma GCC unroll 8
	for (int i = 7; i >= 0; i--)
		is_separator = is_separator << 8 | (pattern[i] == '0' ? 0 : 0xff);
	store_word(pairs, word * 10 + (word >> 8));
	return !(word_non_digits(word ^ EACH_BYTE('0')) | (word & is_separator));
}

/* RFC 3339 in UTC or without a zone, as nearly every program writes it. */
static bool parse_usual(struct slice text, struct instant *t)
{
	uint8_t day[8], time[8], year[8];

	if (text.len < strlen("2024-01-31T23:59:59") || !read_pairs(text.data, "0000-00-", year) ||
	    !read_pairs(text.data + 8, "00T00:00", day) ||
	    !read_pairs(text.data + 11, "00:00:00", time))
		return false;
	struct date date = {year[0] * 100 + year[2], year[5], day[0]};

	if (date.year == 0 || date.month == 0 || date.month > 12 || date.day == 0 ||
	    (date.day > 28 && date.day > days_in_month(date)) || time[0] > 23 || time[3] > 59 ||
	    time[6] > 59)
		return false;
	*t = (struct instant){date_to_days(date) * SECONDS_PER_DAY +
				      (time[0] * 3600 + time[3] * 60 + time[6]),
			      0};
	text = slice_after(text, 19);
	return take_fraction(&text, &t->nanos) && (!text.len || slice_is(text, "Z"));
}

bool instant_parse(struct slice text, struct instant *t, bool *zoned)
{
	int64_t days, offset = 0;

	if (parse_usual(text, t)) {
		if (zoned)
			*zoned = text.data[text.len - 1] == 'Z';
		return true;
	}
	*t = (struct instant){0};
	if (!take_date(&text, &days))
		return false;
	if (text.len &&
	    !((take(&text, "T") || take(&text, " ") || take(&text, "t")) && take_time(&text, t)))
		return false;
	if (zoned)
		*zoned = text.len > 0;
	if (text.len && !take_zone(&text, &offset))
		return false;
	t->seconds += days * SECONDS_PER_DAY - offset;
	/* Java and RFC 9557 add the zone's name in brackets; the offset has said it all. */
	bool named = slice_starts(text, "[") && slice_ends(text, "]");

	return (!text.len || named) && instant_in_range(*t);
}

bool time_of_day_parse(struct slice text, int64_t *nanos)
{
	struct instant time;

	if (text.len < 5 || text.data[2] != ':' || !take_time(&text, &time))
		return false;
	*nanos = time.seconds * NANOS_PER_SECOND + time.nanos;
	return !text.len && time.seconds < SECONDS_PER_DAY;
}

static bool parse_fractional_epoch(struct slice text, enum time_unit unit, struct instant *t)
{
	struct numeral n;
	uint64_t size;

	if (!numeral_parse(&n, text) || !numeral_whole(&n, &size))
		return false;
	n.exponent -=
		3 * (int64_t)((unit == TIME_AUTO ? time_unit_of_count(size) : unit) - TIME_SECONDS);
	if (!numeral_whole(&n, &size) || size > INT64_MAX)
		return false;
	*t = (struct instant){(int64_t)size, 0};
	for (int i = 0; i < 9; i++)
		t->nanos = t->nanos * 10 + (int32_t)numeral_digit(&n, numeral_magnitude(&n) + i);
	if (n.negative)
		*t = (struct instant){-t->seconds - (t->nanos > 0),
				      t->nanos ? NANOS_PER_SECOND - t->nanos : 0};
	return true;
}

bool instant_parse_epoch(struct slice text, enum time_unit unit, struct instant *t)
{
	int64_t count;

	if (slice_to_int64(text, &count))
		*t = instant_from_count(count, unit);
	else if (!parse_fractional_epoch(text, unit, t))
		return false;
	return instant_in_range(*t);
}
