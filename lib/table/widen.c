#include "table/widen.h"

#include <stdlib.h>

#include "base/name_index.h"
#include "table/notation.h"

static bool is_integer(enum column_type type)
{
	return type >= COLUMN_INT32 && type <= COLUMN_INT64;
}

static bool fits_double(enum column_type type)
{
	return type == COLUMN_INT32 || type == COLUMN_INT53 || type == COLUMN_FLOAT32 ||
	       type == COLUMN_FLOAT64;
}

/* The digits that an integer or a decimal may have. The precision is 0 for all else. */
static struct decimal_size digits_of(const struct column *column)
{
	static const int integers[] = {
		[COLUMN_INT32] = 10, [COLUMN_INT53] = 16, [COLUMN_INT64] = 19};

	if (is_integer(column->type))
		return (struct decimal_size){integers[column->type], 0};
	if (column->type == COLUMN_DECIMAL)
		return column_decimal_size(column);
	return (struct decimal_size){0};
}

static int larger(int a, int b)
{
	return a > b ? a : b;
}

static bool is_same_scalar(const struct column *a, const struct column *b)
{
	return a->type == b->type && a->precision == b->precision && a->scale == b->scale;
}

/* Of two types without fields, the one that holds both. False if there is none. */
static bool common_scalar(const struct column *a, const struct column *b, struct column *common)
{
	struct decimal_size first = digits_of(a), second = digits_of(b);
	int scale = larger(first.scale, second.scale);
	int whole = larger(first.precision - first.scale, second.precision - second.scale);

	if (is_same_scalar(a, b))
		*common = (struct column){
			.type = a->type, .precision = a->precision, .scale = a->scale};
	else if (is_integer(a->type) && is_integer(b->type))
		*common = column_of(larger(a->type, b->type));
	else if (fits_double(a->type) && fits_double(b->type))
		*common = column_of(COLUMN_FLOAT64);
	else if (first.precision && second.precision && whole + scale <= DECIMAL_MAX_DIGITS)
		*common = column_decimal_of(whole + scale, scale);
	else if (a->type == COLUMN_BIG_DECIMAL && b->type == COLUMN_BIG_DECIMAL)
		*common = column_of(COLUMN_BIG_DECIMAL);
	else
		return false;
	return true;
}

/* Whether a required field has to become optional. */
static bool is_gone(const struct column *field, const struct column *other)
{
	return field->required && !column_named(other, slice_of(field->name));
}

#define ENOUGH_ADVICE 400 /* bytes, of a message's 1,024 */

struct widen_walk {
	struct buf path;
	struct buf pattern, *mend; /* as field-edit takes them; only if `mend` is wanted */
	size_t member_len;	   /* of `pattern` up to its last name */
	bool differs, is_stored, has_advised;
	widen_limit *allows;
	struct error *err;
};

static void put_path_name(struct buf *out, const char *name)
{
	for (; *name; name++)
		buf_printf(out, strchr("\\.*,= ", *name) ? "\\%c" : "%c", *name);
}

static void add_step(struct widen_walk *walk, const struct column *parent, const char *name)
{
	if (walk->pattern.len)
		buf_add_char(&walk->pattern, '.');
	if (parent->type >= COLUMN_LIST) {
		buf_add_char(&walk->pattern, '*');
		return;
	}
	put_path_name(&walk->pattern, name);
	walk->member_len = walk->pattern.len;
}

static void advise(struct widen_walk *walk, const char *option, const char *value)
{
	char *argument = xformat("%s=%s", buf_str(&walk->pattern), value);

	buf_printf(walk->mend, "%s %s", walk->has_advised ? "" : "field-edit", option);
	walk->has_advised = true;
	buf_add_shell_word(walk->mend, slice_of(argument));
	free(argument);
}

/* Else a record from before the widening could give the new column the old type. */
static void advise_cast_of_new(struct widen_walk *walk, const char *path, const struct column *type)
{
	struct buf argument = {0};

	buf_printf(&argument, "%s=", path);
	notation_put_type(&argument, type);
	buf_add_str(walk->mend, " --cast");
	buf_add_shell_word(walk->mend, slice_of(buf_str(&argument)));
	buf_free(&argument);
}

static bool is_scalar(const struct column *column)
{
	return column->type < COLUMN_RANGE && column->type != COLUMN_JSON;
}

/* Whether the values of `column` mean the same as that type. */
static bool casts_to(const struct column *column, enum column_type type)
{
	if (type == COLUMN_STRING)
		return is_scalar(column);
	return digits_of(column).precision && type >= COLUMN_FLOAT64 && type <= COLUMN_BIG_DECIMAL;
}

