#include "lake/mirror.h"

#include <stdlib.h>

#define MIRROR_FORMAT 1

bool seq_set(struct seq *seq, struct slice text)
{
	if (text.len >= sizeof(seq->text))
		return false;
	memcpy(seq->text, text.data, text.len);
	seq->text[text.len] = '\0';
	return strspn(seq->text, "0123456789ABCDEF/") == text.len;
}

void source_snapshot_raise(struct source_snapshot *snapshot, const struct source_snapshot *other)
{
	int order = strcmp(other->seq.text, snapshot->seq.text);

	if (order > 0 || (!order && other->time_ms > snapshot->time_ms))
		*snapshot = *other;
}

static bool read_seq(struct seq *seq, const json_t *object, const char *name)
{
	const char *text = document_text(object, name);

	return text && seq_set(seq, slice_of(text));
}

/* By its id, so that it is followed when another engine renames it. One of nulls has none yet. */
static bool read_key_column(struct lake_mirror *mirror, const json_t *json,
			    const struct column *table, struct error *err)
{
	const char *name = document_text(json, "name");
	int id = (int)document_integer(json, "id", 0);
	const struct column *column = id ? iceberg_column_of_id(table, id, NULL) : NULL;

	if (!name)
		return fail(err, "damaged: a key column has no name");
	if (id && !column)
		return fail(err, "the key column %s has been dropped", name);
	LIST_PUSH(&mirror->key, xstrdup(column ? column->name : name));
	return true;
}

static bool read_members(struct lake_mirror *mirror, const json_t *json, const struct column *table,
			 struct error *err)
{
	const json_t *snapshot = json_object_get(json, "snapshot");
	bool is_sound = read_seq(&mirror->floor, json, "floor") &&
			read_seq(&mirror->snapshot.seq, snapshot, "seq");
	const json_t *item;
	size_t i;

	if (document_integer(json, "format", 0) != MIRROR_FORMAT)
		return fail(err, "its format is not %d; a later release may know it",
			    MIRROR_FORMAT);
	mirror->is_soft = json_is_true(json_object_get(json, "soft"));
	mirror->snapshot.time_ms = document_integer(snapshot, "time", 0);
	json_array_foreach(json_object_get(json, "key"), i, item)
		if (!read_key_column(mirror, item, table, err))
			return false;
	json_array_foreach(json_object_get(json, "deletes"), i, item) {
		const char *path = document_text(item, "path");
		struct tombstone_file file = {xstrdup(path ? path : ""),
					      .size = document_integer(item, "size", 0)};

		is_sound &= path && file.size > 0 && read_seq(&file.newest, item, "newest");
		LIST_PUSH(&mirror->tombstones, file);
	}
	return is_sound || fail(err, "damaged: a member is missing or invalid");
}

bool lake_mirror_read(struct lake_mirror *mirror, const struct iceberg_metadata *metadata,
		      struct error *err)
{
	const char *text = document_text(metadata->properties, MIRROR_PROPERTY);

	*mirror = (struct lake_mirror){0};
	if (!text)
		return true;
	json_t *json = document_parse(slice_of(text), err);
	bool done = json && read_members(mirror, json, &metadata->schema->table, err);

	json_decref(json);
	return done || fail_in(err, "the property " MIRROR_PROPERTY);
}

bool key_has_column(const struct strings *key, const char *name)
{
	for (size_t i = 0; i < key->count; i++)
		if (strcmp(key->items[i], name) == 0)
			return true;
	return false;
}

bool lake_mirror_has_key(const struct lake_mirror *mirror, const struct strings *key)
{
	bool is_same = mirror->key.count == key->count;

	for (size_t i = 0; is_same && i < key->count; i++)
		is_same = key_has_column(&mirror->key, key->items[i]);
	return is_same;
}

json_t *lake_mirror_properties(const struct lake_mirror *mirror,
			       const struct iceberg_metadata *metadata)
{
	json_t *key = json_array(), *deletes = json_array();

	for (size_t i = 0; i < mirror->key.count; i++) {
		const struct column *column =
			column_named(&metadata->schema->table, slice_of(mirror->key.items[i]));

		json_array_append_new(key, json_pack("{ss si}", "name", mirror->key.items[i], "id",
						     column ? column->id : 0));
	}
	for (size_t i = 0; i < mirror->tombstones.count; i++) {
		const struct tombstone_file *file = &mirror->tombstones.items[i];

		json_array_append_new(deletes, json_pack("{ss sI ss}", "path", file->path, "size",
							 (json_int_t)file->size, "newest",
							 file->newest.text));
	}
	json_t *json = json_pack("{si so sb ss s{ss sI} so}", "format", MIRROR_FORMAT, "key", key,
				 "soft", mirror->is_soft, "floor", mirror->floor.text, "snapshot",
				 "seq", mirror->snapshot.seq.text, "time",
				 (json_int_t)mirror->snapshot.time_ms, "deletes", deletes);

	return json_pack("{so}", MIRROR_PROPERTY, document_as_string(json));
}

void lake_mirror_free(struct lake_mirror *mirror)
{
	for (size_t i = 0; i < mirror->key.count; i++)
		free((char *)mirror->key.items[i]);
	for (size_t i = 0; i < mirror->tombstones.count; i++)
		free(mirror->tombstones.items[i].path);
	free(mirror->key.items);
	free(mirror->tombstones.items);
	*mirror = (struct lake_mirror){0};
}
