#include "json/scan.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/hints.h"
#include "base/utf8.h"
#include "json/escape.h"
#include "json/signing.h"
#include "json/stops.h"

/* Each container is scanned with its own copy of this, which lives in registers. */
struct cursor {
	size_t at;
	size_t block;	/* where the 64 bytes begin that `ahead` is about */
	uint64_t ahead; /* their stops, less those that have been passed */
	struct value *next;

	/* These never change. */
	const unsigned char *padded;
	const char *text;
	struct scan *scan;
};

struct scan {
	struct cursor cursor; /* hands the place from one container to another */
	struct slice text;
	struct stops stops;
	struct scanner *scanner;
	struct value *last; /* while `next` is not beyond this, a member has room */
	int depth;
	const char *problem;
	number_kind *kind_of;
	uint64_t content; /* the hash of the container that has just ended */
};

/*
 * The steps below are compiled twice. With a `hash`, they add what they scan to a signature; with
 * NULL, none of that code is left.
 */
static bool scan_object(struct scan *scan);
static bool scan_array(struct scan *scan);
static bool scan_signed_object(struct scan *scan);
static bool scan_signed_array(struct scan *scan);

HOT void sign(uint64_t *hash, unsigned kind)
{
	if (hash)
		*hash = sign_scalar(*hash, kind);
}

HOT void move_to(struct cursor *c, const struct cursor *other)
{
	c->at = other->at;
	c->ahead = other->ahead;
	c->block = other->block;
	c->next = other->next;
}

HOT bool refuse(struct cursor *c, const char *problem)
{
	c->scan->problem = problem;
	return false;
}

/* 0 at the end, which no rule accepts. */
HOT unsigned char peek(const struct cursor *c)
{
	return c->padded[c->at];
}

/* Every stop is taken once, in order, so none need be searched for. */
HOT size_t take_stop(struct cursor *c)
{
	while (unlikely(!c->ahead)) {
		c->block += 64;
		c->ahead = load_word(c->scan->stops.bits + c->block / 8);
	}
	size_t place = c->block + word_lowest_bit(c->ahead);

	c->ahead = word_drop_lowest_bit(c->ahead);
	return place;
}

HOT bool is_space(unsigned char byte)
{
	return byte <= ' ' && (byte == ' ' || byte == '\t' || byte == '\n' || byte == '\r');
}

HOT void skip_space(struct cursor *c)
{
	for (; is_space(peek(c)); c->at++)
		if (unlikely(peek(c) != ' '))
			take_stop(c);
}

/* Whether this byte comes next, after any white space. */
HOT bool comes(struct cursor *c, unsigned char byte)
{
	if (likely(peek(c) == byte))
		return true;
	c->scan->scanner->has_spaces = true;
	skip_space(c);
	return peek(c) == byte;
}

static struct value *grow(struct scan *scan, size_t used)
{
	struct scanner *scanner = scan->scanner;

	scanner->capacity = scanner->capacity ? 2 * scanner->capacity : 64;
	scanner->values = xrealloc(scanner->values, scanner->capacity, sizeof(struct value));
	scan->last = scanner->values + scanner->capacity - 2;
	return scanner->values + used;
}

HOT void make_room(struct cursor *c)
{
	if (unlikely(c->next > c->scan->last))
		c->next = grow(c->scan, c->next - c->scan->scanner->values);
}

/* Adds the value that began at `start` and ends at the cursor. */
HOT void add(struct cursor *c, size_t start, enum value_type type, bool escaped)
{
	*c->next++ = (struct value){c->text + start, (uint32_t)(c->at - start), type, escaped, 1};
}

HOT bool scan_escaped_string(struct cursor *c, size_t start)
{
	uint32_t code_point;

	do {
		if (peek(c) != '\\')
			return refuse(c, "a control character in a string");
		size_t len = escape_read(slice_after(c->scan->text, c->at), &code_point);

		if (!len)
			return refuse(c, "an invalid escape or an unpaired surrogate");
		for (size_t end = c->at + len; c->at < end;)
			c->at = take_stop(c);
	} while (peek(c) != '"');
	c->at++;
	add(c, start, VALUE_STRING, true);
	return true;
}

HOT bool scan_string(struct cursor *c)
{
	size_t start = c->at;

	take_stop(c);
	c->at = take_stop(c);
	if (unlikely(peek(c) != '"'))
		return scan_escaped_string(c, start);
	c->at++;
	add(c, start, VALUE_STRING, false);
	return true;
}

