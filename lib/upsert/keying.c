#include "upsert/keying.h"

#include <stdlib.h>
#include <strings.h>

#include "iceberg/follow.h"
#include "table/notation.h"
#include "json/write.h"

static const char *spell(struct buf *out, const struct strings *key)
{
	for (size_t i = 0; i < key->count; i++)
		buf_printf(out, "%s%s", i ? "," : "", key->items[i]);
	return buf_str(out);
}

static bool check_same_key(const struct lake_mirror *mirror, const struct strings *key,
			   struct error *err)
{
	struct buf ours = {0}, theirs = {0};

	if (!mirror->key.count || lake_mirror_has_key(mirror, key))
		return true;
	error_set(err,
		  "the table's key is %s, and this change's is %s; if the old one still tells its "
		  "rows apart, name it with --key, or else mirror into a new table",
		  spell(&ours, &mirror->key), spell(&theirs, key));
	buf_free(&ours);
	buf_free(&theirs);
	return false;
}

/* A delete or an unchanged value may leave any other column without one. */
static bool check_columns(const struct column *table, const struct strings *key, struct error *err)
{
	for (size_t i = 0; i < key->count; i++) {
		const struct column *column = column_named(table, slice_of(key->items[i]));

		if (!column)
			return fail(err, "the key column %s is in neither the record nor the table",
				    key->items[i]);
		if (column->type >= COLUMN_RANGE)
			return fail(err, "the key column %s is a %s, and no single value",
				    column->name, column_type_name(column->type));
	}
	for (size_t i = 0; i < table->fields.count; i++)
		if (table->fields.items[i].required &&
		    !key_has_column(key, table->fields.items[i].name))
			return fail(err,
				    "the table requires the column %s, and a mirror can require "
				    "only its key; make it optional with another engine",
				    table->fields.items[i].name);
	return true;
}

/* Every record of a shape that lacks a part of the key would have null there, and pass for another.
 */
static bool check_shape(const struct shape *shape, const struct strings *key, struct error *err)
{
	for (size_t i = 0; shape && i < key->count; i++)
		if (!column_find(&shape->table, slice_of(key->items[i])))
			return fail(err,
				    "the change lacks its key column %s; if the source has renamed "
				    "it, put field-edit --rename before the sink",
				    key->items[i]);
	return true;
}

/* Of --key, or else of the shape, or else the table's. */
static struct strings find_key(const struct changes *changes, const struct shape *shape)
{
	const struct strings *given = &changes->store->options->key;
	struct strings key = {0};

	if (!given->count && shape && column_count_key(&shape->table))
		return column_key(&shape->table);
	if (!given->count && !(given = &changes->mirror.key)->count)
		return column_key(&changes->rows->planned);
	for (size_t i = 0; i < given->count; i++)
		LIST_PUSH(&key, given->items[i]);
	return key;
}

static enum row_fate settle_key(struct changes *changes, const struct record *rec,
				struct error *err)
{
	const struct shape *shape = record_shape(rec);
	struct strings *own = &changes->mirror.key;

	if (changes->has_checked && changes->checked_shape == shape)
		return ROW_APPENDED;
	struct strings key = find_key(changes, shape);
	enum row_fate fate = ROW_REFUSED;

	if (!key.count) {
		error_set(err,
			  "nothing tells this change's key; give cdc-unwrap --typed, or --key, "
			  "or to keep each change as a row of its own, --append");
		fate = ROW_FAILED;
	} else if (check_same_key(&changes->mirror, &key, err) &&
		   check_columns(&changes->rows->planned, &key, err) &&
		   check_shape(shape, &key, err)) {
		for (size_t i = own->count; i < key.count; i++)
			LIST_PUSH(own, xstrdup(key.items[i]));
		changes->checked_shape = shape;
		changes->has_checked = true;
		fate = ROW_APPENDED;
	}
	free(key.items);
	return fate;
}

