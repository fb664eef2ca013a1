#include "codec/typing.h"

#include "base/map.h"

static struct shape *with_key(struct shape *value, const struct shape *key)
{
	static struct map joined;
	const struct shape *pair[] = {value, key};
	struct map_entry *entry =
		map_entry(&joined, (struct slice){(const char *)pair, sizeof(pair)});
	struct error ignored;

	if (!entry->value) {
		struct column table = column_copy(&value->table);

		LIST_PUSH(&table.fields, column_copy(&key->pipe));
		struct shape *both = shape_of(table, &ignored);

		entry->value = both ? both : value;
	}
	return entry->value;
}

bool typing_join_shapes(struct record *rec, struct shape *value, struct shape *key,
			struct error *err)
{
	if (!value && !record_retype(rec, err))
		return false;
	if (!value)
		value = record_shape(rec);
	record_set_shape(rec, key ? with_key(value, key) : value);
	return true;
}

bool typing_mend_shape(struct record *rec, struct error *err)
{
	/* Going by the values would hide that its definition was dropped. */
	if (record_has_shape(rec) && !record_shape(rec))
		return true;
	return record_retype(rec, err);
}
