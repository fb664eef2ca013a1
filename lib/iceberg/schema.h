/*
 * A table's schema, in the table model. Every column has its field id, and identifier fields have
 * a `key_rank`. Its types are Iceberg's: no INT53, BIG_DECIMAL, INTERVAL, GEOGRAPHY, JSON, NULL or
 * RANGE, and `fixed[N]` is BYTES that `is_fixed`.
 */
#pragma once

#include "table/column.h"
#include "json/document.h"

struct iceberg_schema {
	int id;
	struct column table;
};

/* A failure leaves nothing to free. */
bool iceberg_schema_from_json(struct iceberg_schema *schema, const json_t *json, struct error *err);
json_t *iceberg_schema_to_json(const struct iceberg_schema *schema);
bool iceberg_schema_equal(const struct iceberg_schema *a, const struct iceberg_schema *b);

/* Outside lists and maps. NULL if there is none. `path`, if not NULL, gets its dotted name. */
const struct column *iceberg_column_of_id(const struct column *parent, int id, struct buf *path);

/* The same by that name. */
struct column *iceberg_column_at(const struct column *parent, struct slice path);
