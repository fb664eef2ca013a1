/* --where. */
#include <math.h>
#include <oniguruma.h>

#include "base/numeral.h"
#include "edit/change.h"
#include "route/timefield.h"

/* A comparison is the outcomes for which it holds. */
enum { IS_LESS = 1, IS_EQUAL = 2, IS_GREATER = 4 };

enum operand_kind { OPERAND_NONE, OPERAND_TEXT, OPERAND_NUMBER, OPERAND_TIME, OPERAND_REGEX };

static const struct where_operator {
	const char *text;
	int outcomes;
	bool is_negated;
	enum operand_kind operand; /* text may turn out to be a number or a time */
} operators[] = {
	{"<=", IS_LESS | IS_EQUAL, false, OPERAND_TEXT},
	{">=", IS_GREATER | IS_EQUAL, false, OPERAND_TEXT},
	{"!=", IS_EQUAL, true, OPERAND_TEXT},
	{"!~", IS_EQUAL, true, OPERAND_REGEX},
	{"<", IS_LESS, false, OPERAND_TEXT},
	{">", IS_GREATER, false, OPERAND_TEXT},
	{"=", IS_EQUAL, false, OPERAND_TEXT},
	{"~", IS_EQUAL, false, OPERAND_REGEX},
	{"exists", IS_EQUAL, false, OPERAND_NONE},
	{"missing", IS_EQUAL, true, OPERAND_NONE},
};

struct where_condition {
	struct where_operator op;
	struct buf text;
	struct numeral number;
	struct instant time;
	OnigRegex regex;
};

static void free_condition(void *state)
{
	struct where_condition *condition = state;

	buf_free(&condition->text);
	onig_free(condition->regex);
}

/* The library and the syntax are those of jq's test(). */
static bool compile_regex(struct where_condition *condition, struct error *err)
{
	const OnigUChar *start = (const OnigUChar *)buf_str(&condition->text);
	OnigUChar message[ONIG_MAX_ERROR_MESSAGE_LEN];
	OnigEncoding utf8 = ONIG_ENCODING_UTF8;
	OnigErrorInfo info;

	onig_initialize(&utf8, 1);
	int status = onig_new(&condition->regex, start, start + condition->text.len,
			      ONIG_OPTION_NONE, utf8, ONIG_SYNTAX_PERL_NG, &info);

	if (status == ONIG_NORMAL)
		return true;
	onig_error_code_to_str(message, status, &info);
	return fail(err, "the regular expression: %s", message);
}

static bool is_date_like(struct slice text)
{
	return text.len >= strlen("2000-01-01") && text.data[4] == '-' && text.data[7] == '-' &&
	       strspn(text.data, "0123456789") == 4;
}

static bool read_operand(struct where_condition *condition, struct slice written, struct error *err)
{
	static struct scanner scanner;
	static struct buf scratch;
	struct error ignored;
	const struct value *json = json_scan(&scanner, written, &ignored);
	bool is_quoted = value_is(json, VALUE_STRING);

	buf_add_slice(&condition->text, is_quoted ? value_text(json, &scratch) : written);
	struct slice text = {buf_str(&condition->text), condition->text.len};

	if (!written.len)
		return fail(err, "a value must follow %s; the empty text is \"\"",
			    condition->op.text);
	if (*written.data == '=' && *condition->op.text == '=')
		return fail(err, "write = for ==");
	if (!is_quoted && strchr("'\"", *written.data))
		return fail(err, "text is written bare, or as one JSON string in double quotes");
	if (condition->op.operand == OPERAND_REGEX)
		return compile_regex(condition, err);
	if (value_is(json, VALUE_NULL))
		return fail(err, "write FIELD missing or FIELD exists");
	if (value_is(json, VALUE_NUMBER)) {
		condition->op.operand = OPERAND_NUMBER;
		return numeral_parse(&condition->number, text) ||
		       fail(err, "the number is too large");
	}
	if (is_date_like(text) &&
	    timefield_read(tree_string(text), TIME_AUTO, &condition->time, err)) {
		condition->op.operand = OPERAND_TIME;
		return true;
	}
	if (is_date_like(text) && !is_quoted)
		return fail(err, "that is no time; if it is text, put it in double quotes");
	return is_quoted || (!strpbrk(text.data, " \t") && !strchr("=<>~[{", *text.data)) ||
	       fail(err, "a condition is one field, one operator and one value; put such text in "
			 "double quotes, and give a further --where for \"and\"");
}

