/*
 * The table model, which belongs to no vendor. Schemas of messages map into it (derive/), and each
 * kind of table maps out of it (table/bigquery.h, parquet/table.h).
 */
#pragma once

#include "base/alloc.h"
#include "base/buf.h"

/* Of a COLUMN_DECIMAL, and of the decimals of most engines. */
#define DECIMAL_MAX_DIGITS 38
#define UINT64_DIGITS 20

enum column_type {
	COLUMN_STRING,
	COLUMN_BYTES,
	COLUMN_UUID,
	COLUMN_BOOL,
	COLUMN_INT32,
	COLUMN_INT53, /* whole, and exact in a double too */
	COLUMN_INT64,
	COLUMN_FLOAT32,
	COLUMN_FLOAT64,
	COLUMN_DECIMAL,
	COLUMN_BIG_DECIMAL, /* of more digits, of no known size, or declared as BIGNUMERIC */
	COLUMN_TIMESTAMP,   /* an instant */
	COLUMN_DATETIME,    /* without a zone */
	COLUMN_DATE,
	COLUMN_TIME,
	COLUMN_INTERVAL,
	COLUMN_GEOGRAPHY,
	COLUMN_JSON,
	COLUMN_NULL, /* nothing but null so far, so it may become any other */
	/* The rest have `fields`. */
	COLUMN_RANGE, /* start and end */
	COLUMN_STRUCT,
	COLUMN_LIST, /* element */
	COLUMN_MAP,  /* key and value */
};

/* A table is a COLUMN_STRUCT without a name. A column owns its strings and its fields. */
struct column {
	char *name;
	char *description; /* or NULL */
	enum column_type type;
	bool required;	      /* never null */
	bool keeps_null;      /* of JSON: a null is a value, and differs from absence */
	bool is_fixed;	      /* of bytes: every value has `max_length` */
	int id;		      /* what outlives a rename, in tables that number fields; else 0 */
	int key_rank;	      /* its place in the table's key, from 1; else 0 */
	int precision, scale; /* of a decimal; both 0 unless declared */
	int64_t max_length;   /* of a string or bytes; 0 unless declared */
	LIST(struct column) fields;
};

static inline struct column column_of(enum column_type type)
{
	return (struct column){.type = type};
}

/* JSON whose null is a value. */
static inline struct column column_of_any(void)
{
	return (struct column){.type = COLUMN_JSON, .keeps_null = true};
}

/* Names `field` and gives it to `parent`. The result is good until the next one is added. */
struct column *column_add(struct column *parent, const char *name, struct column field);

/* Takes `element`. The list inherits its description. */
struct column column_list_of(struct column element, bool holds_null);

/* Takes both. A key is never null. */
struct column column_map_of(struct column key, struct column value);

/* Takes `field`, and gives a struct that has no other. */
struct column column_struct_of(const char *name, struct column field);

/* A struct itself, or else one whose only field, `value`, is the column. */
static inline struct column column_as_table(struct column column)
{
	return column.type == COLUMN_STRUCT ? column : column_struct_of("value", column);
}

/* Beyond 38 digits it is a big one. If the size is none that a decimal can have, it has no size. */
struct column column_decimal_of(int precision, int scale);

/* A list's element, or else the column itself. */
static inline const struct column *column_element(const struct column *column)
{
	return column->type == COLUMN_LIST ? column->fields.items : column;
}

/* Each keeps the name, the id, the description and the place in the key. */
void column_replace(struct column *column, struct column with);
void column_retype(struct column *column, enum column_type type);

/* Takes one of its fields out of `parent`, for the caller to free. */
struct column column_take(struct column *parent, const struct column *field);

struct column column_copy(const struct column *column);

void column_free(struct column *column);

/* Ignores case, as most engines do. NULL if there is none. */
const struct column *column_find(const struct column *parent, struct slice name);

static inline bool column_is_named(const struct column *column, struct slice name)
{
	return strncmp(column->name, name.data, name.len) == 0 && strlen(column->name) == name.len;
}

/* By its very name. NULL if there is none. */
struct column *column_named(const struct column *parent, struct slice name);

/* The second of two fields that column_find cannot tell apart, or NULL. */
const struct column *column_find_twin(const struct column *parent);

/* The names of a table's key, in its order. They are the table's; free `items`. */
struct strings column_key(const struct column *table);
size_t column_count_key(const struct column *table);
void column_clear_key(struct column *table);

/* Its fields, at all levels. */
size_t column_count(const struct column *column);

/* As in SQL: "INT64", "NUMERIC", "STRUCT". */
const char *column_type_name(enum column_type type);

struct decimal_size {
	int precision, scale;
};

/* As declared, or else 38 digits with 9 after the point, and for a big one 76 with 38. */
struct decimal_size column_decimal_size(const struct column *column);
