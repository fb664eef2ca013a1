/* A mirror: a staging table of changes, and the target table that they are merged into. */
#pragma once

#include "base/options.h"
#include "sql/columns.h"

enum granularity { GRANULARITY_HOUR, GRANULARITY_DAY, GRANULARITY_MONTH, GRANULARITY_YEAR };

struct mirror_options {
	const char *staging, *target, *schema;
	struct column *columns; /* in place of the file; `schema` then says where they are from */
	struct strings key, exclude, order, cluster_by;
	const char *partition_by, *range, *delete_when, *arrival;
	enum granularity granularity;
	bool require_partition_filter, immutable_partition, soft_delete, history, meta;
};

/* clang-format off */
#define MIRROR_DEFAULTS {.granularity = GRANULARITY_DAY}

/* What the target is like. bq-mirror takes these for each table. */
#define MIRROR_TARGET_OPTIONS(o) \
	OPT_LIST(0, "key", "COLUMN,...", &(o)->key, "what identifies a row"), \
	OPT_TEXT(0, "partition-by", "COLUMN", &(o)->partition_by, "the target's partition column"), \
	OPT_CHOICE(0, "granularity", "hour|day|month|year", &(o)->granularity, \
		   "of time partitions (day)"), \
	OPT_TEXT(0, "range", "START,END,STEP", &(o)->range, "of integer partitions"), \
	OPT_FLAG(0, "require-partition-filter", &(o)->require_partition_filter, \
		 "the target refuses queries without one"), \
	OPT_FLAG(0, "immutable-partition", &(o)->immutable_partition, \
		 "a key's partition value never changes"), \
	OPT_FLAG(0, "soft-delete", &(o)->soft_delete, "keep deleted rows, with _deleted set"), \
	OPT_FLAG(0, "history", &(o)->history, "keep every version of a row"), \
	OPT_FLAG(0, "meta", &(o)->meta, "keep the _kafka_* columns"), \
	OPT_LIST(0, "exclude", "COLUMN,...", &(o)->exclude, "keep these out of the target")

/* bq-merge-sql and bq-table-sql take the same, so that one list of arguments serves both. */
#define MIRROR_OPTIONS(o) \
	OPT_TEXT(0, "staging", "TABLE", &(o)->staging, "the table that changes are appended to"), \
	OPT_TEXT(0, "target", "TABLE", &(o)->target, "the table that they are merged into"), \
	OPT_TEXT(0, "schema", "FILE", &(o)->schema, "the columns, as BigQuery's JSON schema"), \
	MIRROR_TARGET_OPTIONS(o), \
	OPT_LIST(0, "order", "COLUMN,...", &(o)->order, "order changes by these, not by _seq"), \
	OPT_TEXT(0, "delete-when", "SQL", &(o)->delete_when, "tell deletes by this, not by _op"), \
	OPT_TEXT(0, "arrival", "COLUMN", &(o)->arrival, "when a change reached staging")
#define MIRROR_OPTION_NAMES \
	"staging target schema key partition-by granularity range require-partition-filter " \
	"immutable-partition soft-delete history meta exclude order delete-when arrival"
/* clang-format on */

enum mirror_style { MIRROR_CURRENT, MIRROR_SOFT_DELETE, MIRROR_HISTORY };

struct mirror {
	enum mirror_style style;
	struct column_list staged; /* the user's columns in staging */
	struct column_list stored; /* the target's: `keys` and `values` in schema order, `meta` */
	struct column_list keys, values, meta, cluster;
	struct strings unknown_excluded; /* columns of staging that the schema lacks */
	const struct column *partition;	 /* or NULL */
	enum granularity granularity;
	const char *unit; /* the same in SQL, such as DAY */
	bool immutable_partition, partition_is_required;

	bool is_foreign; /* another tool fills staging, so it has no truncates and no _unchanged */
	bool spares_kinds; /* the SQL heeds the words of fold.h */
	bool has_deletes;  /* or can have */
	bool by_ingestion; /* `arrival` is only the start of a partition */
	/* Expressions over a row of staging, called S. */
	const char *seq, *op, *unchanged, *arrival;
};

/* The pipeline's own columns in staging, between spaces. */
#define MIRROR_KAFKA_COLUMNS "_kafka_topic _kafka_partition _kafka_offset _kafka_ts"
#define MIRROR_OWN_COLUMNS "_op _seq _unchanged _arrived_at " MIRROR_KAFKA_COLUMNS
/* Those that `bq-write --create` adds. */
#define MIRROR_SOURCE_COLUMNS "_source_ts _snapshot"

/* Checks all but the table names, and reads the schema. The key may be empty. */
struct mirror mirror_from_options(const struct mirror_options *options);

void mirror_need_key(const struct mirror_options *options);

/* Whether a table can be partitioned by the column as by time. */
bool mirror_is_time(const struct column *column);

/* From a unit such as MONTH; a day for NULL. */
enum granularity mirror_granularity_of(const char *unit);

/* What `cdc-unwrap --meta` adds. */
struct column_list mirror_kafka_columns(void);

/* The start of the time partition that `value` lies in; an integer as it is. */
const char *mirror_partition_of(const struct mirror *mirror, const char *value);

/* A condition: the rows called `a` and `b` have the same key. NULL is a key like any other. */
const char *mirror_same_key(const struct mirror *mirror, const char *a, const char *b);
