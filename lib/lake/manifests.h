/* The manifests of a new snapshot: the change's own, and its parent's, edited and merged. */
#pragma once

#include "lake/commit.h"

/* Set the first three. It lasts from try to try, so that little is done twice. */
struct manifest_plan {
	const struct lake_table *table;
	const struct lake_change *change;
	int64_t snapshot_id;

	/* Private. */
	struct iceberg_manifests added;
	struct map untouched; /* the paths of manifests that have none of the inputs */
	size_t written;
	struct buf uri;
};

/* Stores them and their list, and sets the snapshot's `manifest_list`, until the next call. */
enum exit_status manifest_plan_write(struct manifest_plan *plan, struct iceberg_snapshot *snapshot,
				     struct error *err);

/* Frees what it holds, and leaves it ready for a change that has been planned anew. */
void manifest_plan_clear(struct manifest_plan *plan);
