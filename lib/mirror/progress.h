/*
 * How far staging has been merged. It is kept in the target's labels, which cost nothing to read
 * and go with the table. A merge can be repeated, so they need not change in its transaction.
 */
#pragma once

#include "mirror/run.h"

/* As `until_ms`: all of staging is to be merged again, for a column that the target lacked. */
#define PROGRESS_REWOUND 1

struct merge_progress {
	int64_t until_ms; /* 0 if nothing has been merged from this staging table */
	int64_t seen;	  /* how many rows that had arrived within the overlap before it */
};

/* What has arrived since. */
struct merge_backlog {
	struct merge_progress after; /* it is merged */
	bool is_empty;
	int64_t rows;
	int64_t now_ms, first_arrival_ms; /* by BigQuery's clock; the second may be 0 */
	int64_t last_commit_ms;		  /* at the source, or 0 */
};

struct merge_progress progress_read(const struct table_run *run);
void progress_write(struct table_run *run, struct merge_progress progress);

/* Before the target gets `columns`, in staging's order: goes back if rows were merged without. */
void progress_rewind(struct table_run *run, struct column_list columns);

/* By one query of two columns. `end_ms` is 0 for all there is. */
struct merge_backlog progress_backlog(struct table_run *run, struct merge_progress progress,
				      int64_t end_ms);
