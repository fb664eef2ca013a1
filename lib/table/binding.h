/* A table's columns, prepared once for finding their values in one JSON object after another. */
#pragma once

#include "base/map.h"
#include "base/word.h"
#include "table/column.h"
#include "json/value.h"

enum binding_rule {
	BIND_TABLE,	   /* as BigQuery does: names match in any case */
	BIND_DROP_UNKNOWN, /* and members without a column are omissions */
	BIND_DROP_EMPTY,   /* or only those that hold nothing but nulls and empty lists are left out
			    */
	BIND_SHAPE,	   /* only just what the columns say */
};

struct binding {
	/* Private, and first since every value needs them. */
	struct slice name;
	struct binding *next, *first; /* the fields that came after it and first in it last time */

	const struct column *column;
	size_t position;	/* among its parent's fields */
	char *path;		/* dotted, for messages */
	struct binding *fields; /* a list's one element has the list's own path */
	size_t field_count;
	/* After binding_match: for each field its value, or NULL where that is absent or null. */
	const struct value **values;
	LIST(const struct value *) dropped; /* and the names of the members that it left out */

	/* Private. */
	struct map by_name;
	bool *nulls; /* good if `has_null` */
	enum binding_rule rule;
	bool has_required, has_null;
};

/* `table` must outlast the binding. */
void binding_init(struct binding *binding, const struct column *table, enum binding_rule rule);
void binding_free(struct binding *binding);

/*
 * Fills `values` from the object's members, less the one whose value is `skip`. Fails, naming the
 * field, if `object` is none, if a member has no column, or if a required column has no value.
 */
bool binding_match(struct binding *binding, const struct value *object, const struct value *skip,
		   struct error *err);

/* The same in steps, to use each value at once: begin, take each member but `skip`, then end. */
struct binding_walk {
	struct binding *binding;
	struct binding **guess;
};

/* Private. */
bool binding_refuse_non_object(const struct binding *binding, const struct value *value,
			       struct error *err);
bool binding_find(struct binding *binding, const struct value *name, struct binding **field,
		  struct error *err);
bool binding_settle_nulls(struct binding *binding, struct error *err);

/* Whether a member has this name, without an escape. A call to memcmp would cost more than the
 * comparison. */
HOT bool binding_is_spelt(const struct value *member, struct slice name)
{
	const char *text = member->text + 1;
	size_t len = name.len;

	if (member->len != len + 2 || member->escaped)
		return false;
	if (len < 4 || len > 16)
		return len && memcmp(text, name.data, len) == 0;
	if (len < 8)
		return load32(text) == load32(name.data) &&
		       load32(text + len - 4) == load32(name.data + len - 4);
	return load_word(text) == load_word(name.data) &&
	       load_word(text + len - 8) == load_word(name.data + len - 8);
}

HOT bool binding_begin(struct binding_walk *walk, struct binding *binding,
		       const struct value *object, struct error *err)
{
	*walk = (struct binding_walk){binding, &binding->first};
	if (unlikely(object->type != VALUE_OBJECT))
		return binding_refuse_non_object(binding, object, err);
	memset(binding->values, 0, binding->field_count * sizeof(const struct value *));
	binding->dropped.count = 0;
	binding->has_null = false;
	return true;
}

/* `*field` is NULL if the member is left out, or is a null that counts as absent. */
HOT bool binding_take(struct binding_walk *walk, const struct value *name, struct binding **field,
		      struct error *err)
{
	struct binding *binding = walk->binding, *own = *walk->guess;

	if (unlikely(!binding_is_spelt(name, own->name) || binding->values[own->position])) {
		struct binding *found;
		bool ok = binding_find(binding, name, &found, err);

		*field = NULL;
		if (!found)
			return ok;
		own = *walk->guess = found;
	}
	binding->values[own->position] = name + 1;
	walk->guess = &own->next;
	*field = own;
	if (unlikely(name[1].type == VALUE_NULL)) {
		binding->has_null = true;
		*field = own->column->keeps_null ? own : NULL;
	}
	return true;
}

HOT bool binding_end(const struct binding_walk *walk, struct error *err)
{
	struct binding *binding = walk->binding;

	return !(binding->has_null || binding->has_required) || binding_settle_nulls(binding, err);
}

/* After binding_match: whether a field that has no value was null, and not absent. */
static inline bool binding_was_null(const struct binding *binding, size_t field)
{
	return binding->has_null && binding->nulls[field];
}

/* binding_match for one member of a JSON object that stands for a map. */
bool binding_match_entry(struct binding *binding, const struct value *name, struct error *err);

/* Fails unless a list's value is an array of what it may hold, or a map's an object. */
bool binding_check_list(const struct binding *binding, const struct value *list, struct error *err);
