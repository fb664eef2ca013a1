/*
 * A change to the files of a snapshot: rows go, by a file of deletes or by writing theirs again,
 * and small files are merged. Doom rows of the scan's files between the first two calls.
 */
#pragma once

#include "lake/bins.h"
#include "lake/commit.h"

struct edit_counts {
	int64_t files_merged, files_written, delete_files_removed;
};

/* Empty when zeroed. */
struct lake_edit {
	struct lake_table *table;
	struct lake_scan scan;
	struct object_format format; /* of the current schema */
	struct iceberg_files added;  /* a caller may add data of its own */
	struct edit_counts counts;

	struct map inputs; /* private */
};

bool lake_edit_begin(struct lake_edit *edit, struct lake_table *table, struct error *err);

/* Stores the new files, unless it is a dry run. With no deletes allowed, none is written. */
bool lake_edit_write(struct lake_edit *edit, const struct bin_rule *rule, bool dry_run,
		     struct error *err);

/* Lends the change its files. The operation is by these alone, and so is never "replace". */
void lake_edit_describe(const struct lake_edit *edit, struct lake_change *change);

/* Leaves it empty. */
void lake_edit_free(struct lake_edit *edit);

/* An edit that dooms nothing, and its commit, which may also be for expiry alone. */
enum exit_status lake_compact(struct lake_table *table, const struct bin_rule *rule, bool dry_run,
			      struct edit_counts *counts, struct error *err);
