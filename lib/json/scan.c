#include "json/scan.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/hints.h"
#include "base/utf8.h"
#include "json/escape.h"
#include "json/stops.h"

/* What stays the same during a scan, and what is seldom needed. */
struct scan {
	struct slice text;
	struct stops stops;
	struct scanner *scanner;
	struct value *last; /* while the cursor is not beyond this, a member has room */
	int depth;
	const char *problem;
};

/* Two words, so that it is passed and returned in registers. `next` is NULL after a refusal. */
struct cursor {
	size_t at;
	struct value *next;
};

/* Copies of what each step reads, which stay in registers while values are stored. */
struct view {
	struct scan *scan;
	const char *text;
	struct stops stops;
};

static struct cursor scan_object(struct scan *scan, struct cursor c);
static struct cursor scan_array(struct scan *scan, struct cursor c);

HOT struct view view_of(struct scan *scan)
{
	return (struct view){scan, scan->text.data, scan->stops};
}

HOT bool refuse(struct view v, const char *problem)
{
	v.scan->problem = problem;
	return false;
}

/* 0 at the end, which no rule accepts. */
HOT unsigned char peek(struct view v, const struct cursor *c)
{
	return v.stops.padded[c->at];
}

HOT bool is_space(unsigned char byte)
{
	return byte == ' ' || byte == '\t' || byte == '\n' || byte == '\r';
}

HOT void skip_space(struct view v, struct cursor *c)
{
	/* Python and others write one blank after each comma and colon. */
	if (peek(v, c) == ' ')
		c->at++;
	while (unlikely(peek(v, c) <= ' ') && is_space(peek(v, c)))
		c->at++;
}

/* Whether this byte comes next, after any white space. */
HOT bool comes(struct view v, struct cursor *c, unsigned char byte)
{
	if (likely(peek(v, c) == byte))
		return true;
	skip_space(v, c);
	return peek(v, c) == byte;
}

static struct value *grow(struct scan *scan, size_t used)
{
	struct scanner *scanner = scan->scanner;

	scanner->capacity = scanner->capacity ? 2 * scanner->capacity : 64;
	scanner->values = xrealloc(scanner->values, scanner->capacity, sizeof(struct value));
	scan->last = scanner->values + scanner->capacity - 2;
	return scanner->values + used;
}

HOT void make_room(struct view v, struct cursor *c)
{
	if (unlikely(c->next > v.scan->last))
		c->next = grow(v.scan, c->next - v.scan->scanner->values);
}

/* Adds the value that began at `start` and ends at the cursor. */
HOT void add(struct view v, struct cursor *c, size_t start, enum value_type type, bool escaped)
{
	*c->next++ = (struct value){v.text + start, (uint32_t)(c->at - start), type, escaped, 1};
}

/* From a stop that is no quote to the string's closing quote, unless there is a problem. */
static __attribute__((noinline)) size_t pass_escapes(struct scan *scan, size_t at)
{
	uint32_t code_point;

	while (scan->stops.padded[at] == '\\') {
		size_t len = escape_read(slice_after(scan->text, at), &code_point);

		if (!len)
			break;
		at = stops_next(scan->stops, at + len);
	}
	return at;
}

HOT bool scan_string(struct view v, struct cursor *c)
{
	size_t start = c->at;

	c->at = stops_next(v.stops, start + 1);
	if (likely(peek(v, c) == '"')) {
		c->at++;
		add(v, c, start, VALUE_STRING, false);
		return true;
	}
	c->at = pass_escapes(v.scan, c->at);
	if (unlikely(peek(v, c) != '"'))
		return refuse(v, peek(v, c) == '\\' ? "an invalid escape or an unpaired surrogate"
						    : "a control character in a string");
	c->at++;
	add(v, c, start, VALUE_STRING, true);
	return true;
}

/* One or more. Eight at a time, so that a number's length costs no mispredicted branch. */
HOT bool scan_digits(struct view v, struct cursor *c)
{
	size_t start = c->at;
	uint64_t others;

	while (!(others = word_non_digits(load_word(v.stops.padded + c->at))))
		c->at += 8;
	c->at += word_lowest_bit(others) / 8;
	return likely(c->at != start);
}

HOT bool scan_number(struct view v, struct cursor *c)
{
	size_t start = c->at;

	if (unlikely(peek(v, c) == '-'))
		c->at++;
	size_t first = c->at;

	if (!scan_digits(v, c))
		return refuse(v, "expected a value");
	if (unlikely(v.stops.padded[first] == '0' && c->at > first + 1))
		return refuse(v, "a number with a leading zero");
	if (peek(v, c) == '.') {
		c->at++;
		if (!scan_digits(v, c))
			return refuse(v, "expected a digit");
	}
	if (unlikely((peek(v, c) | 0x20) == 'e')) {
		c->at++;
		c->at += peek(v, c) == '+' || peek(v, c) == '-';
		if (!scan_digits(v, c))
			return refuse(v, "expected a digit");
	}
	add(v, c, start, VALUE_NUMBER, false);
	return true;
}

HOT bool scan_word(struct view v, struct cursor *c, const char *word, enum value_type type)
{
	size_t start = c->at;

	if (unlikely(memcmp(v.stops.padded + start, word, strlen(word)) != 0))
		return refuse(v, "expected a value");
	c->at += strlen(word);
	add(v, c, start, type, false);
	return true;
}

