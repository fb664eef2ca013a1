/* Numbers, times and units against libc, OpenSSL and values worked out on paper. */
#include <math.h>
#include <openssl/bn.h>
#include <stdlib.h>
#include <time.h>

#include "base/instant.h"
#include "base/number.h"
#include "base/numeral.h"
#include "base/units.h"
#include "tap.h"

static struct buf out;

/* Also empties the buffer. */
static bool wrote(const char *expected)
{
	bool same = strcmp(buf_str(&out), expected) == 0;

	if (!same)
		printf("# wrote %s, not %s\n", out.data, expected);
	out.len = 0;
	return same;
}

static bool reads_back(const char *text, double value, bool single)
{
	return (single ? strtof(text, NULL) : strtod(text, NULL)) == value;
}

/* It reads back, and is the numeral that printf gives, or a shorter one. */
static bool is_shortest(double value, bool single)
{
	struct numeral ours, theirs;
	char text[40];
	int decimals = 0;

	if (!isfinite(value))
		return true;
	out.len = 0;
	if (single)
		float_format(&out, (float)value);
	else
		double_format(&out, value);
	do
		snprintf(text, sizeof(text), "%.*e", decimals++, value);
	while (!reads_back(text, value, single));
	if (reads_back(buf_str(&out), value, single) && numeral_parse(&ours, buf_slice(&out)) &&
	    numeral_parse(&theirs, slice_of(text)) &&
	    (numeral_digits(&ours) < numeral_digits(&theirs) ||
	     numeral_compare(&ours, &theirs) == 0))
		return true;
	printf("# wrote %s for %s\n", out.data, text);
	return false;
}

static bool floats_are_shortest(void)
{
	for (int i = 0; i < 15000; i++) {
		double any =
			ldexp((double)(seeded_random() >> 11), (int)(seeded_random() % 130) - 110);
		double price = (double)(seeded_random() >> (14 + i % 50)) / pow(10, i % 9),
		       power = ldexp(1, i % 2098 - 1074);

		if (!is_shortest(-any, false) || !is_shortest((float)any, true) ||
		    !is_shortest(price, false) || !is_shortest((float)price, true) ||
		    (i < 2098 && !(is_shortest(power, false) && is_shortest((float)power, true))))
			return false;
	}
	out.len = 0;
	return true;
}

static bool double_is(double value, const char *expected)
{
	double_format(&out, value);
	return wrote(expected);
}

static bool integers_match_printf(void)
{
	char expected[24];
	bool same = true;

	for (int i = 0; same && i < 20000; i++) {
		int64_t value = i ? (int64_t)seeded_random() >> i % 64 : INT64_MIN, again;

		snprintf(expected, sizeof(expected), "%lld", (long long)value);
		buf_add_int(&out, value);
		same = wrote(expected) && slice_to_int64(slice_of(expected), &again) &&
		       again == value;
	}
	return same && !slice_to_int64(SLICE("9223372036854775808"), &(int64_t){0}) &&
	       !slice_to_uint64(SLICE("18446744073709551616"), &(uint64_t){0});
}

static bool decimals_match_openssl(void)
{
	unsigned char bytes[40];
	bool same = true;

	for (size_t round = 0; same && round < 2000; round++) {
		struct slice unscaled = {(char *)bytes, 1 + round % sizeof(bytes)};

		for (size_t i = 0; i < unscaled.len; i++)
			bytes[i] = i ? seeded_random() : 1 + seeded_random() % 254;
		BIGNUM *value = BN_bin2bn(bytes, (int)unscaled.len, NULL), *wrap = BN_new();

		if (bytes[0] & 0x80)
			BN_set_bit(wrap, 8 * (int)unscaled.len);
		BN_sub(value, value, wrap);
		char *expected = BN_bn2dec(value);

		same = decimal_format(&out, unscaled, 0) && wrote(expected) &&
		       decimal_parse(&out, slice_of(expected), 0, NULL) &&
		       slice_equal(buf_slice(&out), unscaled);
		out.len = 0;
		OPENSSL_free(expected);
		BN_free(value);
		BN_free(wrap);
	}
	return same;
}

static bool decimal_is(struct slice unscaled, int scale, const char *expected)
{
	return decimal_format(&out, unscaled, scale) && wrote(expected);
}

static bool calendar_matches_libc(void)
{
	char expected[64];
	struct instant again;
	struct tm parts;

	for (int i = 0; i < 50000; i++) {
		time_t seconds =
			INSTANT_MIN_SECONDS +
			(time_t)(seeded_random() % (INSTANT_MAX_SECONDS - INSTANT_MIN_SECONDS));

		strftime(expected, sizeof(expected), "%04Y-%m-%dT%H:%M:%SZ",
			 gmtime_r(&seconds, &parts));
		instant_format(&out, (struct instant){seconds, 0});
		if (!wrote(expected) || !instant_parse(slice_of(expected), &again, NULL) ||
		    again.seconds != seconds)
			return false;
	}
	return true;
}

static bool epoch_is(const char *text, enum time_unit unit, const char *expected)
{
	struct instant t;

	if (instant_parse_epoch(slice_of(text), unit, &t))
		instant_format(&out, t);
	return wrote(expected);
}

static int64_t parsed(bool (*parse)(const char *, int64_t *, struct error *), const char *text)
{
	struct error err;
	int64_t amount;

	return parse(text, &amount, &err) ? amount : -1;
}

int main(void)
{
	ok(floats_are_shortest(), "floats get the fewest digits that read back");
	ok(double_is(0, "0") && double_is(-0.0, "-0.0") && double_is(100, "100") &&
		   double_is(37.5, "37.5") && double_is(-0.25, "-0.25") &&
		   double_is(-99999999.999999, "-99999999.999999") && double_is(1e-6, "0.000001") &&
		   double_is(1.5e-7, "1.5e-7") && double_is(1e20, "100000000000000000000") &&
		   double_is(1e21, "1e+21"),
	   "an exponent is used only for the very small and large");
	ok(integers_match_printf(), "integers are written as printf does, and overflow is refused");
	ok(decimals_match_openssl(), "wide integers are converted as OpenSSL does");
	ok(decimal_is(SLICE("\xff\x6a"), 2, "-1.50") && decimal_is(SLICE("\x05"), 3, "0.005") &&
		   decimal_is(SLICE("\x00"), 2, "0.00") && decimal_is(SLICE("\x0c"), -2, "1200"),
	   "the scale places the point");
	ok(!decimal_parse(&out, SLICE("1.505"), 2, NULL), "a decimal never loses digits");
	ok(calendar_matches_libc(), "the calendar is libc's");
	ok(epoch_is("-1", TIME_MILLIS, "1969-12-31T23:59:59.999Z") &&
		   epoch_is("-0.25", TIME_SECONDS, "1969-12-31T23:59:59.750Z") &&
		   epoch_is("1.7000000000005e12", TIME_AUTO, "2023-11-14T22:13:20.000500Z") &&
		   epoch_is("1e30", TIME_AUTO, ""),
	   "epoch numbers keep their fractions, also before 1970");
	ok(parsed(size_parse, "1.5K") == 1536 && parsed(size_parse, "2MiB") == 2097152 &&
		   parsed(size_parse, "-1") == -1 && parsed(size_parse, "0x10") == -1 &&
		   parsed(size_parse, "1X") == -1,
	   "sizes take K, M and G");
	ok(parsed(duration_parse, "1h30m") == 5400000 && parsed(duration_parse, "250ms") == 250 &&
		   parsed(duration_parse, "0") == 0 && parsed(duration_parse, "60") == -1,
	   "durations need a unit");
	return tap_done();
}