/* Any value has a cast to these two. For the others, the new type needs a column of its own. */
static void advise_for_stored(struct widen_walk *walk, const struct column *column,
			      const struct column *other)
{
	struct buf target = {0};

	if (column->type == COLUMN_JSON || (column->type == COLUMN_STRING && is_scalar(other))) {
		advise(walk, "--cast", column->type == COLUMN_JSON ? "json" : "string");
		return;
	}
	char *items = xstrdup(buf_str(&walk->pattern) + walk->member_len);

	walk->pattern.len = walk->member_len;
	buf_printf(&target, "%s_", buf_str(&walk->pattern));
	notation_put_type(&target, &(struct column){.type = other->type});
	advise(walk, "--rename", buf_str(&target));
	buf_add_str(&target, items);
	if (casts_to(column, other->type))
		advise_cast_of_new(walk, buf_str(&target), other);
	free(items);
	buf_free(&target);
}

/* Under a limit, columns that differ may be no trouble yet, so the first is not the one to mend. */
static bool wants_advice(const struct widen_walk *walk)
{
	return walk->mend &&
	       (!walk->mend->len || (walk->allows && walk->mend->len < ENOUGH_ADVICE));
}

static bool conflict(struct widen_walk *walk, const struct column *column,
		     const struct column *other)
{
	struct buf types = {0};

	notation_put_type(&types, column);
	buf_add_str(&types, walk->is_stored ? " in the table and " : " in some records and ");
	notation_put_type(&types, other);
	error_set(walk->err, "column %s is %s in %s", buf_str(&walk->path), buf_str(&types),
		  walk->is_stored ? "the record" : "others");
	buf_free(&types);
	if (!wants_advice(walk))
		return false;
	if (walk->is_stored)
		advise_for_stored(walk, column, other);
	else
		advise(walk, "--cast", is_scalar(column) && is_scalar(other) ? "string" : "json");
	return false;
}

static bool check(struct widen_walk *walk, const struct column *column, const struct column *other);

static bool check_field(struct widen_walk *walk, const struct column *known,
			const struct column *field)
{
	if (!known) {
		walk->differs = true;
		return true;
	}
	if (strcmp(known->name, field->name) != 0)
		return fail(walk->err, "column %s is spelt %s in %s", buf_str(&walk->path),
			    known->name, walk->is_stored ? "the table" : "other records");
	return check(walk, known, field);
}

/* A map's key has no path, so there the whole map is the trouble. */
static void step_for_mend(struct widen_walk *walk, const struct column *parent,
			  const struct column *known, const struct column *field)
{
	struct error ignored;
	size_t len = walk->pattern.len;

	if (parent->type == COLUMN_MAP && known == parent->fields.items &&
	    widen_check(known, field, &ignored) == WIDEN_CONFLICT)
		advise(walk, "--cast", "json");
	add_step(walk, parent, known->name);
	if (strcmp(known->name, field->name) == 0)
		return;
	char *target = slice_dup(buf_slice(&walk->pattern));

	walk->pattern.len = len;
	add_step(walk, parent, field->name);
	advise(walk, "--rename", target);
	free(target);
}

static bool check_fields(struct widen_walk *walk, const struct column *column,
			 const struct column *other)
{
	struct name_index known = NAME_INDEX(column->fields);
	size_t path_len = walk->path.len, pattern_len = walk->pattern.len;
	bool possible = true;

	for (size_t i = 0; i < column->fields.count; i++)
		walk->differs |= is_gone(&column->fields.items[i], other);
	for (size_t i = 0; (possible || (wants_advice(walk) && column->type == COLUMN_STRUCT)) &&
			   i < other->fields.count;
	     i++) {
		const struct column *field = &other->fields.items[i];

		if (column->type != COLUMN_LIST)
			buf_printf(&walk->path, "%s%s", path_len ? "." : "", field->name);
		const struct column *own = name_index_find(&known, i, field->name);

		if (walk->mend && own)
			step_for_mend(walk, column, own, field);
		possible &= check_field(walk, own, field);
		walk->path.len = path_len;
		walk->pattern.len = pattern_len;
	}
	name_index_free(&known);
	return possible;
}

static bool check(struct widen_walk *walk, const struct column *column, const struct column *other)
{
	struct column common;

	walk->differs |= column->required && !other->required;
	walk->differs |= !column->keeps_null && other->keeps_null;
	if (column->type == COLUMN_NULL || other->type == COLUMN_NULL) {
		walk->differs |= other->type != COLUMN_NULL;
		return true;
	}
	if (column->type == other->type && column->type >= COLUMN_RANGE)
		return check_fields(walk, column, other);
	if (!common_scalar(column, other, &common))
		return conflict(walk, column, other);
	if (is_same_scalar(column, &common))
		return true;
	walk->differs = true;
	return !walk->allows || walk->allows(column, &common) || conflict(walk, column, other);
}

enum widening widen_check(const struct column *column, const struct column *other,
			  struct error *err)
{
	struct widen_walk walk = {.err = err};
	bool possible = check(&walk, column, other);

	buf_free(&walk.path);
	if (!possible)
		return WIDEN_CONFLICT;
	return walk.differs ? WIDEN_POSSIBLE : WIDEN_NEEDLESS;
}