static bool parse_where(struct edit *edit, struct slice argument, struct error *err)
{
	struct where_condition *condition = edit->state = NEW(struct where_condition);

	if (!edit_add_path(edit, edit_take_until(&argument, " \t=!<>~"), PATH_READ, err))
		return false;
	argument = slice_trim(argument);
	for (const struct where_operator *op = operators; op < operators + COUNT(operators); op++) {
		condition->op = *op;
		if (op->operand == OPERAND_NONE && slice_is(argument, op->text))
			return true;
		if (op->operand != OPERAND_NONE && slice_starts(argument, op->text))
			return read_operand(condition,
					    slice_trim(slice_after(argument, strlen(op->text))),
					    err);
	}
	return fail(err, "after the field comes = != < <= > >= ~ or !~ and a value, or else exists "
			 "or missing");
}

static int outcome_of(int64_t difference)
{
	if (difference == 0)
		return IS_EQUAL;
	return difference < 0 ? IS_LESS : IS_GREATER;
}

/* Each of the next three gives an outcome, or 0 if there can be none. */

static int compare_number(const struct where_condition *condition, const struct value *value,
			  struct slice text)
{
	struct numeral number;
	double real;

	if (numeral_parse(&number, text))
		return outcome_of(numeral_compare(&number, &condition->number));
	if (value_to_double(value, &real) && isinf(real))
		return real < 0 ? IS_LESS : IS_GREATER;
	return 0;
}

static int compare_time(const struct where_condition *condition, const struct value *value,
			enum time_unit unit)
{
	struct error ignored;
	struct instant t;

	if (!timefield_read(value, unit, &t, &ignored))
		return 0;
	return outcome_of(t.seconds != condition->time.seconds ? t.seconds - condition->time.seconds
							       : t.nanos - condition->time.nanos);
}

static int search(const struct where_condition *condition, struct slice text)
{
	const OnigUChar *start = (const OnigUChar *)text.data, *end = start + text.len;
	int at = onig_search(condition->regex, start, end, start, end, NULL, ONIG_OPTION_NONE);

	if (at == ONIG_MISMATCH)
		return IS_LESS;
	return at >= 0 ? IS_EQUAL : 0;
}

static int compare(const struct edit *edit, const struct value *value)
{
	static struct buf scratch;
	const struct where_condition *condition = edit->state;

	if (condition->op.operand == OPERAND_NONE)
		return IS_EQUAL;
	if (value->type >= VALUE_ARRAY)
		return 0;
	struct slice text = value_text(value, &scratch);

	switch (condition->op.operand) {
	case OPERAND_NUMBER:
		return compare_number(condition, value, text);
	case OPERAND_TIME:
		return compare_time(condition, value, edit->settings->time_unit);
	case OPERAND_REGEX:
		return search(condition, text);
	default:
		if (value->type != VALUE_STRING && condition->op.outcomes != IS_EQUAL)
			return 0;
		return outcome_of(slice_compare(text, buf_slice(&condition->text)));
	}
}

/* What cannot be compared is unequal. But to leave it out by its order would be a guess. */
static bool explain(const struct where_condition *condition, const struct value *value,
		    struct error *err)
{
	static const char *const kinds[] = {
		[OPERAND_TEXT] = "text", [OPERAND_NUMBER] = "a number", [OPERAND_TIME] = "a time"};

	if (condition->op.operand == OPERAND_REGEX)
		return value->type >= VALUE_ARRAY ||
		       fail(err, "the regular expression takes too many steps on this text");
	return condition->op.outcomes == IS_EQUAL ||
	       fail(err, "%s that cannot be compared with %s", value_kind(value),
		    kinds[condition->op.operand]);
}

static bool where(struct edit *edit, struct tree *tree, const struct onward *onward,
		  struct error *err)
{
	const struct where_condition *condition = edit->state;
	const struct value *odd = NULL;
	bool holds = false, has_value = false;

	edit_find(edit, tree);
	for (size_t i = 0; i < edit->found.count && !holds; i++) {
		const struct value *value = edit->found.items[i]->value;

		if (value->type == VALUE_NULL)
			continue;
		int outcome = compare(edit, value);

		has_value = true;
		holds = outcome & condition->op.outcomes;
		if (!outcome)
			odd = value;
	}
	/* A delete has only its key, and must still reach the row that it deletes. */
	if (!has_value && !edit->paths.items->is_in_pipe && change_is(tree, SLICE("delete")))
		return onward->take(onward, tree, err);
	if (!has_value && !change_need_value(tree, edit->paths.items, err))
		return false;
	if (!holds && odd && !explain(condition, odd, err))
		return false;
	return holds == condition->op.is_negated || onward->take(onward, tree, err);
}

/* A column of the shape counts as a match. */
static bool find_column(struct edit *edit, struct tree *outline, struct error *err)
{
	(void)err;
	edit_find(edit, outline);
	outline->needs_typing = false;
	return true;
}

const struct edit_kind edit_where = {"where", parse_where, .apply = find_column, .branch = where,
				     .free = free_condition};
