/* The changes that a batch has for one table, checked and packed as they come. */
#pragma once

#include "base/units.h"
#include "lake/mirror.h"
#include "lake/rows.h"

#define SEQ_COLUMN "_seq"
#define DELETED_COLUMN "_deleted"
#define CARRIED_COLUMN "_carried"
#define SOURCE_TIME_COLUMN "_source_ts"

/* What makes a record a change. */
extern const struct column change_columns;

struct upsert_options {
	struct strings key;
	bool soft_delete, copy_on_write, forgets_deletes;
	int64_t max_deleted, memory;
	const char *index; /* a directory, or NULL */
};

/* clang-format off */
#define UPSERT_DEFAULTS {.max_deleted = 10, .memory = 128 * MIB}
#define UPSERT_OPTIONS(o) \
	OPT_LIST(0, "key", "COLUMN,...", &(o)->key, "apply changes by these, not by the shape's key"), \
	OPT_FLAG(0, "soft-delete", &(o)->soft_delete, "in a new table, keep and mark deleted rows"), \
	OPT_FLAG(0, "copy-on-write", &(o)->copy_on_write, "write files again, and never deletes"), \
	OPT_COUNT(0, "max-deleted", &(o)->max_deleted, "the percentage of a file's rows (10)"), \
	OPT_SIZE(0, "memory", &(o)->memory, "end a batch when its changes take this (128M)"), \
	OPT_TEXT(0, "index", "DIR", &(o)->index, "keep the index of keys here between runs"), \
	OPT_FLAG(0, "forget-deletes", &(o)->forgets_deletes, "go on if a record of deletes is gone")
/* clang-format on */

void upsert_options_check(const struct upsert_options *options);

/* To apply so many takes more CPU and memory than waiting, so few such tables are at work at once.
 */
#define HEAVY_TABLE_CHANGES 2000
#define HEAVY_TABLES_AT_A_TIME 2

/* What the tables of a batch share. Zero it, then set the first two. */
struct change_store {
	const struct upsert_options *options;
	int64_t jobs;		  /* how many tables commit at a time */
	const char *index_parent; /* from the first change on */

	/* Private. */
	int64_t count, most_of_a_table;
	struct buf held; /* what follows the bytes of `spilled` */
	struct scratch spilled;
};

bool change_store_is_full(const struct change_store *store);
void change_store_clear(struct change_store *store);

struct change {
	struct seq seq;
	bool is_delete;
	const struct shape *shape; /* or NULL */
	int64_t source_ms;	   /* or 0 */
	/* Its packed row in the store, then the names of its unchanged columns, each with a NUL. */
	int64_t offset;
	uint32_t row_len, names_len;
};

/* Empty when zeroed. */
struct changes {
	struct change *items; /* as they came */
	size_t count, capacity;
	int64_t truncates;
	/* The table's when the batch began, with the batch's key, floor and snapshot. */
	struct lake_mirror mirror;
	struct change_store *store;
	struct lake_rows *rows;

	/* Private. */
	const struct shape *checked_shape;
	bool has_checked;
	struct map key_conflicts; /* a message, perhaps empty, by the name of a refused shape */
};

/* `rows` must have begun. Free it even after a failure. */
bool changes_begin(struct changes *changes, struct change_store *store, struct lake_rows *rows,
		   const struct iceberg_metadata *metadata, struct error *err);
void changes_free(struct changes *changes);

static inline bool changes_any(const struct changes *changes)
{
	return changes->count || changes->truncates;
}

static inline bool record_is_change(const struct record *rec)
{
	return record_member(rec, SLICE("_op")) && record_member(rec, SLICE(SEQ_COLUMN));
}

/* Without a shape, a name matches in any case. */
static inline const struct column *column_matching(const struct column *table, struct slice name)
{
	const struct column *column = column_named(table, name);

	return column ? column : column_find(table, name);
}

/* Whether the change is of a table without a key, which can only be kept as a log. */
bool changes_lack_key(const struct changes *changes, const struct record *rec);

enum row_fate changes_add(struct changes *changes, const struct record *rec, struct error *err);

/* Its row and its names, in `into` or the store. Safe on any thread. */
struct slice change_read(const struct changes *changes, const struct change *change,
			 struct buf *into);
