#include "table/binding.h"

#include <stdlib.h>

#include "base/omissions.h"
#include "base/set.h"
#include "json/members.h"

#define KEEP_LAST "jq -c . keeps the last"

/* BigQuery's form of a map, which also takes a JSON object. */
static bool lists_entries(const struct column *column)
{
	const struct column *entry = column_element(column), *fields = entry->fields.items;

	return column->type == COLUMN_LIST && entry->fields.count == 2 &&
	       strcmp(fields[0].name, "key") == 0 && strcmp(fields[1].name, "value") == 0;
}

/* What stands between a binding's path and the name of one of its fields. */
static const char *dot(const struct binding *binding)
{
	return *binding->path ? "." : "";
}

static void bind(struct binding *binding, const struct column *column, char *path,
		 enum binding_rule rule)
{
	size_t count = column->fields.count;

	*binding = (struct binding){
		.column = column,
		.path = path,
		.name = slice_of(column->name ? column->name : ""),
		.field_count = count,
		.rule = rule,
	};
	if (column->type < COLUMN_RANGE)
		return;
	/* The one after the last has no name, and so is a guess that is always wrong. */
	binding->first = binding->fields = xcalloc(count + 1, sizeof(struct binding));
	binding->values = xcalloc(count + 1, sizeof(const struct value *));
	binding->nulls = xcalloc(count + 1, sizeof(bool));
	for (size_t i = 0; i < count; i++) {
		const struct column *field = &column->fields.items[i];

		bind(&binding->fields[i], field,
		     column->type == COLUMN_LIST
			     ? xstrdup(path)
			     : xformat("%s%s%s", path, dot(binding), field->name),
		     rule);
		binding->fields[i].position = i;
		binding->fields[i].next = &binding->fields[i + 1];
		map_entry(&binding->by_name, slice_of(field->name))->value = &binding->fields[i];
		binding->has_required |= field->required;
	}
}

void binding_init(struct binding *binding, const struct column *table, enum binding_rule rule)
{
	bind(binding, table, xstrdup(""), rule);
}

void binding_free(struct binding *binding)
{
	for (size_t i = 0; i < binding->field_count; i++)
		binding_free(&binding->fields[i]);
	map_free(&binding->by_name, NULL);
	free(binding->fields);
	free(binding->values);
	free(binding->nulls);
	free(binding->dropped.items);
	free(binding->path);
}

static struct binding *look_up(const struct binding *binding, const struct value *member)
{
	struct buf scratch = {0};
	struct slice name = value_text(member, &scratch);
	struct binding *field = map_get(&binding->by_name, name);
	const struct column *column =
		field || binding->rule == BIND_SHAPE ? NULL : column_find(binding->column, name);

	if (scratch.data)
		buf_free(&scratch);
	return column ? &binding->fields[column - binding->column->fields.items] : field;
}

bool binding_settle_nulls(struct binding *binding, struct error *err)
{
	for (size_t i = 0; i < binding->field_count; i++) {
		const struct binding *field = &binding->fields[i];

		if (!value_missing(binding->values[i]) || field->column->keeps_null)
			continue;
		if (field->column->required)
			return fail(err, "field %s is %s, but its column is REQUIRED", field->path,
				    value_kind(binding->values[i]));
		binding->nulls[i] = binding->values[i] != NULL;
		binding->values[i] = NULL;
	}
	return true;
}

static bool holds_nothing(const struct value *v)
{
	if (v->type != VALUE_OBJECT)
		return v->type == VALUE_NULL || (v->type == VALUE_ARRAY && v->span == 1);
	json_each_member(name, v)
		if (!holds_nothing(name + 1))
			return false;
	return v->span > 1;
}

static bool leave_out(struct binding *binding, const struct value *name, struct error *err)
{
	static struct buf path;

	if (binding->rule == BIND_DROP_EMPTY && holds_nothing(name + 1))
		return true;
	path.len = 0;
	buf_add_str(&path, binding->path);
	buf_add_str(&path, dot(binding));
	buf_add(&path, name->text + 1, name->len - 2);
	if (binding->rule == BIND_SHAPE)
		return fail(err, "field %s has no column", buf_str(&path));
	if (binding->rule == BIND_DROP_EMPTY)
		return fail(err,
			    "field %s is not in the record's shape; if a filter such as jq has "
			    "added it, put json-decode --typed after that filter",
			    buf_str(&path));
	if (binding->rule == BIND_TABLE)
		return fail(err, "field %s is not in the schema; add it, or use --drop-unknown",
			    buf_str(&path));
	omission_count(omission_named(buf_slice(&path)));
	LIST_PUSH(&binding->dropped, name);
	return true;
}

bool binding_refuse_non_object(const struct binding *binding, const struct value *value,
			       struct error *err)
{
	return fail(err, "field %s: %s does not fit STRUCT, which takes an object", binding->path,
		    value_kind(value));
}

/* `*field` is NULL after a failure too. */
bool binding_find(struct binding *binding, const struct value *name, struct binding **field,
		  struct error *err)
{
	struct binding *found = look_up(binding, name);

	*field = NULL;
	if (!found)
		return leave_out(binding, name, err);
	if (binding->values[found->position])
		return fail(err, "field %s occurs twice (%s)", found->path,
			    binding->rule == BIND_SHAPE ? KEEP_LAST
							: "case does not tell columns apart");
	*field = found;
	return true;
}

bool binding_match(struct binding *binding, const struct value *object, const struct value *skip,
		   struct error *err)
{
	struct binding_walk walk;
	struct binding *field;

	if (!binding_begin(&walk, binding, object, err))
		return false;
	json_each_member(name, object)
		if (name + 1 != skip && !binding_take(&walk, name, &field, err))
			return false;
	return binding_end(&walk, err);
}

bool binding_match_entry(struct binding *binding, const struct value *name, struct error *err)
{
	binding->values[0] = name;
	binding->values[1] = name + 1;
	return binding_settle_nulls(binding, err);
}

/* Readers differ in which of two entries with one key they take. */
static bool check_map(const struct binding *binding, const struct value *object, struct error *err)
{
	struct members members;
	struct map seen = {0};
	struct buf scratch = {0};
	bool valid = true;

	if (object->type != VALUE_OBJECT)
		return fail(err, "field %s: %s is no map", binding->path, value_kind(object));
	members_index(&members, object);
	json_each_member(name, object) {
		struct slice key = value_text(name, &scratch);

		if (valid && members_may_repeat(&members, key) && !set_add(&seen, key))
			valid = fail(err, "field %s: the key %.*s occurs twice (" KEEP_LAST ")",
				     binding->path, VALUE_ARG(name));
	}
	map_free(&seen, NULL);
	buf_free(&scratch);
	return valid;
}

bool binding_check_list(const struct binding *binding, const struct value *list, struct error *err)
{
	if (binding->column->type == COLUMN_MAP)
		return check_map(binding, list, err);
	if (list->type == VALUE_OBJECT && binding->rule != BIND_SHAPE &&
	    lists_entries(binding->column))
		return true;
	if (list->type != VALUE_ARRAY)
		return fail(err,
			    "field %s: %s does not fit a REPEATED column, which takes an array",
			    binding->path, value_kind(list));
	if (!binding->fields->column->required)
		return true;
	json_each_item(item, list)
		if (item->type == VALUE_NULL)
			return fail(err, "field %s: a REPEATED column cannot hold a null item",
				    binding->path);
	return true;
}
