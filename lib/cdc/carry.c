#include "cdc/carry.h"

#include "record/record.h"
#include "json/write.h"

#define BIT COLUMN_TYPE_BIT
#define LARGE_TYPES                                                                                \
	(BIT(COLUMN_STRING) | BIT(COLUMN_BYTES) | BIT(COLUMN_DECIMAL) | BIT(COLUMN_BIG_DECIMAL) |  \
	 BIT(COLUMN_GEOGRAPHY) | BIT(COLUMN_JSON) | BIT(COLUMN_STRUCT) | BIT(COLUMN_LIST) |        \
	 BIT(COLUMN_MAP))

static struct record head, other;
static struct buf name_text, merged;
/* The items of the head's `_unchanged` that no version so far has had a value for. */
static LIST(const struct value *) lacking;
/* The columns that the head has got from older shapes. */
static LIST(const struct column *) old_names;

static void parse(struct record *rec, const struct dedup_version *v)
{
	struct error err;

	if (!record_parse(rec, dedup_version_line(v), &err))
		die("a record that was set aside is damaged: %s", err.message);
}

static bool is_unchanged(const struct record *rec, struct slice name)
{
	const struct value *list = record_member(rec, SLICE("_unchanged"));

	if (value_is(list, VALUE_ARRAY))
		json_each_item(item, list)
			if (value_equals(item, name))
				return true;
	return false;
}

static void start(const struct dedup_version *newest)
{
	lacking.count = old_names.count = 0;
	if (!newest->has_unchanged)
		return;
	parse(&head, newest);
	const struct value *list = value_get(head.root, "_unchanged");

	json_each_item(item, list)
		LIST_PUSH(&lacking, item);
}

static void set_field(struct slice name, const struct value *value)
{
	record_drop_field(&head, &(struct field){.names = &name, .depth = 1});
	buf_add_slice(record_add_field(&head, name), value ? value_json(value) : SLICE("null"));
}

/* The columns of `other`, if both have a shape and it is another. */
static const struct column *older_columns(void)
{
	const struct shape *own = record_shape(&head), *older = own ? record_shape(&other) : NULL;

	return older && older != own ? &older->table : NULL;
}

/* The types that an old name of the head's column may have. */
static uint32_t types_if_renamed(struct slice name)
{
	const struct column *column = column_named(&record_shape(&head)->table, name);

	return column && column->type != COLUMN_NULL ? BIT(column->type) : LARGE_TYPES;
}

/* To a sink, a name in another case is no other column. */
static struct slice spelling_in(const struct column *older, struct slice name)
{
	const struct column *own = &record_shape(&head)->table;
	const struct column *twin = column_named(older, name) ? NULL : column_find(older, name);

	if (!twin || !column_named(own, name) || column_named(own, slice_of(twin->name)))
		return name;
	return slice_of(twin->name);
}

/* The value stays under its old name, as it would in a sink that got both changes. */
static void keep_old_names(const struct column *older, uint32_t types)
{
	for (size_t i = 0; i < older->fields.count; i++) {
		const struct column *old = &older->fields.items[i];
		struct slice name = slice_of(old->name);
		bool is_wanted = !old->key_rank &&
				 shape_may_have_renamed(record_shape(&head), old, types) &&
				 !record_member(&head, name) && !is_unchanged(&head, name) &&
				 !is_unchanged(&other, name);

		for (size_t j = 0; j < old_names.count; j++)
			is_wanted &= !slice_is(name, old_names.items[j]->name);
		if (is_wanted) {
			LIST_PUSH(&old_names, old);
			set_field(name, record_member(&other, name));
		}
	}
}

/*
 * Gives the head the lacking columns that `v` knows, and returns whether there were any. What is
 * absent from a row is null, and after a delete so is everything.
 */
static bool fill_from(const struct dedup_version *v)
{
	size_t before = lacking.count, old_before = old_names.count;
	uint32_t old_types = 0;

	parse(&other, v);
	const struct column *older = v->is_delete ? NULL : older_columns();

	lacking.count = 0;
	for (size_t i = 0; i < before; i++) {
		struct slice name = value_text(lacking.items[i], &name_text);
		struct slice spelt = older ? spelling_in(older, name) : name;
		const struct value *value = v->is_delete ? NULL : value_member(other.root, spelt);
		bool is_new = older && !value && !column_named(older, spelt);

		/* Also a null: an earlier run has left one beside the old name. */
		if (older && value_missing(value))
			old_types |= types_if_renamed(name);
		/* What `v` leaves out may be the same value under another name. */
		if (v->has_unchanged && (is_new || is_unchanged(&other, spelt)))
			lacking.items[lacking.count++] = lacking.items[i];
		else if (!slice_is(name, "_pipe"))
			set_field(name, value);
	}
	if (old_types)
		keep_old_names(older, old_types);
	return lacking.count < before || old_names.count > old_before;
}

static struct shape *with_old_names(struct shape *shape)
{
	struct column table = shape_copy_table(shape);
	struct error ignored;

	for (size_t i = 0; i < old_names.count; i++)
		column_add(&table, old_names.items[i]->name, column_copy(old_names.items[i]));
	struct shape *wider = shape_of(table, &ignored);

	return wider ? wider : shape;
}

struct dedup_version *carry_prune(struct dedup_version *newest)
{
	struct dedup_version *useless = NULL;

	start(newest);
	for (struct dedup_version *kept = newest, *v; (v = kept->older);) {
		if (lacking.count && fill_from(v)) {
			kept = v;
		} else {
			kept->older = v->older;
			v->older = useless;
			useless = v;
		}
	}
	return useless;
}

const struct dedup_version *carry_merge(const struct dedup_version *newest,
					const struct dedup_version *end)
{
	if (newest->older == end)
		return newest;
	start(newest);
	struct shape *shape = record_shape(&head);
	struct error ignored;

	for (const struct dedup_version *v = newest->older; v != end; v = v->older)
		fill_from(v);
	record_drop_field(&head, &(struct field){.names = &SLICE("_unchanged"), .depth = 1});
	if (lacking.count) {
		struct buf *list = record_add_field(&head, SLICE("_unchanged"));

		for (size_t i = 0; i < lacking.count; i++) {
			buf_add_char(list, i ? ',' : '[');
			buf_add_slice(list, value_json(lacking.items[i]));
		}
		buf_add_char(list, ']');
	}
	/* An older version may have had the column with another type. */
	if (shape) {
		record_set_shape(&head, old_names.count ? with_old_names(shape) : shape);
		record_retype(&head, &ignored);
	}
	dedup_version_start(&merged, newest->arrival);
	record_write(&head, &merged);
	struct dedup_version *result = (struct dedup_version *)merged.data;

	result->line_len = merged.len - offsetof(struct dedup_version, bytes);
	return result;
}
