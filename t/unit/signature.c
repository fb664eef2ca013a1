/* A shape that is found by its signature must be the one that the values would give. */
#include <stdlib.h>

#include "base/map.h"
#include "table/notation.h"
#include "table/typer.h"
#include "table/value_type.h"
#include "tap.h"
#include "json/write.h"

#define PICK(array) (array)[seeded_random() % COUNT(array)]
#define ROUNDS 20000

static struct error err;

/* Around the size of a piece, and such that two names together spell a third. */
static const char *const names[] = {"a",
				    "b",
				    "\\u0061",
				    "0123456789abcde",
				    "0123456789abcdef",
				    "0123456789abcdefa",
				    "0123456789abcdef0123456789abcdef",
				    "0123456789abcdef0123456789abcdefa"};

/* On both sides of what is short, and of what each type holds. */
static const char *const scalars[] = {"null",
				      "true",
				      "false",
				      "\"\"",
				      "\"\\n\"",
				      "0",
				      "-999999999999999",
				      "9007199254740991",
				      "9007199254740993",
				      "9223372036854775808",
				      "0.5",
				      "-9999999999999.99",
				      "90071992547409.93",
				      "0.30000000000000004",
				      "0.300000000000000044",
				      "1e2",
				      "1E999",
				      "1.5e999"};

static void add_container(struct buf *text, bool is_object, int depth)
{
	buf_add_char(text, is_object ? '{' : '[');
	for (int count = (int)(seeded_random() % 3); count--;) {
		json_put_comma(text);
		if (is_object)
			buf_printf(text,
				   seeded_random() % 8 ? "\"%s\":" : " \"%s\" : ", PICK(names));
		if (depth && seeded_random() % 3 == 0)
			add_container(text, seeded_random() % 2, depth - 1);
		else
			buf_add_str(text, PICK(scalars));
	}
	buf_add_char(text, is_object ? '}' : ']');
}

/* With nothing after it, so that a sanitizer sees any read beyond. */
static struct slice random_object(void)
{
	struct buf text = {0};

	add_container(&text, true, 2);
	struct slice exact = {memcpy(xcalloc(text.len, 1), text.data, text.len), text.len};

	buf_free(&text);
	return exact;
}

static void compare_with_plain_ways(void)
{
	static struct scanner scanner;
	static struct typer typer, plain;
	bool same_signature = true, same_shape = true;

	for (int round = 0; round < ROUNDS; round++) {
		struct slice text = random_object();
		uint64_t signature;
		const struct value *object =
			json_scan_signed(&scanner, text, value_number_kind, &signature, &err);

		if (!object)
			die("%s", err.message);
		same_signature &= signature == signature_of(object, NULL, value_number_kind);
		/* A signature that has never been seen makes the typer look at the values. */
		same_shape &= typer_signed_shape(&typer, NULL, object, signature, &err) ==
			      typer_signed_shape(&plain, NULL, object, seeded_random(), &err);
		free((char *)text.data);
	}
	ok(same_signature, "the scanner gives the signature that a walk gives");
	ok(same_shape && typer.known_count < ROUNDS / 2 && shapes_memory() < SHAPES_MANY_BYTES,
	   "a known signature gives the shape that the values give");
}

/* Text that is a date or not, and numbers that are an int32 or not, behind lists of any length. */
static void add_dated(struct buf *text, int depth)
{
	static const char *const days[] = {"\"2024-02-29\"", "\"2024-03-01\"", "\"2025-01-01\"",
					   "\"2025-02-29\""};
	static const char *const numbers[] = {"1", "2", "3", "2147483648"};

	buf_add_str(text, "{\"days\":[");
	for (int count = (int)(seeded_random() % 3); count--;) {
		json_put_comma(text);
		buf_add_str(text, PICK(days));
	}
	buf_printf(text, "],\"text\":%s", PICK(days));
	if (depth && seeded_random() % 2) {
		buf_add_str(text, ",\"in\":");
		add_dated(text, depth - 1);
	}
	if (seeded_random() % 2)
		buf_printf(text, ",\"day\":%s", PICK(days));
	buf_printf(text, ",\"%s\":%s}", seeded_random() % 2 ? "n" : "new", PICK(numbers));
}

static bool content_is_checked(void)
{
#define DATED "{\"days\":[\"list\",\"date\"],\"text\":\"string\",\"day\":\"date\",\"n\":\"int32\""
	static struct scanner scanner;
	static struct typer typer, plain;
	struct buf fields = {0}, text = {0};
	struct column table;
	bool same = true;

	if (!notation_read(&table, json_scan(&scanner, SLICE(DATED ",\"in\":" DATED "}}"), &err),
			   &err))
		die("%s", err.message);
	struct shape *declared = shape_of(table, &err);

	for (int round = 0; round < ROUNDS / 4; round++) {
		fields.len = text.len = 0;
		add_dated(&fields, 1);
		struct shape *expected = typer_signed_shape(
			&plain, declared, json_scan(&scanner, buf_slice(&fields), &err),
			seeded_random(), &err);

		buf_add_str(&text, round % 2 ? "{\"_pipe\":{}," : "{");
		buf_add_slice(&text, slice_after(buf_slice(&fields), 1));
		const struct value *object = json_scan(&scanner, buf_slice(&text), &err);

		same &= typer_shape(&typer, declared, object, value_get(object, "_pipe"), &err) ==
			expected;
	}
	buf_free(&fields);
	buf_free(&text);
	return same;
}

static uint64_t signature_for(const char *text)
{
	static struct scanner scanner;
	uint64_t signature;

	if (!json_scan_signed(&scanner, slice_of(text), value_number_kind, &signature, &err))
		die("%s", err.message);
	return signature;
}

static bool every_byte_of_a_name_counts(void)
{
	struct map seen = {0};
	size_t count = 0;

	for (int len = 1; len <= 50; len++) {
		for (int at = 0; at <= len; at++, count++) {
			char *text = xformat("{\"%0*d\":1}", len, 0);

			if (at < len)
				text[2 + at] = '1';
			uint64_t signature = signature_for(text);

			map_entry(&seen,
				  (struct slice){(const char *)&signature, sizeof(signature)});
			free(text);
		}
	}
	bool all_differ = seen.count == count;

	map_free(&seen, NULL);
	return all_differ;
}

int main(void)
{
	compare_with_plain_ways();
	ok(content_is_checked(), "so it does if declared columns take only some values of a type");
	ok(every_byte_of_a_name_counts(), "every byte of a name counts, and so does its length");
	ok(signature_for("{\"a\":[1],\"b\":true,\"c\":0.5}") ==
		   signature_for("{ \"a\":[2,9007199254740991],\"b\":false,\"c\":1e2}"),
	   "values, spaces and the length of a run do not");
	return tap_done();
}
