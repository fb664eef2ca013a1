/* An Iceberg table, and its manifests as files. No error here names the table. */
#pragma once

#include "batch/encoder.h"
#include "catalog/catalog.h"
#include "iceberg/manifest.h"
#include "ledger/destination.h"

struct lake_options {
	int64_t keep_snapshots, jobs;
	bool accept_rollback;
};

/* clang-format off */
#define LAKE_DEFAULTS {.keep_snapshots = 100, .jobs = DEFAULT_JOBS}
#define LAKE_OPTIONS(o) \
	OPT_COUNT(0, "keep-snapshots", &(o)->keep_snapshots, "expire older ones; 0 for none (100)"), \
	JOBS_OPTION(&(o)->jobs)
/* clang-format on */

void lake_options_check(const struct lake_options *options);

struct lake_table {
	struct destination dest; /* its `ledger` and `jobs` alone */
	struct catalog_table *stored;
	const struct iceberg_metadata *metadata; /* that of `stored` */
	const struct lake_options *options;
	int64_t loaded_at;
	bool has_warned_of_history, refuses_expiry;
};

/* Contacts nobody. Free it even after a failure. */
bool lake_table_open(struct lake_table *table, struct table_catalog *catalog, const char *name,
		     const struct lake_options *options, struct error *err);
void lake_table_free(struct lake_table *table);

/* The second does nothing if the last load was a moment ago. */
enum catalog_status lake_load(struct lake_table *table, struct error *err);
enum catalog_status lake_refresh(struct lake_table *table, struct error *err);

/* Fails, saying why, unless we can commit to it. */
bool lake_check_writable(const struct lake_table *table, struct error *err);

/* Append where new files of that kind go, with a final slash. */
void lake_put_data_folder(struct buf *out, const struct lake_table *table);
void lake_put_metadata_folder(struct buf *out, const struct lake_table *table);

/* Names a commit's files. It is later than the table's last sweep. */
struct ledger_id lake_new_id(const struct lake_table *table);
#define SWEPT_PROPERTY "millrace.swept-until-ms"

/* The entry of a file that is yet to be stored. */
struct iceberg_file lake_new_file(const struct lake_table *table, const struct ledger_id *id,
				  size_t index, const struct iceberg_spec *spec,
				  struct slice tuple);

/* Stores rows of the current schema, and completes their entry. Safe on any thread. */
bool lake_store_data(const struct lake_table *table, struct iceberg_file *file, struct body body,
		     struct error *err);

/* For files of these columns, as the table wants them compressed. */
struct object_format lake_file_format(const struct iceberg_metadata *metadata,
				      const struct column *table);
void lake_file_format_free(struct object_format *format);

/* Each appends, even when it fails. `snapshot` may be NULL. */
bool lake_read_list(const struct lake_table *table, const struct iceberg_snapshot *snapshot,
		    struct iceberg_manifests *manifests, struct error *err);
bool lake_read_manifests(const struct lake_table *table, const struct iceberg_manifest *manifests,
			 size_t count, struct iceberg_files *files, struct error *err);
