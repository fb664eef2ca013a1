#include "record/fit.h"

#include <stdlib.h>

#include "base/numeral.h"
#include "base/omissions.h"
#include "table/connect.h"
#include "table/json_text.h"
#include "table/nearest.h"
#include "table/value_type.h"
#include "json/write.h"

/* Of a BIGNUMERIC, on either side of the point. */
#define PLACES 38

struct fitting {
	enum fit_intervals intervals;
	bool is_change, has_json_as_text;
	struct buf *out;
};

struct replacement {
	const struct value *old;
	size_t start, len; /* of the new text */
};

static struct buf scratch;

static bool is_wide(const struct value *v)
{
	int64_t whole;
	uint64_t size;

	return v->type == VALUE_NUMBER && !slice_to_int64(value_json(v), &whole) &&
	       !slice_to_uint64(value_json(v), &size) && !value_is_double(v);
}

/* BigQuery's JSON has 64-bit integers and doubles. As a string, a longer number keeps its digits.
 */
static bool quote_wide_numbers(struct buf *out, const struct value *document)
{
	const char *done = document->text;
	bool found = false;

	for (const struct value *v = document; v < document + document->span; v++) {
		if (!is_wide(v))
			continue;
		buf_add(out, done, v->text - done);
		json_put_text(out, value_json(v));
		done = v->text + v->len;
		found = true;
		omission_count_clamp(CLAMP_JSON_NUMBER);
	}
	if (found)
		buf_add(out, done, document->text + document->len - done);
	return found;
}

static bool fit_json(const struct fitting *f, const struct value *v)
{
	static struct scanner scanner;
	struct error ignored;

	if (!f->has_json_as_text || v->type != VALUE_STRING)
		return quote_wide_numbers(f->out, v);
	scratch.len = 0;
	json_text_put_document(&scratch, v);
	v = json_scan(&scanner, buf_slice(&scratch), &ignored);
	if (v && !quote_wide_numbers(f->out, v))
		buf_add_slice(f->out, value_json(v));
	return v;
}

/* Rounds half away from zero, as BigQuery does, and stops at the largest number of 76 digits. */
static bool fit_big_decimal(struct buf *out, struct slice text)
{
	struct numeral n;
	char digits[2 * PLACES];

	if (!numeral_parse(&n, text) || (n.exponent >= -PLACES && numeral_magnitude(&n) <= PLACES))
		return false;
	int64_t first = numeral_magnitude(&n) - PLACES;
	unsigned carry = numeral_digit(&n, numeral_magnitude(&n) + PLACES) >= 5;

	for (int i = 2 * PLACES; i--; carry /= 10) {
		carry += numeral_digit(&n, first + i);
		digits[i] = (char)('0' + carry % 10);
	}
	if (carry || first > 0)
		memset(digits, '9', sizeof(digits));
	int zeros = 0;

	while (zeros < PLACES - 1 && digits[zeros] == '0')
		zeros++;
	buf_printf(out, "\"%s%.*s.%.*s\"", n.negative ? "-" : "", PLACES - zeros, digits + zeros,
		   PLACES, digits + PLACES);
	omission_count_clamp(CLAMP_DIGITS);
	return true;
}

static bool fit_interval(const struct fitting *f, struct slice text)
{
	enum interval_style style =
		f->intervals == FIT_INTERVALS_ISO ? INTERVAL_ISO : INTERVAL_LITERAL;
	struct interval interval;

	if (f->intervals == FIT_INTERVALS_NOT || !interval_parse(text, &interval))
		return false;
	if (f->is_change) {
		nearest_put_interval(f->out, interval, style);
		return true;
	}
	buf_add_char(f->out, '"');
	interval_format(f->out, interval, style);
	buf_add_char(f->out, '"');
	return true;
}

/* Most are plainly in range, and this spares them a second parse. */
static bool is_ordinary_time(enum column_type type, struct slice text)
{
	if (type == COLUMN_TIME)
		return text.len >= strlen("00:00:00") && text.data[2] == ':' &&
		       memcmp(text.data, "24", 2) < 0 && !slice_ends(text, "Z") &&
		       !memchr(text.data, '+', text.len) && !memchr(text.data, '-', text.len);
	return text.len >= strlen("2000-01-01") && text.data[4] == '-' && *text.data > '0' &&
	       memcmp(text.data + 5, "00", 2) != 0 && memcmp(text.data + 8, "00", 2) != 0 &&
	       !slice_ends(text, " BC") && (type == COLUMN_TIMESTAMP || !slice_ends(text, "Z"));
}

