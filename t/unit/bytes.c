/* Base64 against OpenSSL, UTF-8 and the scanner against jansson, with SIMD and without. */
#include <jansson.h>
#include <openssl/evp.h>

#include "base/alloc.h"
#include "base/base64.h"
#include "base/cpu.h"
#include "base/utf8.h"
#include "tap.h"
#include "json/value.h"
#include "json/write.h"

static struct buf out;
static struct scanner scanner;

static bool base64_matches_openssl(void)
{
	unsigned char bytes[200], expected[300];

	for (size_t round = 0; round < 2000; round++) {
		struct slice plain = {(char *)bytes, round % sizeof(bytes)};

		for (size_t i = 0; i < plain.len; i++)
			bytes[i] = seeded_random();
		struct slice text = {(char *)expected,
				     EVP_EncodeBlock(expected, bytes, (int)plain.len)};

		out.len = 0;
		base64_encode(&out, plain);
		if (!slice_equal(buf_slice(&out), text))
			return false;
		out.len = 0;
		if (!base64_decode(&out, text) || !slice_equal(buf_slice(&out), plain))
			return false;
	}
	return true;
}

static bool base64_refuses_strangers(void)
{
	char text[72];

	for (int byte = 0; byte < 256; byte++) {
		bool letter = (byte | 32) >= 'a' && (byte | 32) <= 'z';
		bool valid = letter || (byte && strchr("0123456789+/-_", byte));

		for (size_t at = 0; at < sizeof(text) - 2; at++) {
			memset(text, 'Q', sizeof(text));
			text[at] = (char)byte;
			out.len = 0;
			if (base64_decode(&out, (struct slice){text, sizeof(text)}) != valid)
				return false;
		}
	}
	return !base64_decode(&out, SLICE("QUJDR"));
}

static bool utf8_matches_jansson(void)
{
	static const unsigned char edges[] = {0x41, 0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0,
					      0xbf, 0xc0, 0xc1, 0xc2, 0xdf, 0xe0, 0xe1,
					      0xed, 0xef, 0xf0, 0xf1, 0xf4, 0xf5, 0xff};
	const size_t n = sizeof(edges);
	char text[68];

	for (size_t pick = 0; pick < n * n * n * n; pick++) {
		size_t at = seeded_random() % 65, len = seeded_random() % 2 ? at + 4 : sizeof(text);

		memset(text, 'a', sizeof(text));
		for (size_t i = 0, rest = pick; i < 4; i++, rest /= n)
			text[at + i] = (char)edges[rest % n];
		json_t *expected = json_stringn(text, len);
		bool agree = utf8_valid((struct slice){text, len}) == (expected != NULL);

		out.len = 0;
		agree &= json_put_string(&out, (struct slice){text, len}) == (expected != NULL);
		json_decref(expected);
		if (!agree)
			return false;
	}
	return true;
}

static void add_random_text(struct buf *text)
{
	static const char *const pieces[] = {"a", "bcdefghijk", "\"", "\\", "\n", "\x1f",
					     " ", "\x7f",	"!#", "소", "😀"};

	for (size_t count = seeded_random() % 30; count--;)
		buf_add_str(text, pieces[seeded_random() % COUNT(pieces)]);
}

static bool strings_match_jansson(void)
{
	struct buf text = {0}, scratch = {0};
	struct error err;
	bool agree = true;

	for (int round = 0; agree && round < 5000; round++) {
		text.len = out.len = 0;
		add_random_text(&text);
		json_put_string(&out, buf_slice(&text));
		json_t *read = json_loadb(out.data, out.len, JSON_DECODE_ANY, NULL);
		char *theirs =
			json_dumps(read, JSON_ENCODE_ANY | (round % 2 ? JSON_ENSURE_ASCII : 0));
		const struct value *v = theirs ? json_scan(&scanner, slice_of(theirs), &err) : NULL;

		agree = v && slice_is(buf_slice(&text), json_string_value(read)) &&
			slice_equal(value_text(v, &scratch), buf_slice(&text)) &&
			value_equals(v, buf_slice(&text));
		free(theirs);
		json_decref(read);
	}
	buf_free(&text);
	buf_free(&scratch);
	return agree;
}

static bool damaged_documents_match_jansson(void)
{
	static const char whole[] =
		"{\"name\":\"소나타 \\u00e9\\ud83d\\ude00\\n\",\"n\":[0,-12.50,1e-3,1234567890123],"
		" \"o\":{\"t\":true,\"f\":false,\"z\":null,\"e\":{},\"a\":[]}}";
	static const char damage[] = "{}[]\",:\\ \t\n0129.-+eEtfnud\x01\x80\xff";
	struct error err;

	for (int round = 0; round < 30000; round++) {
		char text[sizeof(whole)];
		size_t len = seeded_random() % 8 ? strlen(whole) : seeded_random() % strlen(whole);
		json_error_t problem;

		memcpy(text, whole, sizeof(whole));
		for (int i = 0; i <= round % 2; i++)
			text[seeded_random() % strlen(whole)] =
				damage[seeded_random() % strlen(damage)];
		json_t *expected =
			json_loadb(text, len, JSON_DECODE_ANY | JSON_ALLOW_NUL, &problem);
		bool valid = expected || json_error_code(&problem) == json_error_null_byte_in_key;

		json_decref(expected);
		if (!valid && json_error_code(&problem) == json_error_numeric_overflow)
			continue;
		if (valid != (json_scan(&scanner, (struct slice){text, len}, &err) != NULL))
			return false;
	}
	return true;
}

int main(void)
{
	for (int pass = 0; pass < 2; pass++, cpu_has_avx2 = false) {
		printf("# %s\n", cpu_has_avx2 ? "AVX2" : "portable");
		ok(base64_matches_openssl(), "base64 is written and read as OpenSSL writes it");
		ok(base64_refuses_strangers(), "base64 refuses any other byte, wherever it stands");
		ok(utf8_matches_jansson(), "UTF-8 is valid exactly when jansson says so");
		ok(strings_match_jansson(), "jansson reads our strings, and we read its");
		ok(damaged_documents_match_jansson(),
		   "damaged JSON is valid exactly when jansson says so");
	}
	return tap_done();
}
