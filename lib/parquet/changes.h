/*
 * What a file's metadata says of the changes in it: their key, and their source's table. Like any
 * metadata, it keeps the file from being merged with one that says otherwise.
 */
#pragma once

#include "parquet/schema.h"
#include "table/column.h"

/* Notes the key of `table`, if it has one. */
void parquet_note_key(struct parquet_schema *schema, const struct column *table);

/* Gives `table` the noted key. Another writer may have dropped a column of it: then none. */
void parquet_restore_key(const struct parquet_schema *schema, struct column *table);

void parquet_note_source(struct parquet_schema *schema, struct slice name);

/* Empty if there is none. It lasts as long as the schema. */
struct slice parquet_noted_source(const struct parquet_schema *schema);
