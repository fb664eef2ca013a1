/* Deleting the files in a table's folders that none of its snapshots has. */
#pragma once

#include "lake/table.h"

struct orphan_counts {
	int64_t files, bytes;
};

/*
 * Only those of at least that age. A commit of ours that might still bring one in is barred first,
 * so only another engine's writers depend on the age.
 */
enum exit_status lake_delete_orphans(struct lake_table *table, int64_t age_ms, bool dry_run,
				     struct orphan_counts *counts, struct error *err);