void widen_put_mend(struct buf *out, const struct column *column, const struct column *other)
{
	struct error ignored;
	struct widen_walk walk = {.mend = out, .err = &ignored};

	check(&walk, column, other);
	buf_free(&walk.path);
	buf_free(&walk.pattern);
}

enum widening widen_check_stored(const struct column *table, const struct column *other,
				 widen_limit *allows, struct error *err)
{
	struct buf mend = {0};
	struct widen_walk walk = {.is_stored = true, .allows = allows, .err = err};
	bool possible = check(&walk, table, other);

	walk.mend = &mend;
	walk.err = &(struct error){0};
	if (!possible && !check(&walk, table, other))
		error_set(err, "%s; put %s before the sink", err->message, buf_str(&mend));
	buf_free(&walk.path);
	buf_free(&walk.pattern);
	buf_free(&mend);
	if (!possible)
		return WIDEN_CONFLICT;
	return walk.differs ? WIDEN_POSSIBLE : WIDEN_NEEDLESS;
}

void widen_put_rename(struct buf *out, const char *name, const char *new_name)
{
	struct widen_walk walk = {.mend = out};
	struct column table = column_of(COLUMN_STRUCT);

	add_step(&walk, &table, new_name);
	char *target = buf_detach(&walk.pattern);

	add_step(&walk, &table, name);
	advise(&walk, "--rename", target);
	buf_free(&walk.pattern);
	free(target);
}

static void advise_decimals(struct widen_walk *walk, const struct column *parent, const char *name,
			    const struct column *column)
{
	size_t len = walk->pattern.len;

	add_step(walk, parent, name);
	if (column->type == COLUMN_DECIMAL || column->type == COLUMN_BIG_DECIMAL)
		advise_cast_of_new(walk, buf_str(&walk->pattern), column);
	for (size_t i = 0; column->type != COLUMN_MAP && i < column->fields.count; i++)
		advise_decimals(walk, column, column->fields.items[i].name,
				&column->fields.items[i]);
	walk->pattern.len = len;
}

void widen_put_move(struct buf *out, const struct column *field, const char *new_name)
{
	struct widen_walk walk = {.mend = out};
	struct column table = column_of(COLUMN_STRUCT);

	widen_put_rename(out, field->name, new_name);
	advise_decimals(&walk, &table, new_name, field);
	buf_free(&walk.pattern);
}

void widen_aim_advice(struct error *err, const struct value *table)
{
	const char *edit = strstr(err->message, "field-edit --");
	struct buf word = {0}, name = {0};

	if (!edit || !value_is(table, VALUE_STRING))
		return;
	edit += strlen("field-edit");
	buf_add_shell_word(&word, value_text(table, &name));
	error_set(err, "%.*s --table%s%s", (int)(edit - err->message), err->message, buf_str(&word),
		  edit);
	buf_free(&word);
	buf_free(&name);
}

void widen_put_key(struct buf *out, const struct strings *key)
{
	struct buf list = {0};

	for (size_t i = 0; i < key->count; i++) {
		buf_add_str(&list, i ? "," : "");
		put_path_name(&list, key->items[i]);
	}
	buf_add_str(out, "field-edit --key");
	buf_add_shell_word(out, slice_of(buf_str(&list)));
	buf_free(&list);
}

static void widen_fields(struct column *column, const struct column *other)
{
	struct name_index known = NAME_INDEX(column->fields);
	LIST(struct column) added = {0};

	for (size_t i = 0; i < column->fields.count; i++)
		if (is_gone(&column->fields.items[i], other))
			column->fields.items[i].required = false;
	for (size_t i = 0; i < other->fields.count; i++) {
		const struct column *field = &other->fields.items[i];
		struct column *own = name_index_find(&known, i, field->name);

		if (own)
			widen_apply(own, field);
		else
			LIST_PUSH(&added, column_copy(field));
	}
	name_index_free(&known);
	for (size_t i = 0; i < added.count; i++) {
		added.items[i].required = false;
		added.items[i].key_rank = 0;
		LIST_PUSH(&column->fields, added.items[i]);
	}
	free(added.items);
}

void widen_apply(struct column *column, const struct column *other)
{
	bool required = column->required && other->required;
	bool keeps_null = column->keeps_null || other->keeps_null;
	struct column common;

	if (column->type == COLUMN_NULL)
		column_replace(column, column_copy(other));
	else if (column->type >= COLUMN_RANGE && other->type != COLUMN_NULL)
		widen_fields(column, other);
	else if (!is_same_scalar(column, other) && common_scalar(column, other, &common))
		column_replace(column, common);
	column->required = required;
	column->keeps_null = keeps_null;
}

bool widen_to_hold(struct column *column, const struct column *other, struct error *err)
{
	enum widening widening = widen_check(column, other, err);

	if (widening == WIDEN_POSSIBLE)
		widen_apply(column, other);
	return widening != WIDEN_CONFLICT;
}