static bool fit_time(const struct fitting *f, enum column_type type, const struct value *v)
{
	struct slice text = value_text(v, &scratch);
	int64_t count;

	if (type == COLUMN_INTERVAL)
		return fit_interval(f, text);
	if (!f->is_change)
		return type != COLUMN_TIMESTAMP && slice_ends(text, "Z") &&
		       json_put_string(f->out, slice_without_suffix(text, "Z"));
	if (v->type == VALUE_STRING && (is_ordinary_time(type, text) || !value_to_int64(v, &count)))
		return !is_ordinary_time(type, text) && nearest_put_text(f->out, type, text);
	if (type == COLUMN_TIME || !value_to_int64(v, &count) || !connect_is_infinity(type, count))
		return false;
	nearest_put_instant(f->out, type, count > 0 ? NEAREST_INFINITY : NEAREST_MINUS_INFINITY);
	return true;
}

/* Each of these returns whether it has written a value to take the place of `v`. */
static bool fit_value(const struct fitting *f, const struct column *column, const struct value *v);

static bool fit_list(const struct fitting *f, const struct column *list, const struct value *v)
{
	size_t start = f->out->len;
	bool changed = false;

	buf_add_char(f->out, '[');
	json_each_item(item, v) {
		if (item->type == VALUE_NULL && f->is_change) {
			omission_count_clamp(CLAMP_NULL_ITEM);
			changed = true;
			continue;
		}
		size_t before = f->out->len;

		json_put_comma(f->out);
		size_t at = f->out->len;

		if (!fit_value(f, column_element(list), item)) {
			buf_add_slice(f->out, value_json(item));
			continue;
		}
		changed = true;
		if (slice_is(slice_after(buf_slice(f->out), at), "null"))
			f->out->len = before;
	}
	buf_add_char(f->out, ']');
	if (!changed)
		f->out->len = start;
	return changed;
}

static bool fit_value(const struct fitting *f, const struct column *column, const struct value *v)
{
	if (column->type == COLUMN_LIST)
		return v->type == VALUE_ARRAY && fit_list(f, column, v);
	if (column->type == COLUMN_JSON)
		return f->is_change && fit_json(f, v);
	if (v->type != VALUE_STRING && v->type != VALUE_NUMBER)
		return false;
	if (nearest_is_for(column->type))
		return fit_time(f, column->type, v);
	if (!f->is_change || (column->type != COLUMN_DECIMAL && column->type != COLUMN_BIG_DECIMAL))
		return false;
	struct slice text = value_text(v, &scratch);

	return nearest_put_no_number(f->out, text) ||
	       (column->type == COLUMN_BIG_DECIMAL && !column->precision &&
		fit_big_decimal(f->out, text));
}

static bool may_need_fitting(const struct fitting *f, const struct column *column)
{
	enum column_type type = column_element(column)->type;

	if (f->is_change)
		return column->type >= COLUMN_DECIMAL;
	return nearest_is_for(type) && type != COLUMN_TIMESTAMP;
}

bool record_fit_respells(const struct column *table)
{
	for (size_t i = 0; i < table->fields.count; i++)
		if (may_need_fitting(&(struct fitting){0}, &table->fields.items[i]))
			return true;
	return false;
}

static int compare_places(const void *a, const void *b)
{
	const struct replacement *first = a, *second = b;

	return (first->old > second->old) - (first->old < second->old);
}

struct record *record_fit(const struct record *rec, const struct column *table,
			  enum fit_intervals intervals)
{
	static LIST(struct replacement) changes;
	static struct buf texts, line;
	static struct record fitted;
	struct fitting f = {intervals,
			    record_member(rec, SLICE("_op")) && record_member(rec, SLICE("_seq")),
			    .out = &texts};
	struct error ignored;

	f.has_json_as_text = f.is_change && value_is(record_pipe(rec, "json_as_text"), VALUE_TRUE);
	changes.count = texts.len = line.len = 0;
	for (size_t i = 0; i < table->fields.count; i++) {
		const struct column *column = &table->fields.items[i];
		const struct value *v = may_need_fitting(&f, column)
						? record_member(rec, slice_of(column->name))
						: NULL;
		size_t start = texts.len;

		if (v && v != rec->pipe && fit_value(&f, column, v) &&
		    !slice_equal(slice_after(buf_slice(&texts), start), value_json(v)))
			LIST_PUSH(&changes, ((struct replacement){v, start, texts.len - start}));
	}
	if (!changes.count)
		return NULL;
	const char *done = rec->root->text;

	qsort(changes.items, changes.count, sizeof(*changes.items), compare_places);
	for (const struct replacement *c = changes.items; c < changes.items + changes.count; c++) {
		buf_add(&line, done, c->old->text - done);
		buf_add(&line, texts.data + c->start, c->len);
		done = c->old->text + c->old->len;
	}
	buf_add(&line, done, rec->root->text + rec->root->len - done);
	return record_parse(&fitted, buf_slice(&line), &ignored) ? &fitted : NULL;
}
