#include "upsert/prune.h"

#include <stdlib.h>

#include "base/set.h"
#include "iceberg/metrics.h"

#define MAX_BOUNDED_COLUMNS 3

struct bounded_column {
	const struct column *column;
	LIST(struct iceberg_value) values; /* sorted */
	bool has_null;
};

struct pruner {
	const struct changed_keys *keys;
	const struct strings *key;
	const struct iceberg_metadata *metadata;
	LIST(struct bounded_column) columns;
	/* The addresses of partition fields, alone and with each value that a key has there. */
	struct map partitions;
	struct buf member;
};

static struct iceberg_value value_of(const struct pruner *pruner, size_t key, size_t column)
{
	struct slice tuple =
		slice_after(buf_slice(&pruner->keys->tuples), pruner->keys->items[key].tuple);

	while (column--)
		iceberg_tuple_take(&tuple);
	return iceberg_tuple_take(&tuple);
}

static const struct column *key_column(const struct pruner *pruner, size_t number)
{
	return column_named(&pruner->metadata->schema->table, slice_of(pruner->key->items[number]));
}

static int compare_values(const void *a, const void *b)
{
	const struct iceberg_value *first = a, *second = b;

	if (first->kind == ICEBERG_BYTES)
		return slice_compare(first->bytes, second->bytes);
	return (first->whole > second->whole) - (first->whole < second->whole);
}

static void add_column(struct pruner *pruner, size_t number)
{
	struct bounded_column bounded = {.column = key_column(pruner, number)};

	/* No bound holds for a NaN. */
	if (!bounded.column || iceberg_kind_of(bounded.column) == ICEBERG_REAL)
		return;
	for (size_t i = 0; i < pruner->keys->count; i++) {
		struct iceberg_value value = value_of(pruner, i, number);

		bounded.has_null |= !value.kind;
		if (value.kind)
			LIST_PUSH(&bounded.values, value);
	}
	if (bounded.values.count)
		qsort(bounded.values.items, bounded.values.count, sizeof(struct iceberg_value),
		      compare_values);
	LIST_PUSH(&pruner->columns, bounded);
}

struct pruner *pruner_new(const struct changed_keys *keys, const struct strings *key,
			  const struct iceberg_metadata *metadata)
{
	struct pruner *pruner = NEW(struct pruner);

	*pruner = (struct pruner){keys, key, .metadata = metadata};
	for (size_t i = 0; i < key->count && i < MAX_BOUNDED_COLUMNS; i++)
		add_column(pruner, i);
	return pruner;
}

void pruner_free(struct pruner *pruner)
{
	for (size_t i = 0; i < pruner->columns.count; i++)
		free(pruner->columns.items[i].values.items);
	free(pruner->columns.items);
	map_free(&pruner->partitions, NULL);
	buf_free(&pruner->member);
	free(pruner);
}

static bool bounds_admit(const struct bounded_column *bounded, const struct iceberg_file *file)
{
	struct iceberg_bounds bounds = iceberg_file_bounds(file, bounded->column);
	const struct iceberg_value *values = bounded->values.items;
	size_t first = 0, end = bounds.lower.kind ? bounded->values.count : 0;

	while (first < end) {
		size_t middle = (first + end) / 2;

		if (compare_values(&values[middle], &bounds.lower) < 0)
			first = middle + 1;
		else
			end = middle;
	}
	return (bounded->has_null && bounds.may_be_null) ||
	       (first < bounded->values.count &&
		(!bounds.upper.kind || compare_values(&values[first], &bounds.upper) <= 0));
}

static struct buf *start_member(struct pruner *pruner, const struct iceberg_partition_field *field)
{
	pruner->member.len = 0;
	buf_add(&pruner->member, &field, sizeof(void *));
	return &pruner->member;
}

static bool partition_admits(struct pruner *pruner, const struct iceberg_partition_field *field,
			     struct iceberg_value value)
{
	size_t number = 0;

	while (number < pruner->key->count &&
	       !(key_column(pruner, number) && key_column(pruner, number)->id == field->source_id))
		number++;
	if (number == pruner->key->count || field->transform >= TRANSFORM_VOID)
		return true;
	if (set_add(&pruner->partitions, buf_slice(start_member(pruner, field))))
		for (size_t i = 0; i < pruner->keys->count; i++) {
			iceberg_partition_add(start_member(pruner, field), field,
					      value_of(pruner, i, number));
			map_entry(&pruner->partitions, buf_slice(&pruner->member))->value = pruner;
		}
	iceberg_tuple_add(start_member(pruner, field), value);
	return map_get(&pruner->partitions, buf_slice(&pruner->member));
}

bool pruner_admits(struct pruner *pruner, const struct iceberg_file *file)
{
	const struct iceberg_spec *spec = iceberg_find_spec(pruner->metadata, file->spec_id);
	struct slice tuple = buf_slice(&file->partition);

	for (size_t i = 0; i < pruner->columns.count; i++)
		if (!bounds_admit(&pruner->columns.items[i], file))
			return false;
	for (size_t i = 0; i < spec->fields.count; i++)
		if (!partition_admits(pruner, &spec->fields.items[i], iceberg_tuple_take(&tuple)))
			return false;
	return true;
}
