/* The scanner must agree with jansson, its SIMD path with the portable one, and edits stay JSON. */
#include <assert.h>

#include "base/cpu.h"
#include "record/message.h"
#include "table/value_type.h"
#include "json/document.h"
#include "json/write.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_same_document(struct slice text, const json_t *expected)
{
	json_t *actual =
		json_loadb(text.data, text.len,
			   JSON_DECODE_ANY | JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL);

	assert(json_equal(expected, actual));
	json_decref(actual);
}

static void check_against_jansson(struct slice text, const struct value *root,
				  const struct error *err)
{
	json_error_t problem;
	json_t *expected =
		json_loadb(text.data, text.len,
			   JSON_DECODE_ANY | JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, &problem);
	struct buf out = {0}, scratch = {0};
	double number;

	/* Each has limits that the other lacks, and jansson overlooks a NUL after a number or word.
	 */
	if (expected)
		assert(root || strstr(err->message, "limit") || memchr(text.data, 0, text.len));
	else
		assert(!root || json_error_code(&problem) == json_error_numeric_overflow ||
		       json_error_code(&problem) == json_error_null_byte_in_key);
	if (expected && root) {
		if (root->type == VALUE_STRING)
			assert(json_put_string(&out, value_text(root, &scratch)));
		else
			json_put_compact(&out, root);
		check_same_document(buf_slice(&out), expected);
		if (root->type == VALUE_NUMBER && value_to_double(root, &number))
			assert(number == json_real_value(expected));
	}
	json_decref(expected);
	buf_free(&out);
	buf_free(&scratch);
}

/* record_apply_edits ends the program if what it wrote does not parse. */
static void check_edits(struct slice text)
{
	static struct slice names[] = {{"a", 1}, {"0", 1}, {"b", 1}};
	struct record rec = {0};
	struct position position;
	struct buf scratch = {0};
	struct slice bytes;
	struct error err;

	if (record_parse(&rec, text, &err)) {
		record_position(&rec, &position, &scratch);
		if (message_get_bytes(rec.pipe, "key", &bytes, &scratch, &err) == BYTES_PRESENT)
			record_set_bytes(&rec, "value", bytes);
		record_drop_field(&rec, &(struct field){"a.0.b", names, 3});
		record_drop_field(&rec, &(struct field){"b", names + 2, 1});
		record_apply_edits(&rec, &err);
		assert(!value_get(rec.root, "b"));
	} else {
		record_wrap(&rec, text, &err);
		assert(message_get_bytes(rec.pipe, "value", &bytes, &scratch, &err) ==
		       BYTES_PRESENT);
		assert(slice_equal(bytes, text));
	}
	record_reject(&rec, &(struct error){"a \"cause\" \xff"});
	record_apply_edits(&rec, &err);
	assert(record_is_dead(&rec));
	record_free(&rec);
	buf_free(&scratch);
}

static void check_signed(struct slice text, const struct value *root)
{
	struct scanner scanner = {0};
	uint64_t signature;
	struct error err;
	const struct value *twin =
		json_scan_signed(&scanner, text, value_number_kind, &signature, &err);

	assert(!root == !twin);
	assert(!root || memcmp(root, twin, root->span * sizeof(*root)) == 0);
	assert(!value_is(root, VALUE_OBJECT) ||
	       signature == signature_of(root, NULL, value_number_kind));
	scanner_free(&scanner);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct slice text = {(const char *)data, size};
	struct scanner fast = {0}, portable = {0};
	bool had_avx2 = cpu_has_avx2;
	struct error err;

	cpu_has_avx2 = false;
	const struct value *twin = json_scan(&portable, text, &err);

	cpu_has_avx2 = had_avx2;
	const struct value *root = json_scan(&fast, text, &err);

	assert(!root == !twin);
	assert(!root || memcmp(root, twin, root->span * sizeof(*root)) == 0);
	check_signed(text, root);
	check_against_jansson(text, root, &err);
	check_edits(text);
	scanner_free(&fast);
	scanner_free(&portable);
	return 0;
}