/* One or more. Eight at a time, so that a number's length costs no mispredicted branch. */
HOT bool scan_digits(struct cursor *c)
{
	size_t start = c->at;
	uint64_t others;

	while (!(others = word_non_digits(load_word(c->padded + c->at))))
		c->at += 8;
	c->at += word_lowest_bit(others) / 8;
	return likely(c->at != start);
}

HOT bool scan_number(struct cursor *c, uint64_t *hash)
{
	size_t start = c->at;

	if (unlikely(peek(c) == '-'))
		c->at++;
	size_t first = c->at, short_len = SIGNATURE_SHORT_DIGITS;
	unsigned kind = SIGN_WHOLE;

	if (!scan_digits(c))
		return refuse(c, "expected a value");
	if (unlikely(c->padded[first] == '0' && c->at > first + 1))
		return refuse(c, "a number with a leading zero");
	if (peek(c) == '.') {
		kind = SIGN_FRACTION;
		short_len++;
		c->at++;
		if (!scan_digits(c))
			return refuse(c, "expected a digit");
	}
	if (unlikely((peek(c) | 0x20) == 'e')) {
		short_len = 0;
		c->at++;
		if (peek(c) == '+' || peek(c) == '-')
			c->at++;
		if (!scan_digits(c))
			return refuse(c, "expected a digit");
	}
	add(c, start, VALUE_NUMBER, false);
	if (hash && unlikely(c->at - first > short_len))
		kind = c->scan->kind_of(c->next - 1);
	sign(hash, kind);
	return true;
}

HOT bool scan_word(struct cursor *c, const char *word, enum value_type type)
{
	size_t start = c->at;

	if (unlikely(memcmp(c->padded + start, word, strlen(word)) != 0))
		return refuse(c, "expected a value");
	c->at += strlen(word);
	add(c, start, type, false);
	return true;
}

HOT bool scan_inner(struct cursor *c, enum value_type type, uint64_t *hash)
{
	struct scan *scan = c->scan;
	bool valid;

	move_to(&scan->cursor, c);
	if (hash) {
		valid = type == VALUE_OBJECT ? scan_signed_object(scan) : scan_signed_array(scan);
		*hash = sign_container(*hash, scan->content, type);
	} else {
		valid = type == VALUE_OBJECT ? scan_object(scan) : scan_array(scan);
	}
	move_to(c, &scan->cursor);
	return likely(valid);
}

HOT bool scan_value(struct cursor *c, uint64_t *hash)
{
	if (peek(c) == '"' || (unlikely(peek(c) <= ' ') && comes(c, '"'))) {
		sign(hash, SIGN_STRING);
		return scan_string(c);
	}
	unsigned char first = peek(c);

	if (first <= '9')
		return scan_number(c, hash);
	if (first == '{' || first == '[')
		return scan_inner(c, first == '{' ? VALUE_OBJECT : VALUE_ARRAY, hash);
	sign(hash, first == 'n' ? SIGN_NULL : SIGN_BOOL);
	if (first == 't')
		return scan_word(c, "true", VALUE_TRUE);
	if (first == 'f')
		return scan_word(c, "false", VALUE_FALSE);
	return scan_word(c, "null", VALUE_NULL);
}

HOT bool scan_member(struct cursor *c, uint64_t *hash)
{
	if (!comes(c, '"'))
		return refuse(c, "expected a name in double quotes");
	size_t start = c->at;

	if (!scan_string(c))
		return false;
	if (hash)
		*hash = sign_name(*hash, c->padded + start + 1, c->at - start - 2);
	if (!comes(c, ':'))
		return refuse(c, "expected ':'");
	c->at++;
	return scan_value(c, hash);
}

HOT bool scan_item(struct cursor *c, uint64_t *hash, uint64_t *last)
{
	uint64_t own = SIGN_START;

	if (!scan_value(c, hash ? &own : NULL))
		return false;
	if (hash)
		*hash = sign_item(*hash, own, last);
	return true;
}

