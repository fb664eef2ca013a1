#include "cdc/dedup_tables.h"

#include <stdlib.h>

#include "base/map.h"
#include "cdc/carry.h"

static struct dedup_table first;
static struct map tables;
static bool has_unnamed, has_truncates;
static struct record parsed;
static struct buf scratch;

struct dedup_table *dedup_table_of(const struct record *rec)
{
	static struct map_entry latest;
	const struct value *named = record_pipe(rec, "table");
	struct slice name = named ? value_text(named, &scratch) : SLICE("");

	has_unnamed |= !named;
	if (named && !(latest.value && slice_equal(name, latest.key))) {
		struct map_entry *entry = map_entry(&tables, name);

		if (!entry->value) {
			struct dedup_table *table =
				tables.count > 1 ? NEW(struct dedup_table) : &first;

			table->number = tables.count - 1;
			entry->value = table;
		}
		latest = *entry;
	}
	if (has_unnamed && tables.count > 1)
		die("some records have no _pipe.table, and could be of %s or of %s; run each table "
		    "apart, or if they are one, remove it from all: jq -c 'del(._pipe.table)'",
		    tables.entries[0].key.data, tables.entries[1].key.data);
	return named ? latest.value : &first;
}

static struct slice seq_of(const struct record *rec)
{
	const struct value *seq = record_member(rec, SLICE("_seq"));

	return value_is(seq, VALUE_STRING) ? value_text(seq, &scratch) : SLICE("");
}

static bool is_truncate(const struct record *rec)
{
	return value_equals(record_member(rec, SLICE("_op")), SLICE("truncate")) &&
	       seq_of(rec).len && !record_is_dead(rec);
}

bool dedup_table_take_truncate(struct dedup_table *table, const struct record *rec)
{
	if (!is_truncate(rec))
		return false;
	if (slice_compare(seq_of(rec), buf_slice(&table->floor)) > 0) {
		table->floor.len = 0;
		buf_add_slice(&table->floor, seq_of(rec));
	}
	has_truncates = true;
	return true;
}

const struct shape_key *dedup_shape_key(const struct record *rec)
{
	static const struct shape *latest;
	static struct shape_key key;
	struct error err;

	if (!record_has_shape(rec))
		die_usage("--key is needed, or records with a shape, as from cdc-unwrap --typed");
	const struct shape *shape = record_need_shape(rec, &err);

	if (!shape)
		die("%s", err.message);
	if (shape == latest)
		return &key;
	latest = shape;
	key.count = 0;
	struct strings names = column_key(&shape->table);

	for (size_t i = 0; i < names.count; i++)
		LIST_PUSH(&key, slice_of(names.items[i]));
	free(names.items);
	if (!key.count && !record_member(rec, SLICE("_op")))
		die_usage("--key is needed, since the records' shape has none");
	return &key;
}

/* Into `parsed`. False while there has been no truncate, and so no need. */
static bool look_into(const struct dedup_version *v)
{
	struct error ignored;

	return has_truncates && record_parse(&parsed, dedup_version_line(v), &ignored);
}

static bool is_truncated(const struct dedup_version *v)
{
	if (!v->key_len || !look_into(v))
		return false;
	struct slice floor = buf_slice(&dedup_table_of(&parsed)->floor), seq = seq_of(&parsed);

	return seq.len && slice_compare(seq, floor) < 0;
}

const struct dedup_version *dedup_survivor(const struct dedup_version *newest)
{
	const struct dedup_version *end = newest;

	while (end && !is_truncated(end))
		end = end->older;
	return end == newest ? NULL : carry_merge(newest, end);
}

bool dedup_is_applied_truncate(const struct dedup_version *v)
{
	return !v->key_len && look_into(v) && is_truncate(&parsed) &&
	       !dedup_table_of(&parsed)->is_keyless;
}