static bool check_key_values(const struct strings *key, const struct record *rec, struct error *err)
{
	for (size_t i = 0; i < key->count; i++)
		if (record_member(rec, slice_of(key->items[i])))
			return true;
	return fail(err, "the change lacks its key column %s", key->items[0]);
}

enum row_fate keying_settle(struct changes *changes, const struct record *rec, struct error *err)
{
	enum row_fate fate = settle_key(changes, rec, err);

	return fate != ROW_APPENDED || check_key_values(&changes->mirror.key, rec, err)
		       ? fate
		       : ROW_REFUSED;
}

static bool is_needed_by_delete(const struct strings *key, struct slice name)
{
	for (size_t i = 0; i < key->count; i++)
		if (name.len == strlen(key->items[i]) &&
		    strncasecmp(key->items[i], name.data, name.len) == 0)
			return true;
	return column_named(&change_columns, name) || slice_starts(name, "_kafka_");
}

static struct shape *strip_shape(const struct shape *shape, const struct strings *key,
				 struct error *err)
{
	struct column table = column_of(COLUMN_STRUCT);

	for (size_t i = 0; i < shape->table.fields.count; i++)
		if (is_needed_by_delete(key, slice_of(shape->table.fields.items[i].name)))
			LIST_PUSH(&table.fields, column_copy(&shape->table.fields.items[i]));
	return shape_of(table, err);
}

static void strip_fields(struct buf *out, const struct record *rec, const struct strings *key)
{
	struct buf scratch = {0};

	buf_add_char(out, '{');
	json_each_member(member, rec->root) {
		struct slice name = value_text(member, &scratch);

		if (is_needed_by_delete(key, name)) {
			json_put_name(out, name);
			buf_add_slice(out, value_json(member + 1));
		}
	}
	buf_add_char(out, '}');
	buf_free(&scratch);
}

const struct record *keying_strip(const struct changes *changes, const struct record *rec,
				  struct error *err)
{
	static struct record copy;
	struct shape *shape = record_shape(rec);
	struct strings key = find_key(changes, shape);
	bool done = key.count && (!shape || (shape = strip_shape(shape, &key, err))) &&
		    record_parse(&copy, value_json(rec->root), err);

	if (done)
		strip_fields(record_set_fields(&copy), rec, &key);
	if (done && shape)
		record_set_shape(&copy, shape);
	free(key.items);
	return done && record_apply_edits(&copy, err) ? &copy : NULL;
}

static char *describe_conflict(const struct changes *changes, const struct shape *shape)
{
	const struct strings *key = &changes->mirror.key;
	struct buf text = {0};

	for (size_t i = 0; i < key->count && !text.len; i++) {
		const struct column *ours =
			column_named(&changes->rows->planned, slice_of(key->items[i]));
		const struct column *theirs = column_named(&shape->table, slice_of(key->items[i]));

		if (!ours || !theirs)
			continue;
		struct column table = column_struct_of(ours->name, column_copy(ours));
		struct column declared = column_struct_of(ours->name, column_copy(theirs));

		if (iceberg_follow(&table, &declared, &(struct error){0}) == WIDEN_CONFLICT) {
			buf_printf(
				&text,
				"the key column %s has changed its type; if its values allow, have "
				"field-edit --cast it to ",
				ours->name);
			notation_put_type(&text, ours);
			buf_add_str(&text, ", or else mirror into a new table");
		}
		column_free(&table);
		column_free(&declared);
	}
	return buf_detach(&text);
}

void keying_explain_conflict(struct changes *changes, const struct shape *shape, struct error *err)
{
	if (!shape)
		return;
	struct map_entry *known =
		map_entry(&changes->key_conflicts, (struct slice){shape->name, SHAPE_NAME_LEN});

	if (!known->value)
		known->value = describe_conflict(changes, shape);
	if (*(const char *)known->value)
		error_set(err, "%s", (const char *)known->value);
}
