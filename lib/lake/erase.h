/* Erasing the rows in which a field has one of some values, by the rules of gcs-compact(1). */
#pragma once

#include "compact/erase.h"
#include "lake/edit.h"

struct lake_erasure {
	int64_t rows;
	struct edit_counts files;
};

/* Sees the doomed rows, which are in order, and may give properties for the commit to take. */
typedef bool erase_note(struct lake_edit *edit, json_t **properties, struct error *err);

/*
 * Writes their files again, and all that have deletes, in one commit. Reports how long older
 * snapshots keep them. EXIT_DONE only if no such row is left in the head of `main`.
 */
enum exit_status lake_erase(struct lake_table *table, struct erase_options *options,
			    erase_note *note, bool dry_run, struct lake_erasure *erasure,
			    struct error *err);