/* What stands between the brackets, up to the closing one. */
HOT bool scan_content(struct cursor *c, enum value_type type, uint64_t *hash)
{
	unsigned char closer = type == VALUE_OBJECT ? '}' : ']';
	uint64_t last = 0;

	if (unlikely(peek(c) == closer || (peek(c) <= ' ' && comes(c, closer))))
		return true;
	for (;; c->at++) {
		make_room(c);
		if (type == VALUE_OBJECT ? !scan_member(c, hash) : !scan_item(c, hash, &last))
			return false;
		if (likely(peek(c) == ','))
			continue;
		if (comes(c, closer))
			return true;
		if (peek(c) != ',')
			return refuse(c, type == VALUE_OBJECT ? "expected ',' or '}'"
							      : "expected ',' or ']'");
	}
}

HOT bool scan_container(struct scan *scan, enum value_type type, uint64_t *hash)
{
	struct cursor c = scan->cursor;
	size_t start = c.at, index = c.next - scan->scanner->values;

	c.scan = scan;
	if (unlikely(scan->depth++ == JSON_MAX_DEPTH))
		return refuse(&c, "nested deeper than the limit of 100 levels");
	c.at++;
	c.next++;
	if (!scan_content(&c, type, hash)) {
		move_to(&scan->cursor, &c);
		return false;
	}
	struct value *container = scan->scanner->values + index;

	c.at++;
	*container = (struct value){c.text + start, (uint32_t)(c.at - start), type, false,
				    (uint32_t)(c.next - container)};
	scan->depth--;
	if (hash)
		scan->content = *hash;
	move_to(&scan->cursor, &c);
	return true;
}

static bool scan_object(struct scan *scan)
{
	return scan_container(scan, VALUE_OBJECT, NULL);
}

static bool scan_array(struct scan *scan)
{
	return scan_container(scan, VALUE_ARRAY, NULL);
}

static bool scan_signed_object(struct scan *scan)
{
	return scan_container(scan, VALUE_OBJECT, &(uint64_t){SIGN_START});
}

static bool scan_signed_array(struct scan *scan)
{
	return scan_container(scan, VALUE_ARRAY, &(uint64_t){SIGN_START});
}

HOT bool scan_document(struct cursor *c, uint64_t *hash)
{
	if (!scan_value(c, hash))
		return false;
	skip_space(c);
	return c->at == c->scan->text.len || refuse(c, "text after the end of the value");
}

static size_t valid_utf8_length(struct slice text)
{
	size_t at = 0, len;

	while ((len = utf8_char_length(slice_after(text, at))))
		at += len;
	return at;
}

HOT const struct value *scan_text(struct scanner *scanner, struct slice text, number_kind *kind_of,
				  uint64_t *hash, struct error *err)
{
	if (text.len > JSON_MAX_BYTES) {
		error_set(err, "longer than the limit of %zu MiB", JSON_MAX_BYTES >> 20);
		return NULL;
	}
	struct stops stops = stops_reserve(&scanner->stops, text.len);
	struct scan scan;

	if (!stops_mark(stops, text)) {
		error_set(err, "invalid UTF-8 at byte %zu", valid_utf8_length(text) + 1);
		return NULL;
	}
	struct cursor c = {.ahead = load_word(stops.bits),
			   .next = scanner->values,
			   .padded = stops.padded,
			   .text = text.data,
			   .scan = &scan};

	/* Member by member, since clearing it first would show in a profile. */
	scan.cursor = c;
	scan.text = text;
	scan.stops = stops;
	scan.scanner = scanner;
	scan.depth = 0;
	if (hash) {
		scan.kind_of = kind_of;
		scan.content = 0;
	}
	scanner->has_spaces = false;
	if (scanner->capacity)
		scan.last = scanner->values + scanner->capacity - 2;
	else
		c.next = grow(&scan, 0);
	if (scan_document(&c, hash))
		return scanner->values;
	if (c.at >= text.len)
		error_set(err, "invalid JSON: it ends too soon");
	else
		error_set(err, "invalid JSON at byte %zu: %s", c.at + 1, scan.problem);
	return NULL;
}

const struct value *json_scan(struct scanner *scanner, struct slice text, struct error *err)
{
	return scan_text(scanner, text, NULL, NULL, err);
}

const struct value *json_scan_signed(struct scanner *scanner, struct slice text,
				     number_kind *kind_of, uint64_t *signature, struct error *err)
{
	uint64_t hash = SIGN_START;
	const struct value *value = scan_text(scanner, text, kind_of, &hash, err);

	*signature = hash;
	return value;
}

void scanner_free(struct scanner *scanner)
{
	free(scanner->values);
	buf_free(&scanner->stops);
	*scanner = (struct scanner){0};
}