HOT bool scan_value(struct view v, struct cursor *c)
{
	if (unlikely(peek(v, c) <= ' '))
		skip_space(v, c);
	unsigned char first = peek(v, c);

	if (first == '"')
		return scan_string(v, c);
	if (first <= '9')
		return scan_number(v, c);
	if (first == '{' || first == '[') {
		*c = first == '{' ? scan_object(v.scan, *c) : scan_array(v.scan, *c);
		return likely(c->next);
	}
	if (first == 't')
		return scan_word(v, c, "true", VALUE_TRUE);
	if (first == 'f')
		return scan_word(v, c, "false", VALUE_FALSE);
	return scan_word(v, c, "null", VALUE_NULL);
}

/*
 * Most names have no escape, and most texts are short. Then one word of stops tells where both
 * end, and the search for the second need not wait for the first.
 */
HOT bool scan_member(struct view v, struct cursor *c)
{
	if (!comes(v, c, '"'))
		return refuse(v, "expected a name in double quotes");
	size_t name = c->at;
	uint64_t ahead = word_drop_lowest_bit(stops_ahead(v.stops, name));

	if (unlikely(!ahead || memcmp(v.stops.padded + name + word_lowest_bit(ahead), "\":", 2) != 0)) {
		if (!scan_string(v, c))
			return false;
		if (!comes(v, c, ':'))
			return refuse(v, "expected ':'");
		c->at++;
		return scan_value(v, c);
	}
	c->at = name + word_lowest_bit(ahead) + 1;
	add(v, c, name, VALUE_STRING, false);
	size_t value = ++c->at;

	if (peek(v, c) != '"')
		return scan_value(v, c);
	ahead = word_drop_lowest_bit(word_drop_lowest_bit(ahead));
	if (unlikely(!ahead || v.stops.padded[name + word_lowest_bit(ahead)] != '"'))
		return scan_string(v, c);
	c->at = name + word_lowest_bit(ahead) + 1;
	add(v, c, value, VALUE_STRING, false);
	return true;
}

/* What stands between the brackets, up to the closing one. */
HOT bool scan_content(struct view v, struct cursor *c, enum value_type type)
{
	unsigned char closer = type == VALUE_OBJECT ? '}' : ']';

	if (unlikely(peek(v, c) == closer || (peek(v, c) <= ' ' && comes(v, c, closer))))
		return true;
	for (;; c->at++) {
		make_room(v, c);
		if (!(type == VALUE_OBJECT ? scan_member(v, c) : scan_value(v, c)))
			return false;
		if (likely(peek(v, c) == ','))
			continue;
		if (comes(v, c, closer))
			return true;
		if (peek(v, c) != ',')
			return refuse(v, type == VALUE_OBJECT ? "expected ',' or '}'"
							      : "expected ',' or ']'");
	}
}

HOT struct cursor scan_container(struct scan *scan, struct cursor c, enum value_type type)
{
	struct view v = view_of(scan);
	size_t start = c.at, index = c.next - scan->scanner->values;

	if (unlikely(scan->depth++ == JSON_MAX_DEPTH)) {
		refuse(v, "nested deeper than the limit of 100 levels");
		return (struct cursor){c.at, NULL};
	}
	c.at++;
	c.next++;
	if (!scan_content(v, &c, type))
		return (struct cursor){c.at, NULL};
	struct value *container = scan->scanner->values + index;

	c.at++;
	*container = (struct value){v.text + start, (uint32_t)(c.at - start), type, false,
				    (uint32_t)(c.next - container)};
	scan->depth--;
	return c;
}

static struct cursor scan_object(struct scan *scan, struct cursor c)
{
	return scan_container(scan, c, VALUE_OBJECT);
}

static struct cursor scan_array(struct scan *scan, struct cursor c)
{
	return scan_container(scan, c, VALUE_ARRAY);
}

HOT bool scan_document(struct view v, struct cursor *c)
{
	if (!scan_value(v, c))
		return false;
	skip_space(v, c);
	return c->at == v.scan->text.len || refuse(v, "text after the end of the value");
}

static size_t valid_utf8_length(struct slice text)
{
	size_t at = 0, len;

	while ((len = utf8_char_length(slice_after(text, at))))
		at += len;
	return at;
}

const struct value *json_scan(struct scanner *scanner, struct slice text, struct error *err)
{
	if (text.len > JSON_MAX_BYTES) {
		error_set(err, "longer than the limit of %zu MiB", JSON_MAX_BYTES >> 20);
		return NULL;
	}
	struct scan scan = {text, stops_reserve(&scanner->stops, text.len), scanner, NULL, 0, NULL};

	if (!stops_mark(scan.stops, text)) {
		error_set(err, "invalid UTF-8 at byte %zu", valid_utf8_length(text) + 1);
		return NULL;
	}
	if (!scanner->capacity)
		grow(&scan, 0);
	scan.last = scanner->values + scanner->capacity - 2;
	struct cursor c = {0, scanner->values};

	if (scan_document(view_of(&scan), &c))
		return scanner->values;
	if (c.at >= text.len)
		error_set(err, "invalid JSON: it ends too soon");
	else
		error_set(err, "invalid JSON at byte %zu: %s", c.at + 1, scan.problem);
	return NULL;
}

void scanner_free(struct scanner *scanner)
{
	free(scanner->values);
	buf_free(&scanner->stops);
	*scanner = (struct scanner){0};
}
