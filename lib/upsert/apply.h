/* Applying changes to a table, as the plan of one commit. */
#pragma once

#include "lake/edit.h"
#include "upsert/changes.h"

/* Iceberg's own way to say that a table is to have no deletes. */
#define COPY_PROPERTY "write.merge.mode"
#define COPY_ON_WRITE "copy-on-write"

/* Set the first two. */
struct upsert {
	struct lake_table *table;
	const struct changes *changes;
	struct iceberg_files written; /* the files with the changed rows; borrowed from `edit` */

	/* Private. */
	struct lake_edit edit;
	json_t *properties;
	bool is_sweep, is_dry_run;
	int64_t rows_ended;
};

/* For `lake_change.plan`, with a `struct upsert`. The table must have the changes' columns. */
enum exit_status upsert_plan(struct lake_change *change, void *context, struct error *err);
void upsert_free(struct upsert *upsert);

struct upsert_swept {
	int64_t rows;
	bool is_no_mirror;
	struct seq snapshot; /* empty if it has had none, and then nothing is done */
};

/* Ends the rows that the source's last snapshot did not mention. */
enum exit_status upsert_sweep(struct lake_table *table, bool dry_run, struct upsert_swept *swept,
			      struct error *err);
